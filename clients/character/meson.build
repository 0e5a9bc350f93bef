character_include = include_directories('include')

# Shared, so that the readers' own names stay out of the program that links it.
hide_archives = cc.get_supported_link_arguments('-Wl,--exclude-libs,ALL')
character_lib = shared_library(
  'sinew-character',
  'character.c',
  include_directories: character_include,
  dependencies: assets_dep,
  # The project's own flag for Windows misses what links C++, as meshoptimizer makes this do.
  link_args: [hide_archives, is_windows ? '-static' : []],
  soversion: 0,
  install: true,
)
character_dep = declare_dependency(
  link_with: character_lib,
  include_directories: [character_include, client_include, solver_include],
)

install_headers('include/sinew/character.h', subdir: 'sinew')
pkgconfig.generate(
  name: 'sinew-character',
  description: 'Loads skeletons and clips for Sinew',
  libraries: ['-L${libdir}', '-lsinew-character'],
)
