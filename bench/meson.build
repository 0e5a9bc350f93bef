reference_lib = static_library('reference', 'reference.c', dependencies: [base_dep, math_dep])
reference_dep = declare_dependency(
  link_with: reference_lib,
  include_directories: include_directories('.'),
  dependencies: [base_dep, math_dep],
)

subdir('solver')
if not get_option('solver_only')
  subdir('load')
endif
