project('msgpack-c', 'c', version: '4.0.0', default_options: ['warning_level=0', 'werror=false'])

subdir('msgpack')
headers = include_directories('.', 'include', 'msgpack', is_system: true)
archive = static_library(
  'msgpackc',
  'src/objectc.c',
  'src/unpack.c',
  'src/version.c',
  'src/vrefbuffer.c',
  'src/zone.c',
  include_directories: headers,
  override_options: ['c_std=gnu11'],
)
meson.override_dependency(
  'msgpack-c',
  declare_dependency(link_with: archive, include_directories: headers),
)
