executable(
  'sinew',
  'msgpack.c',
  'page.c',
  'system.c',
  methods_sources,
  dependencies: [cuts_dep, loop_dep, protocol_dep, solver_dep],
  name_suffix: 'wasm',
  link_args: ['--no-entry', '-sEXPORTED_FUNCTIONS=_malloc,_free', '-Wl,--strip-all,--compress-relocations'],
)
