# Only the codecs.
project('meshoptimizer', 'cpp', version: '0.18', default_options: ['warning_level=0', 'werror=false'])

archive = static_library(
  'meshoptimizer',
  'src/indexcodec.cpp',
  'src/vertexcodec.cpp',
  'src/vertexfilter.cpp',
  cpp_args: '-ffp-contract=off',
)
headers = include_directories('src', is_system: true)
meson.override_dependency(
  'meshoptimizer',
  declare_dependency(link_with: archive, include_directories: headers),
)
