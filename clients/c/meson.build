client_include = include_directories('include')
client_dep = declare_dependency(include_directories: client_include, dependencies: base_dep)
