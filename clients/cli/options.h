// A command's options from a JSON object, as a batch manifest gives them.
#ifndef SINEW_CLI_OPTIONS_H
#define SINEW_CLI_OPTIONS_H

#include "protocol/options.h"

#include <json-c/json.h>

// Keys are long flags, with `_` allowed for `-`. An option that repeats takes a list or one text,
// and null stands for the default. Rows with `is_path` are the caller's to resolve.
void *options_from_json(const option_table *table, json_object *object, sinew_arena *memory,
                        sinew_error *error);

#endif
