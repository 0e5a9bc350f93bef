# Only the hashes and encodings that Sinew uses.
project('nettle', 'c', version: '3.8.1', default_options: ['warning_level=0', 'werror=false'])

archive = static_library(
  'nettle',
  'base16-encode.c',
  'base64-decode.c',
  'base64-encode.c',
  'memeql-sec.c',
  'sha1-compress.c',
  'sha1.c',
  'sha256-compress.c',
  'sha256.c',
  'write-be32.c',
  override_options: ['c_std=gnu11'],
)
subdir('public/nettle')
headers = include_directories('public', is_system: true)
meson.override_dependency(
  'nettle',
  declare_dependency(link_with: archive, include_directories: headers),
)
