project('libuv', 'c', version: '1.44.2', default_options: ['warning_level=0', 'werror=false'])
cc = meson.get_compiler('c')
system = host_machine.system()

parts = {
  '.': '''fs-poll idna inet random strscpy strtok threadpool timer uv-common
    uv-data-getter-setters version''',
}
unix = '''async core dl fs getaddrinfo getnameinfo loop-watcher loop pipe poll process proctitle
  random-devurandom signal stream tcp thread tty udp '''
if system == 'windows'
  parts += {
    'win': '''async core detect-wakeup dl error fs fs-event getaddrinfo getnameinfo handle
      loop-watcher pipe poll process process-stdio signal snprintf stream tcp thread tty udp util
      winapi winsock''',
  }
  # GCC 14 makes errors of what this release still does.
  flags = ['-DWIN32_LEAN_AND_MEAN', '-D_WIN32_WINNT=0x0602', '-Wno-incompatible-pointer-types']
  libraries = ['advapi32', 'iphlpapi', 'psapi', 'user32', 'userenv', 'ws2_32']
elif system == 'darwin'
  parts += {'unix': unix + 'bsd-ifaddrs darwin darwin-proctitle fsevents kqueue random-getentropy'}
  flags = ['-D_DARWIN_UNLIMITED_SELECT=1', '-D_DARWIN_USE_64_BIT_INODE=1']
  libraries = []
elif system == 'linux'
  linux = '''epoll linux-core linux-inotify linux-syscalls procfs-exepath random-getrandom
    random-sysctl-linux'''
  parts += {'unix': unix + linux}
  flags = ['-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64']
  libraries = ['dl', 'rt']
else
  error('install libuv: it is built here only for Linux, macOS and Windows')
endif

sources = []
foreach folder, names : parts
  foreach name : names.split()
    sources += 'src' / folder / name + '.c'
  endforeach
endforeach
needs = system == 'windows' ? [] : [dependency('threads')]
foreach name : libraries
  needs += cc.find_library(name)
endforeach

archive = static_library(
  'uv',
  sources,
  c_args: [flags, '-fno-strict-aliasing'],
  include_directories: ['include', 'src'],
  dependencies: needs,
  override_options: ['c_std=gnu11'],
)
headers = include_directories('include', is_system: true)
meson.override_dependency(
  'libuv',
  declare_dependency(link_with: archive, include_directories: headers, dependencies: needs),
)
