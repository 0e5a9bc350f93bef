// Packs values into a growing buffer. Start from {0}, pack, and check `failed` once at the end.
#ifndef SINEW_PROTOCOL_WRITER_H
#define SINEW_PROTOCOL_WRITER_H

#include "protocol/value.h"

typedef struct {
    char *data; // from malloc
    size_t size, capacity;
    bool failed; // memory ran out, and what was packed since is lost
} sinew_writer;

// Frees the buffer and leaves the writer as new.
void sinew_writer_release(sinew_writer *writer);

// Makes room for `size` more bytes, and no more than that, so that packing them cannot fail.
bool sinew_writer_reserve(sinew_writer *writer, size_t size);

// A map is followed by `count` keys and values in turn, a list by `count` values.
void sinew_pack_map(sinew_writer *writer, uint32_t count);
void sinew_pack_list(sinew_writer *writer, uint32_t count);

void sinew_pack_nil(sinew_writer *writer);
void sinew_pack_bool(sinew_writer *writer, bool value);
void sinew_pack_integer(sinew_writer *writer, int64_t value);
void sinew_pack_wide_integer(sinew_writer *writer, int64_t value); // always 9 bytes
void sinew_pack_float(sinew_writer *writer, float value);
void sinew_pack_double(sinew_writer *writer, double value);
void sinew_pack_text(sinew_writer *writer, const char *text);
void sinew_pack_string(sinew_writer *writer, sinew_bytes text);
void sinew_pack_bin(sinew_writer *writer, const void *data, size_t size);
void sinew_pack_value(sinew_writer *writer, const sinew_value *value);

// Text that may quote a name cut by bytes. What is not UTF-8 becomes "?", or a strict client would
// choke on it.
void sinew_pack_prose(sinew_writer *writer, const char *text);

// As lists.
void sinew_pack_floats(sinew_writer *writer, const float *values, uint32_t count);
void sinew_pack_doubles(sinew_writer *writer, const double *values, uint32_t count);
void sinew_pack_indices(sinew_writer *writer, const uint32_t *values, uint32_t count);

// A bin whose bytes the caller fills in, before the buffer next grows. NULL on failure.
char *sinew_pack_bin_space(sinew_writer *writer, size_t size);

// The header alone, for a caller that sends the bytes from elsewhere.
void sinew_pack_bin_header(sinew_writer *writer, size_t size);

// Bytes that are MessagePack already.
void sinew_pack_raw(sinew_writer *writer, const void *data, size_t size);

// A key of a map with its value.
void sinew_put_bool(sinew_writer *writer, const char *key, bool value);
void sinew_put_integer(sinew_writer *writer, const char *key, int64_t value);
void sinew_put_double(sinew_writer *writer, const char *key, double value);
void sinew_put_text(sinew_writer *writer, const char *key, const char *text);
void sinew_put_floats(sinew_writer *writer, const char *key, const float *values, uint32_t count);
void sinew_put_bin(sinew_writer *writer, const char *key, const void *data, size_t size);
void sinew_put_map(sinew_writer *writer, const char *key, uint32_t count);
void sinew_put_list(sinew_writer *writer, const char *key, uint32_t count);

// A map of up to 65,535 keys that are counted while they are packed: open it, pack, and close it
// with what opening returned.
size_t sinew_open_map(sinew_writer *writer);
void sinew_close_map(sinew_writer *writer, size_t opened, uint32_t count);

#endif
