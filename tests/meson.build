cmocka_dep = dependency('cmocka', required: get_option('tests'))
subdir('solver')
if cmocka_dep.found()
  if not get_option('solver_only')
    subdir('protocol')
    subdir('server')
    subdir('clients/assets')
  subdir('clients/c')
    subdir('clients/cli')
    subdir('fuzz')
  endif
endif
