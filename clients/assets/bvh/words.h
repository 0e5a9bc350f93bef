// The words of a BVH file, in any case, spacing and line ending.
#ifndef SINEW_ASSETS_BVH_WORDS_H
#define SINEW_ASSETS_BVH_WORDS_H

#include "clients/assets/file.h"

typedef struct {
    const char *at, *end;
    uint32_t line; // from 1
    sinew_error *error;
} word_reader;

bool words_at_end(word_reader *reader);
// Takes `keyword` if it comes next.
bool words_accept(word_reader *reader, const char *keyword);
bool words_expect(word_reader *reader, const char *keyword);
// With a decimal point or a decimal comma.
bool words_number(word_reader *reader, double *number);
// Up to the end of the line or to a brace, since names may hold spaces.
byte_span words_name(word_reader *reader);

// Fails with the line, what is due, and what stands there.
bool words_refuse(word_reader *reader, const char *due);

#endif
