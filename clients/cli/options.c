#include "options.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const option_table *table;
    const char *dashes; // before an option's name in a message
    char *values;
    bool *given; // by row
    arena *memory;
    sinew_error *error;
} parser;

static bool begin(parser *p) {
    size_t rows = 0;
    while (p->table->rows[rows].name) rows++;
    p->values = arena_take(p->memory, 1, p->table->size, p->error);
    p->given = arena_take(p->memory, rows, sizeof *p->given, p->error);
    if (!p->values || !p->given) return false;
    if (p->table->defaults) memcpy(p->values, p->table->defaults, p->table->size);
    return true;
}

static void *finish(const parser *p) {
    for (const option *row = p->table->rows; row->name; row++) {
        if (!row->required || p->given[row - p->table->rows]) continue;
        if (row->positional && p->dashes[0])
            sinew_fail(p->error, SINEW_INVALID_PARAMS, "%s is missing", row->value);
        else
            sinew_fail(p->error, SINEW_INVALID_PARAMS, "%s%s is missing", p->dashes, row->name);
        return NULL;
    }
    return p->values;
}

static const option *find_row(const parser *p, const char *name, size_t length) {
    char wanted[64];
    snprintf(wanted, sizeof wanted, "%.*s", (int)length, name);
    for (char *at = wanted; *at; at++)
        if (*at == '_') *at = '-';
    sinew_spelling spelling = {.wanted = wanted};
    for (const option *row = p->table->rows; row->name; row++) {
        if (strcmp(row->name, wanted) == 0) return row;
        sinew_spelling_offer(&spelling, row->name);
    }
    sinew_fail(p->error, SINEW_INVALID_PARAMS, "unknown option %s%.*s", p->dashes, (int)length,
               name);
    if (spelling.best)
        sinew_fail(p->error, SINEW_INVALID_PARAMS, "%s; did you mean %s%s?", p->error->message,
                   p->dashes, spelling.best);
    return NULL;
}

static bool refuse(const parser *p, const option *row, const char *reason) {
    return sinew_fail(p->error, SINEW_INVALID_PARAMS, "%s%s %s", p->dashes, row->name, reason);
}

static bool set_number(const parser *p, const option *row, const char *text) {
    char *end = NULL;
    double number = strtod(text, &end);
    if (end != text && *end == '/') number /= strtod(end + 1, &end);
    if (end == text || *end || !(number >= row->min && number <= row->max) ||
        (row->whole && number != floor(number)))
        return sinew_fail(p->error, SINEW_INVALID_PARAMS,
                          "%s%s takes a %snumber from %g to %g, not %s", p->dashes, row->name,
                          row->whole ? "whole " : "", row->min, row->max, text);
    *(double *)(void *)(p->values + row->offset) = number;
    return true;
}

static bool is_choice(const char *choices, const char *text) {
    for (const char *at = choices;; at++) {
        size_t length = strcspn(at, "|");
        if (length == strlen(text) && memcmp(at, text, length) == 0) return true;
        at += length;
        if (!*at) return false;
    }
}

static bool set_value(const parser *p, const option *row, const char *text) {
    bool *given = &p->given[row - p->table->rows];
    if (*given && row->kind != OPTION_TEXTS) return refuse(p, row, "is given twice");
    *given = true;
    if (!text[0]) return refuse(p, row, "is empty");
    if (row->kind == OPTION_NUMBER) return set_number(p, row, text);
    if (row->choices && !is_choice(row->choices, text))
        return sinew_fail(p->error, SINEW_INVALID_PARAMS, "%s%s takes %s, not %s", p->dashes,
                          row->name, row->choices, text);
    void *field = p->values + row->offset;
    if (row->kind == OPTION_TEXTS) return text_list_add(field, text, p->memory, p->error);
    *(const char **)field = text;
    return true;
}

static bool set_positional(const parser *p, const char *text) {
    for (const option *row = p->table->rows; row->name; row++)
        if (row->positional && (row->kind == OPTION_TEXTS || !p->given[row - p->table->rows]))
            return set_value(p, row, text);
    return sinew_fail(p->error, SINEW_INVALID_PARAMS, "unexpected argument %s", text);
}

// `*value` is what is attached to the flag, as in --fps=30 and -oFILE, or NULL.
static const option *read_flag(const parser *p, const char *argument, const char **value) {
    if (argument[1] == '-') {
        size_t length = strcspn(argument + 2, "=");
        *value = argument[2 + length] ? argument + 3 + length : NULL;
        return find_row(p, argument + 2, length);
    }
    *value = argument[2] ? argument + 2 : NULL;
    for (const option *row = p->table->rows; row->name; row++)
        if (row->letter == argument[1]) return row;
    sinew_fail(p->error, SINEW_INVALID_PARAMS, "unknown option %s", argument);
    return NULL;
}

static bool set_flag(const parser *p, int count, char **arguments, int *at) {
    const char *value = NULL;
    const option *row = read_flag(p, arguments[*at], &value);
    if (!row) return false;
    if (row->kind == OPTION_FLAG) {
        *(bool *)(p->values + row->offset) = true;
        return !value || refuse(p, row, "takes no value");
    }
    if (!value && (*at + 1 == count || strncmp(arguments[*at + 1], "--", 2) == 0))
        return refuse(p, row, "needs a value");
    return set_value(p, row, value ? value : arguments[++*at]);
}

void *options_from_arguments(const option_table *table, int count, char **arguments, arena *memory,
                             sinew_error *error) {
    parser p = {.table = table, .dashes = "--", .memory = memory, .error = error};
    if (!begin(&p)) return NULL;
    bool flags_ended = false;
    for (int i = 0; i < count; i++) {
        bool is_flag = !flags_ended && arguments[i][0] == '-' && arguments[i][1];
        if (is_flag && strcmp(arguments[i], "--") == 0)
            flags_ended = true;
        else if (is_flag ? !set_flag(&p, count, arguments, &i) : !set_positional(&p, arguments[i]))
            return NULL;
    }
    return finish(&p);
}

static bool set_json_scalar(const parser *p, const option *row, json_object *value) {
    json_type type = json_object_get_type(value);
    if (row->kind == OPTION_FLAG) {
        *(bool *)(p->values + row->offset) = json_object_get_boolean(value);
        return type == json_type_boolean || refuse(p, row, "takes true or false");
    }
    bool is_number = type == json_type_int || type == json_type_double;
    if (type != json_type_string && !(is_number && row->kind == OPTION_NUMBER))
        return refuse(p, row, row->kind == OPTION_NUMBER ? "takes a number" : "takes a text");
    return set_value(p, row, json_object_get_string(value));
}

static bool set_json(const parser *p, const option *row, json_object *value) {
    if (!value) return true;
    if (row->kind != OPTION_TEXTS || !json_object_is_type(value, json_type_array))
        return set_json_scalar(p, row, value);
    for (size_t i = 0; i < json_object_array_length(value); i++)
        if (!set_json_scalar(p, row, json_object_array_get_idx(value, i))) return false;
    return true;
}

void *options_from_json(const option_table *table, json_object *object, arena *memory,
                        sinew_error *error) {
    parser p = {.table = table, .dashes = "", .memory = memory, .error = error};
    if (!json_object_is_type(object, json_type_object)) {
        sinew_fail(error, SINEW_INVALID_PARAMS, "an object of options is due");
        return NULL;
    }
    if (!begin(&p)) return NULL;
    json_object_object_foreach(object, key, value) {
        const option *row = find_row(&p, key, strlen(key));
        if (!row || !set_json(&p, row, value)) return NULL;
    }
    return finish(&p);
}

static void print_row(const option *row) {
    enum { HELP_COLUMN = 30 };
    int width = printf("  ");
    if (row->letter) width += printf("-%c, ", row->letter);
    if (!row->positional) width += printf("--%s ", row->name);
    if (row->kind != OPTION_FLAG) width += printf("%s ", row->value ? row->value : row->choices);
    if (width > HELP_COLUMN) putchar('\n');
    printf("%*s%s%s\n", width > HELP_COLUMN ? HELP_COLUMN : HELP_COLUMN - width, "", row->help,
           row->kind == OPTION_TEXTS ? " (repeats)" : "");
}

void options_print_help(const option_table *table, const char *command, const char *summary) {
    printf("Usage: sinew %s", command);
    for (const option *row = table->rows; row->name; row++) {
        if (row->positional)
            printf(row->required ? " %s" : " [%s]", row->value);
        else if (row->required && row->letter)
            printf(" -%c %s", row->letter, row->value);
        else if (row->required)
            printf(" --%s %s", row->name, row->value);
    }
    printf(" [OPTION]...\n\n%s\n\n", summary);
    for (const option *row = table->rows; row->name; row++) print_row(row);
}
