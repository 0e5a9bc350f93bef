cmocka_dep = dependency('cmocka', required: get_option('tests'))
subdir('solver')
if cmocka_dep.found()
  if not get_option('solver_only')
    subdir('protocol')
    subdir('clients/assets')
    subdir('clients/c')
    subdir('clients/cli')
    # These use Linux's cgroups, and its linker's --wrap.
    if host_machine.system() == 'linux'
      subdir('server')
      subdir('fuzz')
    endif
  endif
endif
