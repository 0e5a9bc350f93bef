// JSON text in and out. An error gives the line and the column.
#ifndef SINEW_CLI_JSON_FILE_H
#define SINEW_CLI_JSON_FILE_H

#include "clients/assets/file.h"
#include "clients/assets/json_tree.h"

// A file that people edit: UTF-8 or UTF-16, with or without a BOM, comments and trailing commas.
// It must hold an object, which the caller puts. The error names the file.
json_object *json_read_settings(const char *path, sinew_error *error);

// An object in UTF-8, nested at most `depth` deep.
json_object *json_parse_object(byte_span text, int depth, sinew_error *error);

// Adds `value` to `set`, indented.
bool json_add_file(file_set *set, const char *path, json_object *value, sinew_error *error);

#endif
