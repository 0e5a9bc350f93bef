// The triangles of the leaves that a job has lately searched, as vectors. Neighbouring bars search
// the same leaves, and gathering a leaf costs several times as much as testing it.
#ifndef SINEW_KERNEL_LEAF_CACHE_H
#define SINEW_KERNEL_LEAF_CACHE_H

#include "solver/base/minmax.h"
#include "solver/kernel/scratch.h"

enum { CACHED_LEAVES = 128, LEAF_VECTORS = LEAF_SIZE / WIDTH };

// In the mesh's space.
typedef struct {
    vec3 now[3], before[3]; // before: only if the mesh deforms
    wmask present;
} leaf_triangles;

typedef struct {
    const float4 *vertices, *swept_from;
    uint32_t first; // of its triangles
} leaf_key;

typedef struct {
    leaf_triangles leaves[CACHED_LEAVES][LEAF_VECTORS];
    leaf_key keys[CACHED_LEAVES];
} leaf_cache;

static leaf_cache *open_leaf_cache(bump *memory) {
    leaf_cache *cache = BUMP(memory, leaf_cache, 1);
    memset(cache->keys, 0, sizeof cache->keys);
    return cache;
}

static void gather_leaf(const obstacle *it, uint32_t first, leaf_triangles *made) {
    const mesh_view *view = it->mesh;
    uint32_t end = it->geometry->tree.item_count;
    for (const leaf_triangles *last = made + LEAF_VECTORS; made < last; made++, first += WIDTH) {
        uint32_t corners[3][WIDTH];
        made->present = first_lanes(first < end ? MIN(end - first, WIDTH) : 0);
        if (first >= end) continue;
        for (unsigned lane = 0; lane < WIDTH; lane++)
            for (int i = 0; i < 3; i++)
                corners[i][lane] = it->geometry->triangles[MIN(first + lane, end - 1)].corner[i];
        for (int i = 0; i < 3; i++) {
            quad at = gather_records(view->vertices, corners[i]);
            made->now[i] = at.v;
            // A fourth float above zero marks a vertex on a simulated bone.
            made->present &= at_most(at.w, 0.0f);
            if (view->swept_from != view->vertices)
                made->before[i] = gather_records(view->swept_from, corners[i]).v;
        }
    }
}

// The leaf whose triangles start at `first`.
INLINE const leaf_triangles *cached_leaf(leaf_cache *cache, const obstacle *it, uint32_t first) {
    uint32_t slot = (first / LEAF_SIZE * 2654435761U >> 16) % CACHED_LEAVES;
    leaf_key *key = &cache->keys[slot];
    if (key->first != first || key->vertices != it->mesh->vertices ||
        key->swept_from != it->mesh->swept_from) {
        *key = (leaf_key){it->mesh->vertices, it->mesh->swept_from, first};
        gather_leaf(it, first, cache->leaves[slot]);
    }
    return cache->leaves[slot];
}

#endif
