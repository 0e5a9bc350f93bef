msgpack_dep = dependency('msgpack-c', 'msgpack')
json_dep = dependency('json-c', version: '>=0.15')
protocol_include = include_directories('..')

protocol_lib = static_library(
  'sinew-protocol',
  'address.c',
  'describe.c',
  'field.c',
  'message.c',
  'methods.c',
  'number.c',
  'path.c',
  'physics_decoder.c',
  'physics_encoder.c',
  'scanner.c',
  'setting.c',
  'setting_reader.c',
  'settings.c',
  'setup.c',
  'skeleton.c',
  'token.c',
  'value.c',
  'writer.c',
  include_directories: protocol_include,
  dependencies: [base_dep, msgpack_dep, math_dep],
  pic: true,
)
protocol_dep = declare_dependency(
  link_with: protocol_lib,
  include_directories: protocol_include,
  dependencies: [base_dep, msgpack_dep, math_dep],
)

# The programs' command lines. Apart, so that the installed client library lacks it.
options_dep = declare_dependency(
  link_with: static_library('sinew-options', 'options.c', dependencies: protocol_dep),
  dependencies: protocol_dep,
)

# Apart, so that the daemon and the client library need no json-c.
protocol_json_lib = static_library(
  'sinew-protocol-json',
  'json.c',
  'schema.c',
  dependencies: [protocol_dep, json_dep],
)
protocol_json_dep = declare_dependency(
  link_with: protocol_json_lib,
  dependencies: [protocol_dep, json_dep],
)

docs_folder = meson.project_source_root() / 'docs'
generate_exe = executable('sinew-generate', 'generate.c', dependencies: protocol_json_dep)
run_target('settings-docs', command: [generate_exe, docs_folder])
install_data(docs_folder / 'sinew.schema.json', install_dir: get_option('datadir') / 'sinew')
