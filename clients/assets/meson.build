assets_needs = [client_dep, protocol_json_dep, threads_dep]

meshopt_lib = cc.find_library('meshoptimizer', has_headers: 'meshoptimizer.h', required: false)
if meshopt_lib.found()
  assets_needs += declare_dependency(dependencies: meshopt_lib, compile_args: '-DSINEW_HAS_MESHOPT')
endif

assets_sources = files(
  'file.c',
  'gltf/accessor.c',
  'gltf/asset.c',
  'gltf/buffer.c',
  'gltf/clip.c',
  'gltf/mesh.c',
  'gltf/meshopt.c',
  'gltf/node.c',
  'gltf/sampler.c',
  'gltf/save.c',
  'gltf/uri.c',
  'json_file.c',
  'json_tree.c',
  'retarget.c',
  'vrm/humanoid.c',
  'vrm/spring.c',
  'vrm/spring_collider.c',
)

assets_dep = declare_dependency(
  link_with: static_library('sinew-assets', assets_sources, dependencies: assets_needs),
  dependencies: assets_needs,
)
