#include "protocol/methods.h"

#include "protocol/field.h"

#define METHOD_ROW(identifier, name, help, required, ...) {name, help, required, {__VA_ARGS__}},
const sinew_method sinew_methods[SINEW_METHOD_COUNT] = {SINEW_METHODS(METHOD_ROW)};

bool sinew_find_method(sinew_bytes name, sinew_method_id *id, sinew_error *error) {
    sinew_value text = {.type = MSGPACK_OBJECT_STR, .via.str = {(uint32_t)name.size, name.data}};
    for (*id = 0; *id < SINEW_METHOD_COUNT; ++*id)
        if (sinew_is_text(&text, sinew_methods[*id].name)) return true;
    char wanted[96];
    sinew_copy_text(&text, wanted, sizeof wanted);
    sinew_spelling spelling = {.wanted = wanted};
    for (size_t i = 0; i < SINEW_METHOD_COUNT; i++)
        sinew_spelling_offer(&spelling, sinew_methods[i].name);
    if (spelling.best)
        return sinew_fail(error, SINEW_UNKNOWN_METHOD, "%s: unknown method; did you mean %s?",
                          wanted, spelling.best);
    return sinew_fail(error, SINEW_UNKNOWN_METHOD, "%s: unknown method; describe lists them all",
                      wanted);
}

bool sinew_check_params(sinew_method_id id, const sinew_value *params, sinew_error *error) {
    const sinew_method *method = &sinew_methods[id];
    if (!params) return sinew_fail_at(error, NULL, "params: expected a list that holds one map");
    // A newer client may greet with more than this daemon knows, to learn what it is talking to.
    if (id == sinew_method_hello) return true;
    if (!sinew_read_keys(params, NULL, method->params, error)) return false;
    for (uint32_t i = 0; i < method->required_count; i++)
        if (!sinew_get(params, method->params[i]))
            return sinew_fail_at(error, SINEW_AT_KEY(NULL, method->params[i]),
                                 "missing, and %s needs it", method->name);
    return true;
}
