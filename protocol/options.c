#include "protocol/options.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool options_begin(option_parser *p) {
    size_t rows = 0;
    while (p->table->rows[rows].name) rows++;
    p->values = sinew_arena_take(p->memory, 1, p->table->size, p->error);
    p->given = sinew_arena_take(p->memory, rows, sizeof *p->given, p->error);
    if (!p->values || !p->given) return false;
    if (p->table->defaults) memcpy(p->values, p->table->defaults, p->table->size);
    return true;
}

void *options_finish(const option_parser *p) {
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

const option *options_find_row(const option_parser *p, const char *name, size_t length) {
    char wanted[64];
    snprintf(wanted, sizeof wanted, "%.*s", (int)length, name);
    for (char *at = wanted; *at; at++)
        if (*at == '_') *at = '-';
    for (const option *row = p->table->rows; row->name; row++)
        if (strcmp(row->name, wanted) == 0) return row;
    sinew_spelling spelling = {.wanted = wanted};
    for (const option *row = p->table->rows; row->name; row++)
        sinew_spelling_offer(&spelling, row->name);
    sinew_fail(p->error, SINEW_INVALID_PARAMS, "unknown option %s%.*s", p->dashes, (int)length,
               name);
    if (spelling.best)
        sinew_fail(p->error, SINEW_INVALID_PARAMS, "%s; did you mean %s%s?", p->error->message,
                   p->dashes, spelling.best);
    return NULL;
}

bool options_refuse(const option_parser *p, const option *row, const char *reason) {
    return sinew_fail(p->error, SINEW_INVALID_PARAMS, "%s%s %s", p->dashes, row->name, reason);
}

// K, M and G, with or without B or iB, are powers of 1,024. 0 for any other suffix.
static double size_unit(const char *suffix) {
    static const char units[] = "KMG";
    if (!suffix[0]) return 1;
    const char *unit = strchr(units, toupper((unsigned char)suffix[0]));
    if (!unit || (suffix[1] && strcasecmp(suffix + 1, "B") && strcasecmp(suffix + 1, "iB")))
        return 0;
    return (double)(1 << 10 * (unit - units + 1));
}

static bool set_number(const option_parser *p, const option *row, const char *text) {
    bool is_size = row->kind == OPTION_SIZE, whole = row->whole || row->kind == OPTION_COUNT;
    char *end = NULL;
    double number = strtod(text, &end);
    if (end != text && *end == '/') number /= strtod(end + 1, &end);
    if (is_size) number *= size_unit(end);
    if (end == text || (*end && !is_size) || !(number >= row->min && number <= row->max) ||
        (whole && number != floor(number)))
        return sinew_fail(p->error, SINEW_INVALID_PARAMS,
                          "%s%s takes %s from %.12g to %.12g, not %s", p->dashes, row->name,
                          is_size ? "bytes (or K, M, G)"
                          : whole ? "a whole number"
                                  : "a number",
                          row->min, row->max, text);
    void *field = p->values + row->offset;
    if (row->kind == OPTION_NUMBER)
        *(double *)field = number;
    else
        *(size_t *)field = (size_t)number;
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

bool options_set_value(const option_parser *p, const option *row, const char *text) {
    bool *given = &p->given[row - p->table->rows];
    if (*given && row->kind != OPTION_TEXTS && !p->table->is_lenient)
        return options_refuse(p, row, "is given twice");
    *given = true;
    if (!text[0]) return options_refuse(p, row, "is empty");
    if (row->kind != OPTION_TEXT && row->kind != OPTION_TEXTS) return set_number(p, row, text);
    if (row->choices && !is_choice(row->choices, text))
        return sinew_fail(p->error, SINEW_INVALID_PARAMS, "%s%s takes %s, not %s", p->dashes,
                          row->name, row->choices, text);
    void *field = p->values + row->offset;
    if (row->kind == OPTION_TEXTS) return sinew_text_list_add(field, text, p->memory, p->error);
    *(const char **)field = text;
    return true;
}

static bool set_positional(const option_parser *p, const option *last_flag, const char *text) {
    for (const option *row = p->table->rows; row->name; row++)
        if (row->positional && (row->kind == OPTION_TEXTS || !p->given[row - p->table->rows]))
            return options_set_value(p, row, text);
    if (last_flag && last_flag->takes_several) return options_set_value(p, last_flag, text);
    return sinew_fail(p->error, SINEW_INVALID_PARAMS, "unexpected argument %s", text);
}

// `*value` is what is attached to the flag, as in --fps=30 and -oFILE, or NULL.
static const option *read_flag(const option_parser *p, const char *argument, const char **value) {
    if (argument[1] == '-') {
        size_t length = strcspn(argument + 2, "=");
        *value = argument[2 + length] ? argument + 3 + length : NULL;
        return options_find_row(p, argument + 2, length);
    }
    *value = argument[2] ? argument + 2 : NULL;
    for (const option *row = p->table->rows; row->name; row++)
        if (row->letter == argument[1]) return row;
    sinew_fail(p->error, SINEW_INVALID_PARAMS, "unknown option %s", argument);
    return NULL;
}

static bool set_flag(const option_parser *p, int count, char **arguments, int *at,
                     const option **flag) {
    const char *value = NULL;
    const option *row = *flag = read_flag(p, arguments[*at], &value);
    if (!row) return false;
    if (row->kind == OPTION_FLAG) {
        *(bool *)(p->values + row->offset) = true;
        return !value || options_refuse(p, row, "takes no value");
    }
    if (!value &&
        (*at + 1 == count || (!p->table->is_lenient && strncmp(arguments[*at + 1], "--", 2) == 0)))
        return options_refuse(p, row, "needs a value");
    return options_set_value(p, row, value ? value : arguments[++*at]);
}

void *options_from_arguments(const option_table *table, int count, char **arguments,
                             sinew_arena *memory, sinew_error *error) {
    option_parser p = {.table = table, .dashes = "--", .memory = memory, .error = error};
    if (!options_begin(&p)) return NULL;
    bool flags_ended = false;
    const option *last_flag = NULL;
    for (int i = 0; i < count; i++) {
        bool is_flag = !flags_ended && arguments[i][0] == '-' && arguments[i][1];
        if (is_flag && strcmp(arguments[i], "--") == 0)
            flags_ended = true;
        else if (is_flag ? !set_flag(&p, count, arguments, &i, &last_flag)
                         : !set_positional(&p, last_flag, arguments[i]))
            return NULL;
    }
    return options_finish(&p);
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

void options_print_rows(const option_table *table) {
    for (const option *row = table->rows; row->name; row++) print_row(row);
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
    options_print_rows(table);
}
