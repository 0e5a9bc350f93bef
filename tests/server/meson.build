embedded_lib = static_library(
  'embedded',
  'embedded.c',
  c_args: protocol_fixtures,
  dependencies: [server_dep, protocol_json_dep],
)
embedded_dep = declare_dependency(
  link_with: embedded_lib,
  dependencies: [server_dep, protocol_json_dep],
)

allocators = 'malloc calloc realloc aligned_alloc posix_memalign strdup msgpack_zone_init'
allocation_test = executable(
  'test_allocation',
  'test_allocation.c',
  link_args: '-Wl,--wrap=' + ',--wrap='.join(allocators.split()),
  dependencies: [embedded_dep, cmocka_dep],
)
test('allocation', allocation_test, suite: 'server')

machine_test = executable('test_machine', 'test_machine.c', dependencies: [server_dep, cmocka_dep])
test('machine', machine_test, suite: 'server')
