executable(
  'sinew',
  'msgpack.c',
  'page.c',
  'system.c',
  methods_sources,
  dependencies: [cuts_dep, loop_dep, protocol_dep, solver_dep],
  name_suffix: 'wasm',
  link_args: [
    '--no-entry',
    '-sEXPORTED_FUNCTIONS=_malloc,_free',
    '-Wl,--strip-all,--compress-relocations',
    # Debian 12's Emscripten takes the page's imports for undefined.
    cc.version().version_compare('<4') ? '-sERROR_ON_UNDEFINED_SYMBOLS=0' : [],
  ],
)
