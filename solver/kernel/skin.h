// Linear blend skinning. A joint's frame is 16 floats, which the lanes share out.
#ifndef SINEW_KERNEL_SKIN_H
#define SINEW_KERNEL_SKIN_H

#include "solver/kernel/scratch.h"

enum { FRAME_VECTORS = 16 / WIDTH };

INLINE wfloat weighted_part(const float4 *palette, mesh_influence influence, size_t part) {
    return load_wide((const float *)(palette + 4 * (size_t)influence.joint) + part * WIDTH) *
           influence.weight;
}

INLINE void skin_with(const mesh *geometry, const float4 *palette, float4 *skinned, size_t each) {
    const mesh_influence *influences = geometry->influences;
    const float4 *rest = geometry->vertices;
    for (size_t i = 0, count = geometry->vertex_count; i < count; i++, influences += each) {
        wfloat blend[FRAME_VECTORS];
        float4 frame[4];
#pragma GCC unroll 4
        for (size_t part = 0; part < FRAME_VECTORS; part++) {
            blend[part] = weighted_part(palette, influences[0], part);
            for (size_t next = 1; next < each; next++)
                blend[part] += weighted_part(palette, influences[next], part);
        }
        memcpy(frame, blend, sizeof frame);
        skinned[i] = in_frame(frame, rest[i]);
    }
}

static void skin(const mesh *geometry, const float4 *palette, float4 *skinned) {
    // As nearly all files have it. With the count known, the loop over it is unrolled.
    if (geometry->influences_per_vertex == 4)
        skin_with(geometry, palette, skinned, 4);
    else
        skin_with(geometry, palette, skinned, geometry->influences_per_vertex);
}

#endif
