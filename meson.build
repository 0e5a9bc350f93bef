project(
  'sinew',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'buildtype=release', 'debug=true', 'warning_level=2'],
)

cc = meson.get_compiler('c')
is_windows = host_machine.system() == 'windows'
pkgconfig = import('pkgconfig')

# Equal input gives equal bytes only if no compiler fuses a multiply with an add.
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DSINEW_VERSION="@0@"'.format(meson.project_version()),
  '-ffp-contract=off',
  '-fno-math-errno',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wvla',
  language: 'c',
)

# Instrumenting the kernels with every call inlined would take minutes.
if get_option('b_sanitize') != 'none'
  add_project_arguments('-Dalways_inline=unused', language: 'c')
endif

math_dep = cc.find_library('m', required: false)
threads_dep = dependency('threads')

subdir('solver')
if not get_option('solver_only')
  subdir('protocol')
  subdir('server')
  subdir('clients/c')
  subdir('clients/assets')
  subdir('clients/cli')
endif
subdir('bench')
subdir('tests')
