foreach name : ['faults', 'games', 'queue', 'resume', 'rigs', 'subscriptions']
  test(
    'client-' + name,
    executable(
      'test_' + name,
      'test_' + name + '.c',
      dependencies: [client_dep, cmocka_dep, reference_dep, solver_dep, threads_dep],
    ),
    env: {'SINEWD': sinewd_exe.full_path()},
    suite: 'client',
  )
endforeach
