cli_sources += files('document.c', 'init.c', 'request.c')
