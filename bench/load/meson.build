bench_timing_dep = declare_dependency(
  sources: files('timing.c'),
  include_directories: include_directories('.'),
  dependencies: math_dep,
)

executable(
  'sinew-bench',
  'chaos.c',
  'character.c',
  'crowd.c',
  'figures.c',
  'honest.c',
  'main.c',
  'modes.c',
  'rogue.c',
  'settings.c',
  dependencies: [bench_timing_dep, client_dep, options_dep, program_dep, reference_dep, uv_dep],
  install: true,
)
