cli_sources += files('document.c', 'fit.c', 'init.c', 'jury.c', 'request.c')
