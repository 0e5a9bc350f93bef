assets_needs = [client_dep, compat_dep, protocol_json_dep, threads_dep, dependency('libuv'), dependency('zlib')]

if get_option('standalone')
  meshopt_lib = dependency('meshoptimizer')
else
  meshopt_lib = cc.find_library('meshoptimizer', has_headers: 'meshoptimizer.h', required: false)
endif
if meshopt_lib.found()
  assets_needs += declare_dependency(dependencies: meshopt_lib, compile_args: '-DSINEW_HAS_MESHOPT')
endif

assets_sources = files(
  'asset.c',
  'bvh/bvh.c',
  'bvh/words.c',
  'clip.c',
  'colliders.c',
  'fbx/curve.c',
  'fbx/extract.c',
  'fbx/fbx.c',
  'fbx/keys.c',
  'fbx/mesh.c',
  'fbx/reference.c',
  'fbx/scene.c',
  'fbx/take.c',
  'fbx/transform.c',
  'fbx/tree.c',
  'file.c',
  'gltf/accessor.c',
  'gltf/buffer.c',
  'gltf/clip.c',
  'gltf/extract.c',
  'gltf/gltf.c',
  'gltf/mesh.c',
  'gltf/meshopt.c',
  'gltf/node.c',
  'gltf/save.c',
  'gltf/uri.c',
  'humanoid/humanoid.c',
  'humanoid/names.c',
  'humanoid/roles.c',
  'humanoid/shape.c',
  'json_file.c',
  'json_tree.c',
  'load.c',
  'node.c',
  'path.c',
  'retarget/import.c',
  'retarget/stance.c',
  'retarget/transfer.c',
  'retarget/vrma.c',
  'text.c',
  'vrm/constraint.c',
  'vrm/humanoid.c',
  'vrm/spring.c',
  'vrm/spring_collider.c',
)

assets_dep = declare_dependency(
  link_with: static_library('sinew-assets', assets_sources, dependencies: assets_needs),
  dependencies: assets_needs,
)
