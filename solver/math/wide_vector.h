// The primitives of wide.h at widths of 4 and more. A vector is made of parts, four lanes each.
// An instruction set supplies lane_bits, wide_pick, wide_min, wide_max, root, transpose, join_parts
// and split_parts. Minimum and maximum are compare and select, for NaN and signed zero too.
#ifndef SINEW_MATH_WIDE_VECTOR_H
#define SINEW_MATH_WIDE_VECTOR_H

enum { PARTS = WIDTH / 4 };

typedef int32_t wint __attribute__((vector_size(4 * WIDTH)));

#if WIDTH == 16 && defined(__AVX512F__)
#include "solver/math/wide_avx512.h"
#else
INLINE wmask wide_less_than(wfloat a, wfloat b) { return a < b; }
INLINE wmask wide_at_most(wfloat a, wfloat b) { return a <= b; }
INLINE wmask wide_equal(wfloat a, wfloat b) { return a == b; }

// `value` in the lanes of `mask`, and zero elsewhere, whatever was there.
INLINE wfloat only(wmask mask, wfloat value) { return (wfloat)(mask & (wmask)value); }

// Undoes lane_bits.
INLINE wmask lanes_of(unsigned bits) {
    static const int32_t powers[16] = {1,   2,   4,    8,    16,   32,   64,    128,
                                       256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    wmask each;
    memcpy(&each, powers, sizeof each);
    return (each & (int32_t)bits) == each;
}

#if WIDTH == 4 && defined(__aarch64__)
#include "solver/math/wide_neon.h"
#elif WIDTH == 4 && defined(__wasm_simd128__)
#include "solver/math/wide_wasm.h"
#elif (WIDTH == 4 && defined(__SSE2__)) || (WIDTH == 8 && defined(__AVX2__))
#include "solver/math/wide_x86.h"
#else
#include "solver/math/wide_generic.h"
#endif
#endif

INLINE wfloat absolute(wfloat value) { return (wfloat)((wint)value & 0x7fffffff); }

// None may be NaN.
INLINE float least_lane(wfloat value) {
    float4 parts[PARTS];
    split_parts(parts, value);
    for (int part = 1; part < PARTS; part++) parts[0] = min_float4(parts[0], parts[part]);
    return min_float(min_float(parts[0][0], parts[0][1]), min_float(parts[0][2], parts[0][3]));
}

INLINE float4 load_part(const void *at, size_t offset) {
    float4 part;
    memcpy(&part, (const char *)at + offset, sizeof part);
    return part;
}

INLINE wfloat gather_row(const void *const at[WIDTH], int row, size_t offset) {
    float4 parts[PARTS];
#pragma GCC unroll 4
    for (int part = 0; part < PARTS; part++) parts[part] = load_part(at[4 * part + row], offset);
    return join_parts(parts);
}

// Reads four floats for each lane, `offset` bytes past its address, at any alignment.
INLINE quad gather(const void *const at[WIDTH], size_t offset) {
    return transpose(gather_row(at, 0, offset), gather_row(at, 1, offset),
                     gather_row(at, 2, offset), gather_row(at, 3, offset));
}

INLINE void scatter_row(void *const at[WIDTH], int row, size_t offset, wfloat value) {
    float4 parts[PARTS];
    split_parts(parts, value);
#pragma GCC unroll 4
    for (int part = 0; part < PARTS; part++)
        memcpy((char *)at[4 * part + row] + offset, &parts[part], sizeof *parts);
}

INLINE void scatter(void *const at[WIDTH], size_t offset, quad value) {
    quad rows = transpose(value.v.x, value.v.y, value.v.z, value.w);
    scatter_row(at, 0, offset, rows.v.x);
    scatter_row(at, 1, offset, rows.v.y);
    scatter_row(at, 2, offset, rows.v.z);
    scatter_row(at, 3, offset, rows.w);
}

// Where store_records puts a lane. In this order no float has to cross from one part to another.
INLINE unsigned record_of(unsigned lane) { return (lane & 3U) * PARTS + (lane >> 2); }

// Turns a vector of four fields into WIDTH records side by side, for scalar code.
INLINE void store_records(float4 *at, quad value) {
    quad rows = transpose(value.v.x, value.v.y, value.v.z, value.w);
    memcpy(at, &rows.v.x, sizeof(wfloat));
    memcpy(at + PARTS, &rows.v.y, sizeof(wfloat));
    memcpy(at + 2 * PARTS, &rows.v.z, sizeof(wfloat));
    memcpy(at + 3 * PARTS, &rows.w, sizeof(wfloat));
}

INLINE wfloat load_record_row(const float4 *at, int row) {
    wfloat value;
    memcpy(&value, at + row * PARTS, sizeof value);
    return value;
}

INLINE quad load_records(const float4 *at) {
    return transpose(load_record_row(at, 0), load_record_row(at, 1), load_record_row(at, 2),
                     load_record_row(at, 3));
}

INLINE wfloat gather_record_row(const float4 *records, const uint32_t index[WIDTH], int row) {
    float4 parts[PARTS];
#pragma GCC unroll 4
    for (int part = 0; part < PARTS; part++) parts[part] = records[index[4 * part + row]];
    return join_parts(parts);
}

INLINE quad gather_records(const float4 *records, const uint32_t index[WIDTH]) {
    return transpose(gather_record_row(records, index, 0), gather_record_row(records, index, 1),
                     gather_record_row(records, index, 2), gather_record_row(records, index, 3));
}

#endif
