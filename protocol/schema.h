// The JSON Schema of a physics document in a file, generated from the table of settings.
#ifndef SINEW_PROTOCOL_SCHEMA_H
#define SINEW_PROTOCOL_SCHEMA_H

#include "protocol/settings.h"

#include <json-c/json.h>

// The caller owns the result.
json_object *sinew_schema(void);

// The value of one setting in a definition. The caller owns the result.
json_object *sinew_setting_json(const sinew_setting *setting, const void *def);

#endif
