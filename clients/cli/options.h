// One table describes a command's options. The command line and a JSON object both fill the
// command's struct from it, and the help is printed from it.
#ifndef SINEW_CLI_OPTIONS_H
#define SINEW_CLI_OPTIONS_H

#include "clients/assets/arena.h"

#include <json.h>

// With the type of the field that each fills.
typedef enum {
    OPTION_FLAG,   // bool
    OPTION_NUMBER, // double; may be written as a fraction, 30000/1001
    OPTION_TEXT,   // const char *
    OPTION_TEXTS,  // text_list; repeats
} option_kind;

typedef struct {
    const char *name; // the long flag without its dashes, and the JSON key
    option_kind kind;
    size_t offset;
    const char *value; // the value's name in the help
    const char *help;
    char letter;     // of the short flag, if any
    bool positional; // given without a flag
    bool required;
    bool is_path;
    bool whole;          // a number without a fraction
    double min, max;     // of a number
    const char *choices; // "a|b": all that a text may be
} option;

typedef struct {
    const option *rows;   // ends with {0}
    size_t size;          // of the struct
    const void *defaults; // such a struct; NULL: all zero
} option_table;

// Each returns the table's struct, in `memory`, or NULL. Texts point into the source.
void *options_from_arguments(const option_table *table, int count, char **arguments, arena *memory,
                             sinew_error *error);

// Keys are long flags, with `_` allowed for `-`. An option that repeats takes a list or one text,
// and null stands for the default. Rows with `is_path` are the caller's to resolve.
void *options_from_json(const option_table *table, json_object *object, arena *memory,
                        sinew_error *error);

void options_print_help(const option_table *table, const char *command, const char *summary);

#endif
