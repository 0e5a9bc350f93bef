# The methods and what they need. They use no libuv, and also run in a page.
methods_sources = files(
  'block.c',
  'budget.c',
  'channel.c',
  'directory.c',
  'dispatch.c',
  'id_table.c',
  'metered_team.c',
  'methods/channel_methods.c',
  'methods/clip_frames.c',
  'methods/clip_methods.c',
  'methods/cuts_method.c',
  'methods/daemon_methods.c',
  'methods/inspect_method.c',
  'methods/model_methods.c',
  'methods/setup_method.c',
  'methods/state_methods.c',
  'methods/step_method.c',
  'methods/step_params.c',
  'methods/step_result.c',
  'methods/world_methods.c',
  'methods/world_step_method.c',
  'model.c',
  'request.c',
  'rig.c',
  'stats.c',
  'subscription.c',
  'world.c',
  'world_frames.c',
)
if is_wasm
  subdir_done()
endif

uv_dep = dependency('libuv', version: '>=1.40')
nettle_dep = dependency('nettle', version: '>=3.4')
server_needs = [cuts_dep, loop_dep, options_dep, protocol_dep, solver_dep, uv_dep, nettle_dep, threads_dep]

# A library, so that tests and fuzzers can run the daemon in their own process.
server_lib = static_library(
  'sinew-server',
  methods_sources,
  'daemon.c',
  'log.c',
  'machine.c',
  'net/connection.c',
  'net/handshake.c',
  'net/inbox.c',
  'net/listener.c',
  'net/outbox.c',
  'net/reactor.c',
  is_windows ? 'net/pipe_listener.c' : 'net/unix_listener.c',
  'net/socket_listener.c',
  'net/standard_streams.c',
  'net/transport.c',
  'net/trimmer.c',
  'net/websocket.c',
  'options.c',
  'platform/clock.c',
  'platform/lock.c',
  is_windows ? 'platform/windows.c' : 'platform/posix.c',
  'scheduler.c',
  'token.c',
  dependencies: server_needs,
)
server_dep = declare_dependency(link_with: server_lib, dependencies: server_needs)

sinewd_exe = executable(
  'sinewd',
  'main.c',
  dependencies: [server_dep, program_dep],
  install: true,
  install_tag: 'programs',
)

if host_machine.system() == 'linux'
  configure_file(
    input: 'sinewd.service.in',
    output: 'sinewd.service',
    configuration: {'bindir': get_option('prefix') / get_option('bindir')},
    install_dir: get_option('datadir') / 'systemd' / 'user',
  )
endif
