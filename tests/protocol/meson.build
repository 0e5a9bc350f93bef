protocol_fixtures = '-DFIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures')

if can_generate
  test('generated files', generate_exe, args: ['--check', docs_folder], suite: 'protocol')
endif
foreach name : ['address', 'physics', 'scanner']
  program = executable(
    'test_' + name,
    'test_@0@.c'.format(name),
    c_args: protocol_fixtures,
    dependencies: [protocol_json_dep, cmocka_dep],
  )
  test(name, program, suite: 'protocol')
endforeach
