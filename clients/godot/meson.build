# Built only on demand, because its headers come from Godot itself: see docs/godot.md.
godot_headers = custom_target(
  'godot-headers',
  input: 'binding/generate.py',
  output: ['gdextension_interface.h', 'hashes.h'],
  command: [find_program('python3', native: true), '@INPUT@', '@OUTPUT@'],
)

shared_module(
  'sinew-godot',
  'binding/class.c',
  'binding/value.c',
  'main.c',
  'nodes/character.c',
  'nodes/collider.c',
  'nodes/definition.c',
  'nodes/fixture.c',
  'nodes/follower.c',
  'nodes/force.c',
  'nodes/hit.c',
  'nodes/meshes.c',
  'nodes/modifier.c',
  'nodes/overlay.c',
  'nodes/pin.c',
  'nodes/skeleton.c',
  'nodes/tuning.c',
  'nodes/world.c',
  'stage/actor.c',
  'stage/daemon.c',
  'stage/embedded.c',
  'stage/picture.c',
  'stage/stage.c',
  godot_headers,
  dependencies: [solver_dep, client_dep],
  gnu_symbol_visibility: 'hidden',
  # The solver's threads outlive the plug-in, and their library lies beside it.
  link_args: [
    hide_archives,
    host_machine.system() == 'linux' ? ['-Wl,-z,nodelete', '-Wl,-z,defs'] : [],
  ],
  build_rpath: is_windows ? '' : '$ORIGIN',
  build_by_default: false,
)
