cmocka_dep = dependency('cmocka', required: get_option('tests'))
if cmocka_dep.found()
  subdir('solver')
  if not get_option('solver_only')
    subdir('protocol')
    subdir('server')
    subdir('clients/c')
    subdir('clients/cli')
    subdir('fuzz')
  endif
endif
