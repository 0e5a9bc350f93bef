uv_dep = dependency('libuv', version: '>=1.40')
nettle_dep = dependency('nettle', version: '>=3.4')
wslay_dep = cc.find_library('wslay', has_headers: 'wslay/wslay.h')
server_needs = [protocol_dep, solver_dep, uv_dep, nettle_dep, wslay_dep, threads_dep]

# A library, so that tests and fuzzers can run the daemon in their own process.
server_lib = static_library(
  'sinew-server',
  'block.c',
  'budget.c',
  'channel.c',
  'channel_methods.c',
  'connection.c',
  'crew.c',
  'daemon_methods.c',
  'directory.c',
  'handshake.c',
  'inbox.c',
  'inspect_method.c',
  'listener.c',
  'log.c',
  'machine.c',
  'model.c',
  'model_methods.c',
  'options.c',
  'outbox.c',
  'process.c',
  'reactor.c',
  'request.c',
  'rig.c',
  'scheduler.c',
  'server.c',
  'standard_streams.c',
  'state_methods.c',
  'stats.c',
  'step_method.c',
  'step_params.c',
  'subscription.c',
  'trimmer.c',
  'websocket.c',
  dependencies: server_needs,
)
server_dep = declare_dependency(link_with: server_lib, dependencies: server_needs)

sinewd_exe = executable('sinewd', 'main.c', dependencies: server_dep, install: true)

configure_file(
  input: 'sinewd.service.in',
  output: 'sinewd.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: get_option('datadir') / 'systemd' / 'user',
)
