# Built by tests/fuzz/run, with clang.
exercise_dep = declare_dependency(sources: 'exercise.c', dependencies: assets_dep)
fuzzers = {
  'bvh': exercise_dep,
  'fbx': exercise_dep,
  'gltf': exercise_dep,
  'requests': embedded_dep,
  'scanner': protocol_dep,
  'snapshot': embedded_dep,
}
foreach name, needs : fuzzers
  executable(
    'fuzz_' + name,
    'fuzz_@0@.c'.format(name),
    link_args: '-fsanitize=fuzzer',
    dependencies: needs,
    build_by_default: false,
  )
endforeach
