// Tells whether a file has changed: by its size and times if those are the same, else by its bytes.
#ifndef SINEW_CLI_BATCH_STAMP_H
#define SINEW_CLI_BATCH_STAMP_H

#include <json.h>
#include <stdbool.h>
#include <stdint.h>

enum { DIGEST_TEXT_SIZE = 65 };

void digest_of_text(const char *text, char digest[DIGEST_TEXT_SIZE]);

// Nanoseconds on the clock that file times use.
int64_t stamp_clock(void);

// Adds `status` and `sha256` to `stamp`. A file that has changed since the time `since` gets a
// stamp that nothing matches, because it is not known which content was read.
void stamp_take(json_object *stamp, const char *path, int64_t since);

// If only the file's times differ, the stamp takes the new ones and `*renewed` is set.
bool stamp_holds(json_object *stamp, const char *path, bool *renewed);

#endif
