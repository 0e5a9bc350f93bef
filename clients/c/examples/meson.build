# Built, and run by the tests, so that they stay in step with the headers.
foreach name : ['crowd', 'floor', 'grab', 'tail']
  executable(name, name + '.c', dependencies: client_dep)
endforeach
executable(
  'embedded',
  'embedded.c',
  dependencies: [character_dep, client_dep, solver_dep],
  link_args: is_windows ? '-static' : [],
)
