test('generated files', generate_exe, args: ['--check', docs_folder], suite: 'protocol')
