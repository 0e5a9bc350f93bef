// Between json-c trees and MessagePack.
#ifndef SINEW_PROTOCOL_JSON_H
#define SINEW_PROTOCOL_JSON_H

#include "protocol/writer.h"

#include <json-c/json.h>

void sinew_pack_json(sinew_writer *writer, json_object *json);

// The caller owns the result; NULL is JSON's null. A bin becomes a list of its bytes, and a number
// that is not finite becomes null.
json_object *sinew_json_from_value(const sinew_value *value);

// The same for the one value that a writer holds.
json_object *sinew_json_from_writer(const sinew_writer *writer);

#endif
