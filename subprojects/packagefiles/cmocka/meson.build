project('cmocka', 'c', version: '1.1.5', default_options: ['warning_level=0', 'werror=false'])

flags = ['-D_GNU_SOURCE']
foreach name : 'GCC_THREAD_LOCAL_STORAGE INTTYPES_H SIGNAL_H SNPRINTF STRINGS_H VSNPRINTF'.split()
  flags += '-DHAVE_' + name
endforeach
headers = include_directories('include', is_system: true)
archive = static_library(
  'cmocka',
  'src/cmocka.c',
  c_args: flags,
  include_directories: headers,
  override_options: ['c_std=gnu11'],
)
meson.override_dependency(
  'cmocka',
  declare_dependency(link_with: archive, include_directories: headers),
)
