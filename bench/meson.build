reference_lib = static_library('reference', 'reference.c', dependencies: [base_dep, math_dep])
reference_dep = declare_dependency(
  link_with: reference_lib,
  include_directories: include_directories('.'),
  dependencies: [base_dep, math_dep],
)

# It asks glibc how much memory is in use.
if cc.has_function('mallinfo2')
  subdir('solver')
endif
if not get_option('solver_only') and not is_windows
  subdir('load')
  subdir('game')
endif
