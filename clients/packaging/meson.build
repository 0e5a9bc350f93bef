# What other builds see: a meson parent, CMake and pip.

public_include = include_directories('../../solver/include')
meson.override_dependency(
  'sinew-solver',
  declare_dependency(link_with: solver_libs.get_static_lib(), include_directories: public_include),
)

client_needs = []
if not get_option('solver_only')
  meson.override_dependency(
    'sinew-client',
    declare_dependency(link_with: client_lib, include_directories: [client_include, public_include]),
  )
  meson.override_dependency('sinew-character', character_dep)
  meson.override_find_program('sinewd', sinewd_exe)
  meson.override_find_program('sinew', sinew_cli)
  # A subproject's library is inside the installed archive.
  client_needs += msgpack_dep.type_name() == 'internal' ? [] : 'msgpack-c,msgpackc'
  client_needs += json_dep.type_name() == 'internal' ? [] : 'json-c'
endif

fs = import('fs')
cmake_folder = get_option('libdir') / 'cmake' / 'Sinew'
to_prefix = []
foreach part : cmake_folder.split('/')
  to_prefix += '..'
endforeach
foreach name : ['SinewConfig.cmake', 'SinewConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: {
      'prefix': (
        fs.is_absolute(cmake_folder) ? get_option('prefix')
        : '${CMAKE_CURRENT_LIST_DIR}/' + '/'.join(to_prefix)
      ),
      'bindir': get_option('bindir'),
      'includedir': get_option('includedir'),
      'libdir': get_option('libdir'),
      'solver': fs.name(solver_libs.get_shared_lib().full_path()),
      'character': get_option('solver_only') ? '' : fs.name(character_lib.full_path()),
      'has_client': get_option('solver_only') ? 'FALSE' : 'TRUE',
      'client_needs': ' '.join(client_needs),
      'version': meson.project_version(),
    },
    install_dir: cmake_folder,
  )
endforeach

if get_option('python')
  install_subdir(
    '../python/src/sinew_client',
    exclude_directories: '__pycache__',
    install_dir: import('python').find_installation().get_install_dir(pure: false),
    install_tag: 'python-runtime',
  )
endif
