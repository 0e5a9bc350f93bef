project('json-c', 'c', version: '0.16', default_options: ['warning_level=0', 'werror=false'])

found = '''ATOMIC_BUILTINS DECL_INFINITY DECL_ISINF DECL_ISNAN DECL_NAN FCNTL_H INTTYPES_H LIMITS_H
  LOCALE_H OPEN SETLOCALE SNPRINTF STDARG_H STDINT_H STDLIB_H STRCASECMP STRDUP STRERROR STRINGS_H
  STRING_H STRNCASECMP STRTOLL STRTOULL SYS_STAT_H SYS_TYPES_H UNISTD_H VASPRINTF VSNPRINTF'''
if host_machine.system() != 'windows'
  found += host_machine.system() == 'darwin' ? ' USELOCALE XLOCALE_H' : ' USELOCALE'
endif
settings = {
  'STDC_HEADERS': 1,
  'SIZEOF_INT': 4,
  'SIZEOF_INT64_T': 8,
  'SIZEOF_LONG': '__SIZEOF_LONG__',
  'SIZEOF_LONG_LONG': 8,
  'SIZEOF_SIZE_T': '__SIZEOF_SIZE_T__',
  'SIZEOF_SSIZE_T': '__SIZEOF_SIZE_T__',
}
foreach name : found.split()
  settings += {'HAVE_' + name: 1}
endforeach
subdir('private')
configure_file(output: 'json_config.h', configuration: {'JSON_C_HAVE_INTTYPES_H': 1})
subdir('json-c')

archive = static_library(
  'json-c',
  'arraylist.c',
  'debug.c',
  'json_c_version.c',
  'json_object.c',
  'json_object_iterator.c',
  'json_pointer.c',
  'json_tokener.c',
  'json_util.c',
  'json_visit.c',
  'linkhash.c',
  'printbuf.c',
  'random_seed.c',
  'strerror_override.c',
  c_args: '-D_GNU_SOURCE',
  include_directories: ['json-c', 'private'],
  override_options: ['c_std=gnu11'],
)
headers = include_directories('.', is_system: true)
meson.override_dependency(
  'json-c',
  declare_dependency(link_with: archive, include_directories: headers),
)
