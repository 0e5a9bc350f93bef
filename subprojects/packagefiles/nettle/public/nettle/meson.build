foreach name : ['base16', 'base64', 'memops', 'memxor', 'nettle-types', 'sha1', 'sha2']
  configure_file(input: '../..' / name + '.h', output: name + '.h', copy: true)
endforeach
