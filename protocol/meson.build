msgpack_dep = dependency('msgpack-c', 'msgpack')
json_dep = dependency('json-c', version: '>=0.15')
protocol_include = include_directories('..')

protocol_lib = static_library(
  'sinew-protocol',
  'address.c',
  'arena.c',
  'message.c',
  'number.c',
  'scanner.c',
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

# Apart, so that the daemon and the client library need no json-c.
protocol_json_lib = static_library(
  'sinew-protocol-json',
  'json.c',
  dependencies: [protocol_dep, json_dep],
)
protocol_json_dep = declare_dependency(
  link_with: protocol_json_lib,
  dependencies: [protocol_dep, json_dep],
)
