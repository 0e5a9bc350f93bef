#include "clients/assets/bvh/words.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 63, LONGEST_QUOTE = 24, DOS_END_OF_FILE = 0x1A };

// The size of the blank at the reader's place, or 0. A no-break space counts.
static size_t blank_size(const word_reader *reader, const char *at) {
    if (isspace((unsigned char)*at) || *at == '\0' || *at == DOS_END_OF_FILE) return 1;
    return span_starts_with((byte_span){at, (size_t)(reader->end - at)}, "\xC2\xA0") ? 2 : 0;
}

static bool ends_line(char byte) { return byte == '\n' || byte == '\r'; }

bool words_at_end(word_reader *reader) {
    for (size_t size; reader->at < reader->end && (size = blank_size(reader, reader->at));) {
        bool before_feed = reader->at + 1 < reader->end && reader->at[1] == '\n';
        reader->line += *reader->at == '\n' || (*reader->at == '\r' && !before_feed);
        reader->at += size;
    }
    return reader->at == reader->end;
}

static size_t word_size(word_reader *reader) {
    words_at_end(reader);
    const char *at = reader->at;
    while (at < reader->end && !blank_size(reader, at) && *at != '{' && *at != '}') at++;
    return (size_t)(at - reader->at);
}

bool words_refuse(word_reader *reader, const char *due) {
    if (words_at_end(reader))
        return sinew_fail(reader->error, SINEW_INVALID_PARAMS,
                          "line %u: the file is cut short where %s is due", reader->line, due);
    size_t size = word_size(reader);
    int shown = size == 0 ? 1 : size < LONGEST_QUOTE ? (int)size : LONGEST_QUOTE;
    return sinew_fail(reader->error, SINEW_INVALID_PARAMS, "line %u: %s is due, not %.*s",
                      reader->line, due, shown, reader->at);
}

bool words_accept(word_reader *reader, const char *keyword) {
    words_at_end(reader);
    size_t size = strlen(keyword);
    if (size > (size_t)(reader->end - reader->at)) return false;
    for (size_t i = 0; i < size; i++)
        if (tolower((unsigned char)reader->at[i]) != tolower((unsigned char)keyword[i]))
            return false;
    reader->at += size;
    return true;
}

bool words_expect(word_reader *reader, const char *keyword) {
    return words_accept(reader, keyword) || words_refuse(reader, keyword);
}

bool words_number(word_reader *reader, double *number) {
    char text[LONGEST_NUMBER + 1], *end;
    size_t size = word_size(reader);
    if (size == 0 || size > LONGEST_NUMBER) return words_refuse(reader, "a number");
    for (size_t i = 0; i < size; i++) text[i] = (char)(reader->at[i] == ',' ? '.' : reader->at[i]);
    text[size] = '\0';
    *number = strtod(text, &end);
    if (*end || !isfinite((float)*number)) return words_refuse(reader, "a number");
    reader->at += size;
    return true;
}

byte_span words_name(word_reader *reader) {
    while (reader->at < reader->end && !ends_line(*reader->at) && blank_size(reader, reader->at))
        reader->at += blank_size(reader, reader->at);
    const char *start = reader->at, *last = start;
    while (reader->at < reader->end && !ends_line(*reader->at) && *reader->at != '{') {
        size_t blank = blank_size(reader, reader->at);
        reader->at += blank ? blank : 1;
        if (!blank) last = reader->at;
    }
    return (byte_span){start, (size_t)(last - start)};
}
