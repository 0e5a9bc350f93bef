is_big = host_machine.endian() == 'big'
order = {'MSGPACK_ENDIAN_BIG_BYTE': is_big ? 1 : 0, 'MSGPACK_ENDIAN_LITTLE_BYTE': is_big ? 0 : 1}
foreach name : ['pack_template.h', 'sysdep.h']
  configure_file(input: '../cmake' / name + '.in', output: name, configuration: order)
endforeach
