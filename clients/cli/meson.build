cli_include = include_directories('.')
cli_deps = [client_dep, protocol_json_dep, threads_dep]

meshopt_lib = cc.find_library('meshoptimizer', has_headers: 'meshoptimizer.h', required: false)
if meshopt_lib.found()
  cli_deps += declare_dependency(dependencies: meshopt_lib, compile_args: '-DSINEW_HAS_MESHOPT')
endif

# What reads a glTF file. The fuzzer builds these alone.
gltf_sources = files(
  'arena.c',
  'file.c',
  'geometry.c',
  'gltf/accessor.c',
  'gltf/asset.c',
  'gltf/buffer.c',
  'gltf/clip.c',
  'gltf/humanoid.c',
  'gltf/mesh.c',
  'gltf/meshopt.c',
  'gltf/node.c',
  'gltf/retarget.c',
  'gltf/sampler.c',
  'gltf/save.c',
  'gltf/spring.c',
  'gltf/spring_collider.c',
  'gltf/uri.c',
  'json_file.c',
  'json_tree.c',
)

gltf_dep = declare_dependency(
  link_with: static_library('sinew-gltf', gltf_sources, dependencies: cli_deps),
  include_directories: cli_include,
  dependencies: cli_deps,
)
cli_deps += gltf_dep

cli_sources = files(
  'bake/bake.c',
  'bake/clips.c',
  'bake/console.c',
  'bake/cycle.c',
  'bake/options.c',
  'bake/page.c',
  'bake/physics.c',
  'bake/report.c',
  'bake/stream.c',
  'bake/take.c',
  'bake/thinning.c',
  'bake/tracks.c',
  'command.c',
  'inspect.c',
  'options.c',
  'status.c',
  'terminal.c',
)

subdir('batch')
subdir('preview')
cli_sources += preview_sources
subdir('sample')
subdir('setup')

cli_lib = static_library('sinew-cli', cli_sources, dependencies: cli_deps)
cli_dep = declare_dependency(
  link_with: cli_lib,
  include_directories: cli_include,
  dependencies: cli_deps,
)
sinew_cli = executable('sinew', 'main.c', dependencies: cli_dep, install: true)
