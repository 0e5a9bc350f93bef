configure_file(
  input: '../json.h.cmakein',
  output: 'json.h',
  configuration: {'JSON_H_JSON_POINTER': '#include "json_pointer.h"'},
)
