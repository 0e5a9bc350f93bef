// Errors that say where a value is, what it is, and what is allowed there.
#ifndef SINEW_PROTOCOL_PATH_H
#define SINEW_PROTOCOL_PATH_H

#include "protocol/value.h"
#include "sinew/error.h"

// A place such as chains[2].head.stiffness. Its links live on the stack, and cost nothing until an
// error spells them out. NULL is the top.
typedef struct sinew_path {
    const struct sinew_path *parent;
    const char *key; // NULL: an item of a list
    uint32_t index;
} sinew_path;

#define SINEW_AT_KEY(above, name) (&(const sinew_path){.parent = (above), .key = (name)})
#define SINEW_AT_INDEX(above, number) (&(const sinew_path){.parent = (above), .index = (number)})

// Each fails with SINEW_INVALID_PARAMS and returns false.

// "PATH: ..."
bool sinew_fail_at(sinew_error *error, const sinew_path *path, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// "PATH: VALUE is not allowed; expected ...", or that it is missing if `value` is NULL.
bool sinew_refuse(sinew_error *error, const sinew_path *path, const sinew_value *value,
                  const char *expected, ...) __attribute__((format(printf, 4, 5)));

// The same, for a value that is none of `choices`, which ends with NULL.
bool sinew_refuse_choice(sinew_error *error, const sinew_path *path, const sinew_value *value,
                         const char *const *choices);

// "PATH.KEY: unknown NOUN; did you mean ...?", or with all of `known`, which ends with NULL.
bool sinew_refuse_key(sinew_error *error, const sinew_path *path, const sinew_value *key,
                      const char *noun, const char *const *known);

#endif
