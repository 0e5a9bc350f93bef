configure_file(output: 'config.h', configuration: settings)
