project(
  'sinew',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'buildtype=release', 'b_ndebug=if-release', 'debug=true', 'warning_level=2'],
)

cc = meson.get_compiler('c')
is_windows = host_machine.system() == 'windows'
pkgconfig = import('pkgconfig')
is_wasm = host_machine.system() == 'emscripten'

# Equal input gives equal bytes only if no compiler fuses a multiply with an add.
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DSINEW_VERSION="@0@"'.format(meson.project_version()),
  '-ffp-contract=off',
  '-fno-math-errno',
  '-fno-trapping-math',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wvla',
  language: 'c',
)

add_project_arguments(get_option('wide') ? [] : '-DSINEW_NARROW', language: 'c')

# A parent project's build type is often debug, in which the solver is too slow to use.
if meson.is_subproject()
  add_project_arguments('-O3', language: 'c')
endif

# A page downloads it all, so only the kernels are built for speed.
if is_wasm
  add_project_arguments('-Oz', language: 'c')
endif

if is_windows
  add_project_arguments(
    '-D_WIN32_WINNT=0x0A00',
    '-D_FILE_OFFSET_BITS=64',
    '-DNOGDI',
    '-DWIN32_LEAN_AND_MEAN',
    # MinGW's printf is C99's, but GCC checks our own functions' formats against Microsoft's.
    '-Wno-format',
    # GCC does not align the stack for AVX there (its bug 54412).
    cc.get_id() == 'gcc' ? '-Wa,-muse-unaligned-vector-move' : [],
    language: 'c',
  )
  # So that no program or DLL needs the compiler's own.
  add_project_link_arguments('-static', language: 'c')
endif

math_dep = cc.find_library('m', required: false)
threads_dep = dependency(is_wasm ? '' : 'threads', required: not is_wasm)

# For each program that is installed.
program_dep = declare_dependency()
if is_windows
  program_dep = declare_dependency(
    sources: import('windows').compile_resources(
      'clients/packaging/program.rc',
      depend_files: 'clients/packaging/program.manifest',
      include_directories: include_directories('clients/packaging'),
    ),
    link_args: '-static',
  )
elif get_option('standalone') and host_machine.system() == 'linux'
  program_dep = declare_dependency(
    sources: files('clients/packaging/resolver.c'),
    link_args: '-static',
  )
endif

subdir('solver')
if is_wasm
  subdir('protocol')
  subdir('server')
  subdir('clients/web/wasm')
  subdir('tests/solver')
  subdir_done()
endif
if not get_option('solver_only')
  subdir('protocol')
  subdir('server')
  subdir('clients/c')
  subdir('clients/compat')
  subdir('clients/assets')
  subdir('clients/cli')
  subdir('clients/character')
  subdir('clients/godot')
  subdir('clients/c/examples')
endif
subdir('clients/packaging')
if not meson.is_subproject() and not get_option('python')
  subdir('bench')
  subdir('tests')
endif
