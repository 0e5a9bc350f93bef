scene_lib = static_library(
  'sinew-test-scenes',
  'random_take.c',
  'scene.c',
  'take.c',
  dependencies: solver_dep,
  build_by_default: false,
)

# It needs no cmocka, so that arm.sh can build it for another machine.
digest_exe = executable('digest', 'digest.c', link_with: scene_lib, dependencies: solver_dep)
# Apple's linker has no --wrap, with which the tests make allocations fail.
if is_wasm or not cmocka_dep.found() or host_machine.system() == 'darwin'
  subdir_done()
endif

solver_tests = [
  'chain',
  'collider',
  'contact',
  'dynamics',
  'force',
  'frame',
  'gameplay',
  'garment',
  'inspect',
  'limits',
  'link',
  'pitfalls',
  'pool',
  'properties',
  'rebind',
  'rest',
  'sleep',
  'snapshot',
  'sweep',
  'vrm',
  'world',
]
solver_test_sources = ['measure.c', 'plain_vrm.c', 'suite.c']
foreach name : solver_tests
  solver_test_sources += 'test_@0@.c'.format(name)
endforeach

# Width 16 on the compiler's own vectors, for machines without AVX-512.
generic_kernel = static_library(
  'sinew-kernel-generic',
  '../../solver/kernel/kernel.c',
  c_args: [
    '-DWIDTH=16',
    '-DKERNEL=sinew_kernel_generic',
    '-DKERNEL_SIMD=SINEW_SIMD_AVX512',
    '-Dalways_inline=unused',
    '-Wno-psabi',
    sanitized_kernel_args,
  ],
  override_options: ['optimization=1', 'debug=false'],
  include_directories: solver_include,
)

solver_test_exe = executable(
  'test_solver',
  solver_test_sources,
  c_args: '-DFIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures'),
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc',
  link_with: [scene_lib, generic_kernel],
  dependencies: [solver_dep, cmocka_dep],
)

solver_test_options = {'suite': 'solver', 'timeout': 300, 'env': ['OMP_WAIT_POLICY=passive']}
foreach name : solver_tests
  test(name, solver_test_exe, args: name, kwargs: solver_test_options)
endforeach
test('digest', digest_exe, args: files('fixtures/revisions.txt'), kwargs: solver_test_options)
