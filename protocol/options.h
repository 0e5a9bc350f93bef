// One table describes a program's options. The command line fills the program's
// struct from it, and the help is printed from it.
#ifndef SINEW_PROTOCOL_OPTIONS_H
#define SINEW_PROTOCOL_OPTIONS_H

#include "solver/base/arena.h"

// With the type of the field that each fills.
typedef enum {
    OPTION_FLAG,   // bool
    OPTION_NUMBER, // double; may be written as a fraction, 30000/1001
    OPTION_COUNT,  // size_t
    OPTION_SIZE,   // size_t, in bytes; may end in K, M or G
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
    bool takes_several;  // of texts: also the words after its value that no positional takes
    bool whole;          // a number without a fraction
    double min, max;     // of a number
    const char *choices; // "a|b": all that a text may be
} option;

typedef struct {
    const option *rows;   // ends with {0}
    size_t size;          // of the struct
    const void *defaults; // such a struct; NULL: all zero
    // The last of a repeated flag holds, and a value may start with dashes.
    bool is_lenient;
} option_table;

// Returns the table's struct, in `memory`, or NULL. Texts point into the source.
void *options_from_arguments(const option_table *table, int count, char **arguments,
                             sinew_arena *memory, sinew_error *error);

void options_print_help(const option_table *table, const char *command, const char *summary);
void options_print_rows(const option_table *table);

// The steps of parsing, for a source of options other than the command line.

typedef struct {
    const option_table *table;
    const char *dashes; // before an option's name in a message
    char *values;
    bool *given; // by row
    sinew_arena *memory;
    sinew_error *error;
} option_parser;

bool options_begin(option_parser *p);
const option *options_find_row(const option_parser *p, const char *name, size_t length);
bool options_set_value(const option_parser *p, const option *row, const char *text);
bool options_refuse(const option_parser *p, const option *row, const char *reason);
// Checks that no required option is missing, and returns the struct.
void *options_finish(const option_parser *p);

#endif
