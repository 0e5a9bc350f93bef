// Tells whether a file has changed: by its size and times if those are the same, else by its bytes.
#ifndef SINEW_CLI_BATCH_STAMP_H
#define SINEW_CLI_BATCH_STAMP_H

#include "clients/assets/file.h"

#include <json-c/json.h>

enum { DIGEST_TEXT_SIZE = 65, STATUS_TEXT_SIZE = 96 };

void digest_of_parts(const byte_span *parts, size_t count, char digest[DIGEST_TEXT_SIZE]);
void digest_of_text(const char *text, char digest[DIGEST_TEXT_SIZE]);

// A text that differs once the file is changed or replaced. Returns when that last happened, on
// file_clock; 0 if there is no such file.
int64_t stamp_status(const char *path, char text[STATUS_TEXT_SIZE]);

// Adds `status` and `sha256` to `stamp`. A file that has changed since the time `since` gets a
// stamp that nothing matches, because it is not known which content was read.
void stamp_input(json_object *stamp, const char *path, int64_t since);

// The same for a file that was written with the content of `digest`, which is all that the stamp
// will match. False if something else lies there by now.
bool stamp_output(json_object *stamp, const char *path, size_t size, const char *digest);

// If only the file's times differ, the stamp takes the new ones and `*renewed` is set.
bool stamp_holds(json_object *stamp, const char *path, bool *renewed);

#endif
