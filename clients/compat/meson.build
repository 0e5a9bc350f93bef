compat_dep = declare_dependency()
if is_windows
  compat_lib = static_library(
    'sinew-compat',
    'console.c',
    'files.c',
    'strings.c',
    'wildcards.c',
    dependencies: [protocol_dep, uv_dep],
  )
  compat_dep = declare_dependency(
    link_with: compat_lib,
    include_directories: '.',
    compile_args: '-include' + meson.current_source_dir() / 'compat.h',
  )
endif
