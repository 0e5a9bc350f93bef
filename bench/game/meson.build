executable(
  'sinew-bench-game',
  'embedded.c',
  'main.c',
  'remote.c',
  '../load/character.c',
  dependencies: [bench_timing_dep, client_dep, reference_dep, solver_dep],
)
