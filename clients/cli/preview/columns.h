// Packs a table of numbers for the page, which reads it in page/columns.js. A column is its index
// as a varint, its first value and its step as floats, and for each further row the change in whole
// steps as a zigzag varint. With a step of 0 it is constant. Motion takes a byte or two a value.
#ifndef SINEW_CLI_PREVIEW_COLUMNS_H
#define SINEW_CLI_PREVIEW_COLUMNS_H

#include "clients/assets/json_tree.h"
#include "sinew/definition.h"

#include <stdio.h>

typedef struct {
    uint32_t rows, width;
    FILE *stream;
    char *bytes;
    size_t size;
} column_packer;

// `packer` must stay where it is until columns_finish.
void columns_begin(column_packer *packer, uint32_t rows, uint32_t width);

// Keeps the values to within half a `step`. They lie `stride` floats apart.
void columns_add(column_packer *packer, uint32_t column, const float *values, size_t stride,
                 double step);

// The ten columns of one transform, at `slot`, less those that stay at `rest`.
void columns_add_track(column_packer *packer, uint32_t slot, const sinew_transform *frames,
                       size_t stride, const sinew_transform *rest);

// NULL if memory ran out.
json_object *columns_finish(column_packer *packer);

// A whole table, with one step for all columns. A table of one row is exact.
json_object *columns_pack(const float *values, uint32_t rows, uint32_t width, double step);

// `prefix`, then the bytes in base64. NULL if memory ran out.
json_object *json_new_base64(const char *prefix, const void *bytes, size_t size);

#endif
