#include "protocol/writer.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "floats are copied to the wire as they are");

enum { FIRST_CAPACITY = 256, MAP16_TAG = 0xde };

void sinew_writer_release(sinew_writer *writer) {
    free(writer->data);
    *writer = (sinew_writer){0};
}

bool sinew_writer_reserve(sinew_writer *writer, size_t size) {
    if (writer->failed) return false;
    if (size <= writer->capacity - writer->size) return true;
    char *data = size < SIZE_MAX / 2 ? realloc(writer->data, writer->size + size) : NULL;
    if (!data) {
        writer->failed = true;
        return false;
    }
    writer->data = data;
    writer->capacity = writer->size + size;
    return true;
}

static char *extend(sinew_writer *writer, size_t size) {
    if (size > writer->capacity - writer->size) {
        size_t growth = writer->size > FIRST_CAPACITY ? writer->size : FIRST_CAPACITY;
        sinew_writer_reserve(writer, size > growth ? size + FIRST_CAPACITY : growth);
    }
    if (writer->failed) return NULL;
    writer->size += size;
    return writer->data + writer->size - size;
}

void sinew_pack_raw(sinew_writer *writer, const void *data, size_t size) {
    char *space = size > 0 ? extend(writer, size) : NULL;
    if (space) memcpy(space, data, size);
}

static int append(void *writer, const char *data, size_t size) {
    sinew_pack_raw(writer, data, size);
    return 0;
}

#define PACKER(writer) (&(msgpack_packer){.data = (writer), .callback = append})

void sinew_pack_map(sinew_writer *writer, uint32_t count) {
    msgpack_pack_map(PACKER(writer), count);
}

void sinew_pack_list(sinew_writer *writer, uint32_t count) {
    msgpack_pack_array(PACKER(writer), count);
}

void sinew_pack_nil(sinew_writer *writer) { msgpack_pack_nil(PACKER(writer)); }

void sinew_pack_bool(sinew_writer *writer, bool value) {
    if (value)
        msgpack_pack_true(PACKER(writer));
    else
        msgpack_pack_false(PACKER(writer));
}

void sinew_pack_integer(sinew_writer *writer, int64_t value) {
    msgpack_pack_int64(PACKER(writer), value);
}

void sinew_pack_wide_integer(sinew_writer *writer, int64_t value) {
    msgpack_pack_fix_int64(PACKER(writer), value);
}

void sinew_pack_float(sinew_writer *writer, float value) {
    msgpack_pack_float(PACKER(writer), value);
}

void sinew_pack_double(sinew_writer *writer, double value) {
    msgpack_pack_double(PACKER(writer), value);
}

void sinew_pack_string(sinew_writer *writer, sinew_bytes text) {
    msgpack_pack_str(PACKER(writer), text.size);
    sinew_pack_raw(writer, text.data, text.size);
}

void sinew_pack_text(sinew_writer *writer, const char *text) {
    sinew_pack_string(writer, (sinew_bytes){text, strlen(text)});
}

void sinew_pack_prose(sinew_writer *writer, const char *text) {
    sinew_pack_text(writer, text);
    size_t left = strlen(text);
    while (!writer->failed && left > 0) {
        char *packed = writer->data + writer->size - left;
        size_t size = sinew_character_size((sinew_bytes){packed, left});
        if (size == 0) packed[size++] = '?';
        left -= size;
    }
}

void sinew_pack_bin_header(sinew_writer *writer, size_t size) {
    if (size > UINT32_MAX) writer->failed = true;
    msgpack_pack_bin(PACKER(writer), size);
}

char *sinew_pack_bin_space(sinew_writer *writer, size_t size) {
    sinew_pack_bin_header(writer, size);
    return extend(writer, size);
}

void sinew_pack_bin(sinew_writer *writer, const void *data, size_t size) {
    sinew_pack_bin_header(writer, size);
    sinew_pack_raw(writer, data, size);
}

void sinew_pack_value(sinew_writer *writer, const sinew_value *value) {
    if (value)
        msgpack_pack_object(PACKER(writer), *value);
    else
        sinew_pack_nil(writer);
}

void sinew_pack_floats(sinew_writer *writer, const float *values, uint32_t count) {
    sinew_pack_list(writer, count);
    for (uint32_t i = 0; i < count; i++) sinew_pack_float(writer, values[i]);
}

void sinew_pack_doubles(sinew_writer *writer, const double *values, uint32_t count) {
    sinew_pack_list(writer, count);
    for (uint32_t i = 0; i < count; i++) sinew_pack_double(writer, values[i]);
}

void sinew_pack_indices(sinew_writer *writer, const uint32_t *values, uint32_t count) {
    sinew_pack_list(writer, count);
    for (uint32_t i = 0; i < count; i++) sinew_pack_integer(writer, values[i]);
}

void sinew_put_bool(sinew_writer *writer, const char *key, bool value) {
    sinew_pack_text(writer, key);
    sinew_pack_bool(writer, value);
}

void sinew_put_integer(sinew_writer *writer, const char *key, int64_t value) {
    sinew_pack_text(writer, key);
    sinew_pack_integer(writer, value);
}

void sinew_put_double(sinew_writer *writer, const char *key, double value) {
    sinew_pack_text(writer, key);
    sinew_pack_double(writer, value);
}

void sinew_put_text(sinew_writer *writer, const char *key, const char *text) {
    sinew_pack_text(writer, key);
    sinew_pack_text(writer, text);
}

void sinew_put_floats(sinew_writer *writer, const char *key, const float *values, uint32_t count) {
    sinew_pack_text(writer, key);
    sinew_pack_floats(writer, values, count);
}

void sinew_put_bin(sinew_writer *writer, const char *key, const void *data, size_t size) {
    sinew_pack_text(writer, key);
    sinew_pack_bin(writer, data, size);
}

void sinew_put_map(sinew_writer *writer, const char *key, uint32_t count) {
    sinew_pack_text(writer, key);
    sinew_pack_map(writer, count);
}

void sinew_put_list(sinew_writer *writer, const char *key, uint32_t count) {
    sinew_pack_text(writer, key);
    sinew_pack_list(writer, count);
}

size_t sinew_open_map(sinew_writer *writer) {
    static const unsigned char header[] = {MAP16_TAG, 0, 0};
    size_t opened = writer->size;
    sinew_pack_raw(writer, header, sizeof header);
    return opened;
}

void sinew_close_map(sinew_writer *writer, size_t opened, uint32_t count) {
    if (count > UINT16_MAX) writer->failed = true;
    if (writer->failed) return;
    writer->data[opened + 1] = (char)(count >> 8);
    writer->data[opened + 2] = (char)count;
}
