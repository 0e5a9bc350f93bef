// Whole files in, and whole files out.
#ifndef SINEW_ASSETS_FILE_H
#define SINEW_ASSETS_FILE_H

#include "solver/base/arena.h"

typedef struct {
    const void *data;
    size_t size;
} byte_span;

bool span_starts_with(byte_span span, const char *text);
bool span_equals(byte_span span, const char *text);
byte_span span_without_bom(byte_span text);

// Nanoseconds on the clock that file times use.
int64_t file_clock(void);

bool file_exists(const char *path);
// Fails unless a file could be made at `path`, with any folders that it lacks. It writes nothing.
bool file_check_writable(const char *path, sinew_error *error);

// A zero follows the bytes. A missing file is bad input; other failures are SINEW_IO.
bool file_read(const char *path, size_t limit, sinew_arena *memory, byte_span *content,
               sinew_error *error);

// Files that appear together or not at all. Start from {0}, and always end with file_set_close.
typedef struct {
    struct staged_file *files;
    text_list paths; // resolved, and each once
    // If set, it is shown the content of each file that is added.
    void (*observe)(void *context, const char *path, const byte_span *parts, size_t part_count);
    void *context;
    sinew_arena memory;
} file_set;

// Writes `parts` back to back into a temporary file beside `path`, and makes missing folders.
bool file_set_add(file_set *set, const char *path, const byte_span *parts, size_t part_count,
                  sinew_error *error);
// Writes a file beside `path` that lasts until the whole set is committed. Returns its path.
const char *file_set_add_scratch(file_set *set, const char *path, const byte_span *parts,
                                 size_t part_count, sinew_error *error);
// Renames the files into place, in the order of adding.
bool file_set_commit(file_set *set, sinew_error *error);
// Removes what was not committed.
void file_set_close(file_set *set);

// A set of one file: `path` is replaced whole or left as it was.
bool file_write(const char *path, const void *data, size_t size, sinew_error *error);

// Whether two paths name one file, which need not exist yet.
bool path_same_file(const char *a, const char *b);
const char *path_file_name(const char *path);
// With its dot; the empty end of `path` if it has none.
const char *path_extension(const char *path);
// In any case; `extension` is in lower case, with its dot.
bool path_has_extension(const char *path, const char *extension);
bool path_is_absolute(const char *path);
char *path_with_extension(const char *path, const char *extension, sinew_arena *memory,
                          sinew_error *error);
// Absolute, without links and dots, as far as the path exists. NULL on failure.
char *path_resolve(const char *path, sinew_arena *memory, sinew_error *error);
// The folder that holds `path`, resolved.
char *path_folder(const char *path, sinew_arena *memory, sinew_error *error);

#endif
