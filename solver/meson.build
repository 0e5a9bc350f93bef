solver_include = include_directories('include')

# Errors and definitions, for programs that do no physics.
base_lib = static_library(
  'sinew-base',
  'definition.c',
  'error.c',
  include_directories: solver_include,
  pic: true,
)
base_dep = declare_dependency(link_with: base_lib, include_directories: solver_include)
solver_dep = base_dep
