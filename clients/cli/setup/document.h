// Reading, extending and printing a physics document. A reader takes a value of the wrong type for
// an absent one: the daemon reports those.
#ifndef SINEW_CLI_SETUP_DOCUMENT_H
#define SINEW_CLI_SETUP_DOCUMENT_H

#include "clients/assets/file.h"
#include "clients/assets/json_tree.h"
#include "solver/math/geometry.h"

int document_count(json_object *object, const char *list);
json_object *document_item(json_object *object, const char *list, int index);
const char *document_text(json_object *object, const char *key);

bool document_is_vrm(json_object *chain);

// Takes `item` over, and makes the list if there is none.
void document_append(json_object *object, const char *list, json_object *item);

// Rounded to the power of ten at or below `precision`, so that people can read them.
json_object *document_number(double value, double precision);
json_object *document_point(vec3 point, double precision);

// JSON with one line for each chain, collider and link.
bool document_add_file(file_set *files, const char *path, json_object *physics, sinew_error *error);

#endif
