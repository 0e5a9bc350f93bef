# Apart from the solver, since the command uses it and links no physics.
loop_lib = static_library(
  'sinew-loop',
  'cycle.c',
  'hierarchy.c',
  'laps.c',
  'lead_in.c',
  dependencies: [base_dep, math_dep],
)
loop_dep = declare_dependency(link_with: loop_lib, dependencies: [base_dep, math_dep])
