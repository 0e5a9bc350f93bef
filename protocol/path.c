#include "protocol/path.h"

#include "protocol/number.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { SHOWN_TEXT = 96, SHOWN_ITEMS = 4 };

typedef struct {
    char text[640];
} phrase;

__attribute__((format(printf, 2, 3))) static void add(phrase *to, const char *format, ...) {
    size_t used = strlen(to->text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(to->text + used, sizeof to->text - used, format, arguments);
    va_end(arguments);
}

static void add_path(phrase *to, const sinew_path *path) {
    if (!path) return;
    add_path(to, path->parent);
    if (path->key)
        add(to, "%s%s", path->parent ? "." : "", path->key);
    else
        add(to, "[%u]", path->index);
}

static void add_summary(phrase *to, const sinew_value *value) {
    char text[SHOWN_TEXT];
    double number;
    if (value->type == MSGPACK_OBJECT_FLOAT32)
        add(to, "%s", sinew_spell_float((float)value->via.f64).text);
    else if (sinew_as_number(value, &number))
        add(to, "%s", sinew_spell(number).text);
    else if (sinew_copy_text(value, text, sizeof text))
        add(to, "\"%s%s\"", text, strlen(text) < value->via.str.size ? "..." : "");
    else if (value->type == MSGPACK_OBJECT_BOOLEAN)
        add(to, "%s", value->via.boolean ? "true" : "false");
    else if (value->type == MSGPACK_OBJECT_BIN)
        add(to, "a bin of %u bytes", value->via.bin.size);
    else if (sinew_is_list(value))
        add(to, "a list of %u", sinew_count(value));
    else if (sinew_is_map(value))
        add(to, "a map");
    else
        add(to, "%s", value->type == MSGPACK_OBJECT_NIL ? "null" : "an extension value");
}

static void add_value(phrase *to, const sinew_value *value) {
    if (!sinew_is_list(value) || sinew_count(value) > SHOWN_ITEMS) {
        add_summary(to, value);
        return;
    }
    add(to, "[");
    for (uint32_t i = 0; i < sinew_count(value); i++) {
        if (i > 0) add(to, ", ");
        add_summary(to, sinew_item(value, i));
    }
    add(to, "]");
}

static phrase listed(const char *const *words) {
    phrase list = {""};
    for (size_t i = 0; words[i]; i++)
        add(&list, "%s%s", i == 0 ? "" : words[i + 1] ? ", " : " or ", words[i]);
    return list;
}

static const char *nearest(const char *wanted, const char *const *words) {
    sinew_spelling spelling = {.wanted = wanted};
    for (size_t i = 0; wanted[0] && words[i]; i++) sinew_spelling_offer(&spelling, words[i]);
    return spelling.best;
}

bool sinew_fail_at(sinew_error *error, const sinew_path *path, const char *format, ...) {
    phrase place = {""};
    char what[sizeof error->message];
    add_path(&place, path);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    return sinew_fail(error, SINEW_INVALID_PARAMS, "%s%s%s", place.text, path ? ": " : "", what);
}

bool sinew_refuse(sinew_error *error, const sinew_path *path, const sinew_value *value,
                  const char *expected, ...) {
    phrase allowed;
    va_list arguments;
    va_start(arguments, expected);
    (void)vsnprintf(allowed.text, sizeof allowed.text, expected, arguments);
    va_end(arguments);
    if (!value) return sinew_fail_at(error, path, "missing; expected %s", allowed.text);
    phrase shown = {""};
    add_value(&shown, value);
    return sinew_fail_at(error, path, "%s is not allowed; expected %s", shown.text, allowed.text);
}

bool sinew_refuse_choice(sinew_error *error, const sinew_path *path, const sinew_value *value,
                         const char *const *choices) {
    char given[SHOWN_TEXT];
    sinew_copy_text(value, given, sizeof given);
    phrase allowed = listed(choices);
    const char *guess = nearest(given, choices);
    if (guess) add(&allowed, "; did you mean %s?", guess);
    return sinew_refuse(error, path, value, "%s", allowed.text);
}

bool sinew_refuse_key(sinew_error *error, const sinew_path *path, const sinew_value *key,
                      const char *noun, const char *const *known) {
    char name[SHOWN_TEXT];
    if (!sinew_copy_text(key, name, sizeof name))
        return sinew_refuse(error, path, key, "a string as a key");
    const sinew_path *place = SINEW_AT_KEY(path, name);
    const char *guess = nearest(name, known);
    if (guess) return sinew_fail_at(error, place, "unknown %s; did you mean %s?", noun, guess);
    return sinew_fail_at(error, place, "unknown %s; expected %s", noun,
                         known[0] ? listed(known).text : "none");
}
