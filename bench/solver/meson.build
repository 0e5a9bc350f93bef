plain_vrm_folder = '../../tests/solver'
executable(
  'solver-bench',
  'main.c',
  'workload.c',
  plain_vrm_folder / 'plain_vrm.c',
  include_directories: include_directories(plain_vrm_folder),
  dependencies: [solver_dep, reference_dep],
)
