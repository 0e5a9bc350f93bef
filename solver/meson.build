solver_include = include_directories('include', '..')
openmp_dep = dependency('openmp', required: get_option('openmp'))

# Arenas, errors and definitions, for programs that do no physics.
base_sources = files('rig/definition.c', 'base/arena.c', 'base/error.c')
base_lib = static_library('sinew-base', base_sources, include_directories: solver_include, pic: true)
base_dep = declare_dependency(link_with: base_lib, include_directories: solver_include)

subdir('loop')

kernels = {'scalar': [1, []]}
if host_machine.cpu_family() == 'x86_64'
  kernels += {'sse2': [4, []]}
  if get_option('wide')
    kernels += {'avx2': [8, ['-mavx2']], 'avx512': [16, ['-mavx512f']]}
  endif
elif host_machine.cpu_family() == 'aarch64'
  kernels += {'neon': [4, []]}
elif is_wasm
  kernels = {'wasm': [4, []]}
endif

# Under a sanitizer, inlining the kernels would take minutes. So would UBSan's checks of pointers,
# whose faults ASan finds too.
sanitized_kernel_args = []
if get_option('b_sanitize') not in ['none', '']
  sanitized_kernel_args = ['-Dalways_inline=unused', '-fno-sanitize=null,object-size,pointer-overflow']
endif

kernel_objects = []
foreach name, kernel : kernels
  kernel_lib = static_library(
    'sinew-kernel-' + name,
    'kernel/kernel.c',
    c_args: [
      '-DWIDTH=@0@'.format(kernel[0]),
      '-DKERNEL=sinew_kernel_' + name,
      '-DKERNEL_SIMD=SINEW_SIMD_' + name.to_upper(),
      # Tracking each variable through the inlined kernels would double the time of a build.
      cc.get_supported_arguments('-fno-var-tracking'),
      sanitized_kernel_args,
      kernel[1],
      is_wasm ? '-O2' : [],
    ],
    include_directories: solver_include,
    pic: true,
  )
  kernel_objects += kernel_lib.extract_all_objects(recursive: false)
endforeach

subdir('setup')
subdir('cuts')

solver_sources = setup_sources + files(
  'math/tree.c',
  'rig/block.c',
  'rig/burial.c',
  'rig/chain.c',
  'rig/clearance.c',
  'rig/collider.c',
  'rig/compiler.c',
  'rig/fingerprint.c',
  'rig/force.c',
  'rig/guide.c',
  'rig/link.c',
  'rig/mesh.c',
  'rig/obstacle.c',
  'rig/self_body.c',
  'rig/skeleton.c',
  'rig/solid.c',
  'rig/strand.c',
  'rig/surface.c',
  'rig/track.c',
  'rig/tuning.c',
  'rig/wave.c',
  'step/anchor.c',
  'step/check.c',
  'step/create.c',
  'step/deform.c',
  'step/frame.c',
  'step/inspect.c',
  'step/kick.c',
  'step/output.c',
  'step/packing.c',
  'step/pin.c',
  'step/placement.c',
  'step/rebind.c',
  'step/simd.c',
  'step/sleep.c',
  'step/snapshot.c',
  'step/state.c',
  'step/stepping.c',
  'step/team.c',
  'step/world.c',
  'step/zone.c',
)
solver_objects = [kernel_objects, base_lib.extract_all_objects(recursive: false)]

if is_wasm
  solver_lib = static_library(
    'sinew-solver',
    solver_sources,
    objects: solver_objects,
    include_directories: solver_include,
  )
  solver_dep = declare_dependency(link_with: solver_lib, include_directories: solver_include)
  subdir_done()
endif

solver_libs = both_libraries(
  'sinew-solver',
  solver_sources,
  objects: solver_objects,
  c_args: cc.get_supported_arguments('-fno-semantic-interposition'),
  include_directories: solver_include,
  dependencies: [math_dep, openmp_dep],
  soversion: 1,
  install: true,
)
solver_dep = declare_dependency(
  link_with: solver_libs.get_static_lib(),
  include_directories: solver_include,
  dependencies: [math_dep, openmp_dep],
)

install_subdir('include/sinew', install_dir: get_option('includedir'))
pkgconfig.generate(solver_libs, description: 'The Sinew bone-chain solver, for embedding')
