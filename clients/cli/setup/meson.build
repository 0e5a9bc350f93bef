cli_sources += files('document.c', 'fit.c', 'init.c', 'jury.c', 'props.c', 'request.c')
