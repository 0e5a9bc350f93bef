cli_include = include_directories('.')
cli_deps = [assets_dep, client_dep, cuts_dep, loop_dep, options_dep, protocol_json_dep, solver_dep, threads_dep]

cli_sources = files(
  'bake/clips.c',
  'bake/console.c',
  'bake/garments.c',
  'bake/options.c',
  'bake/page.c',
  'bake/physics.c',
  'bake/report.c',
  'bake/run.c',
  'bake/stream.c',
  'bake/take.c',
  'bake/thinning.c',
  'bake/tracks.c',
  'bake/trial.c',
  'command.c',
  'inspect.c',
  'options.c',
  'status.c',
  'terminal.c',
)

subdir('batch')
subdir('preview')
cli_sources += preview_sources
subdir('sample')
subdir('setup')

cli_lib = static_library('sinew-cli', cli_sources, dependencies: cli_deps)
cli_dep = declare_dependency(
  link_with: cli_lib,
  include_directories: cli_include,
  dependencies: cli_deps,
)
sinew_cli = executable(
  'sinew',
  'main.c',
  dependencies: [cli_dep, program_dep],
  install: true,
  install_tag: 'programs',
)
