client_include = include_directories('include')

# The installed archive takes in the project's own libraries that it needs.
client_lib = static_library(
  'sinew-client',
  'client.c',
  'definition.c',
  'document.c',
  'events.c',
  'feed.c',
  is_windows ? 'link_windows.c' : 'link_posix.c',
  'motion.c',
  'object.c',
  'private_daemon.c',
  'queue.c',
  'recipe.c',
  'remote.c',
  'reply.c',
  'request.c',
  'session.c',
  'step.c',
  'subscription.c',
  'transport.c',
  'world.c',
  include_directories: client_include,
  dependencies: protocol_json_dep,
  pic: true,
  install: true,
)
client_dep = declare_dependency(
  link_with: client_lib,
  include_directories: client_include,
  dependencies: protocol_json_dep,
)

# Microsoft's compiler cannot link MinGW's archives.
if is_windows
  shared_library('sinew-client', link_whole: client_lib, install: true)
endif

install_headers('include/sinew/client.h', 'include/sinew/document.h', subdir: 'sinew')
pkgconfig.generate(client_lib, description: 'Client of the Sinew bone-chain daemon')
