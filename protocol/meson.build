# WebAssembly takes only its headers: see clients/web/wasm/msgpack.c.
msgpack_dep = is_wasm ? declare_dependency() : dependency('msgpack-c', 'msgpack')
protocol_include = include_directories('..')
protocol_needs = [base_dep, msgpack_dep, math_dep]
if is_windows
  protocol_needs += declare_dependency(link_args: ['-lbcrypt', '-lntdll', '-lws2_32'])
endif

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
  is_windows ? 'win32.c' : [],
  'writer.c',
  include_directories: protocol_include,
  dependencies: protocol_needs,
  pic: true,
)
protocol_dep = declare_dependency(
  link_with: protocol_lib,
  include_directories: protocol_include,
  dependencies: protocol_needs,
)

if is_wasm
  subdir_done()
endif

# The programs' command lines. Apart, so that the installed client library lacks it.
options_dep = declare_dependency(
  link_with: static_library('sinew-options', 'options.c', dependencies: protocol_dep),
  dependencies: protocol_dep,
)

# Apart, so that the daemon and the client library need no json-c.
json_dep = dependency('json-c', version: '>=0.15')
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
can_generate = not is_windows and not meson.is_cross_build()
if can_generate
  generate_exe = executable('sinew-generate', 'generate.c', dependencies: protocol_json_dep)
  run_target('settings-docs', command: [generate_exe, docs_folder])
endif
install_data(docs_folder / 'sinew.schema.json', install_dir: get_option('datadir') / 'sinew')
