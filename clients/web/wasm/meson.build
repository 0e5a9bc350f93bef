linked_module = executable(
  'linked',
  'msgpack.c',
  'page.c',
  'system.c',
  methods_sources,
  dependencies: [cuts_dep, loop_dep, protocol_dep, solver_dep],
  name_suffix: 'wasm',
  link_args: [
    '--no-entry',
    '-sEXPORTED_FUNCTIONS=_malloc,_free',
    '-sMALLOC=emmalloc',
    '-Wl,--strip-all',
    # Debian 12's Emscripten takes the page's imports for undefined.
    cc.version().version_compare('<4') ? '-sERROR_ON_UNDEFINED_SYMBOLS=0' : [],
  ],
)

# The link leaves this out: see emscripten.ini.
binaryen = run_command('em-config', 'BINARYEN_ROOT', check: true).stdout().strip()
custom_target(
  input: linked_module,
  output: 'sinew.wasm',
  command: [
    binaryen / 'bin' / 'wasm-opt',
    '-Os',
    '--enable-bulk-memory',
    '--enable-mutable-globals',
    '--enable-nontrapping-float-to-int',
    '--enable-sign-ext',
    '--enable-simd',
    '@INPUT@',
    '--output=@OUTPUT@',
  ],
)
