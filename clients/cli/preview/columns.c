#include "preview/columns.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TRANSFORM_WIDTH = sizeof(sinew_transform) / sizeof(float) };

// For rotations and scales: under 0.02 degrees a bone.
#define RATIO_STEP (1.0 / 8192)
#define STEPS_PER_TYPICAL_MOVE 64

typedef struct {
    double low, high;
} value_range;

static value_range range_of(const float *values, size_t stride, uint32_t rows) {
    value_range range = {values[0], values[0]};
    for (uint32_t row = 1; row < rows; row++) {
        range.low = fmin(range.low, values[row * stride]);
        range.high = fmax(range.high, values[row * stride]);
    }
    return range;
}

static double magnitude(value_range range) { return fmax(-range.low, range.high); }

static void put_varint(FILE *stream, uint64_t number) {
    for (; number >= 0x80; number >>= 7) putc((int)(number & 0x7f) | 0x80, stream);
    putc((int)number, stream);
}

void columns_begin(column_packer *packer, uint32_t rows, uint32_t width) {
    *packer = (column_packer){.rows = rows, .width = width};
    packer->stream = open_memstream(&packer->bytes, &packer->size);
}

void columns_add(column_packer *packer, uint32_t column, const float *values, size_t stride,
                 double step) {
    if (!packer->stream || packer->rows == 0) return;
    value_range range = range_of(values, stride, packer->rows);
    // Steps finer than a float's own would only record rounding.
    step = fmax(step, magnitude(range) * FLT_EPSILON / 2);
    float head[2] = {values[0], range.high - range.low > step / 2 ? (float)step : 0};
    put_varint(packer->stream, column);
    fwrite(head, sizeof head, 1, packer->stream);

    int64_t previous = 0;
    for (uint32_t row = 1; head[1] > 0 && row < packer->rows; row++) {
        int64_t steps = llround(((double)values[row * stride] - head[0]) / head[1]);
        int64_t change = steps - previous;
        put_varint(packer->stream, (uint64_t)(change < 0 ? -2 * change - 1 : 2 * change));
        previous = steps;
    }
}

// A translation has no natural unit, so its step comes from how far it moves in a frame. The
// geometric mean keeps one leap from coarsening the rest.
static double translation_step(const float *values, size_t stride, uint32_t rows) {
    double log_sum = 0;
    uint32_t moves = 0;
    for (uint32_t row = 1; row < rows; row++) {
        double move = fabs((double)values[row * stride] - values[(row - 1) * stride]);
        if (move == 0) continue;
        log_sum += log(move);
        moves++;
    }
    return moves ? exp(log_sum / moves) / STEPS_PER_TYPICAL_MOVE : 0;
}

void columns_add_track(column_packer *packer, uint32_t slot, const sinew_transform *frames,
                       size_t stride, const sinew_transform *rest) {
    stride *= TRANSFORM_WIDTH;
    for (uint32_t channel = 0; channel < TRANSFORM_WIDTH && packer->rows > 0; channel++) {
        const float *values = (const float *)frames + channel;
        float at_rest = ((const float *)rest)[channel];
        value_range range = range_of(values, stride, packer->rows);
        if (range.low == at_rest && range.high == at_rest) continue;
        double step = channel < 3   ? translation_step(values, stride, packer->rows)
                      : channel < 7 ? RATIO_STEP
                                    : RATIO_STEP * magnitude(range);
        columns_add(packer, slot * TRANSFORM_WIDTH + channel, values, stride, step);
    }
}

json_object *columns_finish(column_packer *packer) {
    if (!packer->stream) return NULL;
    bool whole = !ferror(packer->stream);
    whole = fclose(packer->stream) == 0 && whole;
    json_object *text = whole ? json_new_base64("", packer->bytes, packer->size) : NULL;
    free(packer->bytes);
    if (!text) return NULL;
    json_object *table = json_object_new_object();
    json_set_integer(table, "rows", packer->rows);
    json_set_integer(table, "width", packer->width);
    json_set(table, "columns", text);
    return table;
}

json_object *columns_pack(const float *values, uint32_t rows, uint32_t width, double step) {
    column_packer packer;
    columns_begin(&packer, rows, width);
    for (uint32_t column = 0; column < width; column++)
        columns_add(&packer, column, values + column, width, step);
    return columns_finish(&packer);
}

json_object *json_new_base64(const char *prefix, const void *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t length = strlen(prefix) + (size + 2) / 3 * 4;
    char *text = length < INT_MAX ? malloc(length + 1) : NULL;
    if (!text) return NULL;
    char *next = stpcpy(text, prefix);
    for (size_t at = 0; at < size; at += 3) {
        uint8_t group[3] = {0};
        size_t count = size - at < 3 ? size - at : 3;
        memcpy(group, (const uint8_t *)bytes + at, count);
        uint32_t bits = (uint32_t)group[0] << 16 | (uint32_t)group[1] << 8 | group[2];
        for (size_t digit = 0; digit < 4; digit++)
            *next++ = (char)(digit <= count ? digits[bits >> (18 - 6 * digit) & 63] : '=');
    }
    json_object *string = json_object_new_string_len(text, (int)length);
    free(text);
    return string;
}
