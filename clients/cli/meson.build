json_dep = dependency('json-c', version: '>=0.15')
cli_include = include_directories('.')
cli_deps = [base_dep, protocol_json_dep, json_dep, math_dep, threads_dep]

# What reads a glTF file. The fuzzer builds these alone.
gltf_sources = files(
  'arena.c',
  'file.c',
  'geometry.c',
  'json_file.c',
  'json_tree.c',
)

cli_sources = gltf_sources + files(
  'command.c',
  'options.c',
  'terminal.c',
)

subdir('sample')
subdir('setup')

cli_lib = static_library('sinew-cli', cli_sources, dependencies: cli_deps)
cli_dep = declare_dependency(
  link_with: cli_lib,
  include_directories: cli_include,
  dependencies: cli_deps,
)
sinew_cli = executable('sinew', 'main.c', dependencies: cli_dep, install: true)
