// The triangles of the leaves that a job has lately searched, as vectors. Neighbouring bars search
// the same leaves, and gathering a leaf costs several times as much as testing it.
#ifndef SINEW_KERNEL_LEAF_CACHE_H
#define SINEW_KERNEL_LEAF_CACHE_H

#include "solver/base/minmax.h"
#include "solver/kernel/scratch.h"

enum { LEAF_VECTORS = LEAF_SIZE / WIDTH };

// The fewest are for a world's meshes, of which a rig knows nothing.
enum { FEWEST_CACHED_LEAVES = 16, MOST_CACHED_LEAVES = 128 };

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
    leaf_triangles *leaves; // LEAF_VECTORS for each slot
    uint32_t slots;
    leaf_key keys[MOST_CACHED_LEAVES];
} leaf_cache;

static uint32_t leaf_slots(const job_extent *extent) {
    return MIN(MAX(extent->mesh_leaves, FEWEST_CACHED_LEAVES), MOST_CACHED_LEAVES);
}

static size_t leaf_cache_bytes(const job_extent *extent) {
    return padded(sizeof(leaf_cache)) +
           padded(sizeof(leaf_triangles) * LEAF_VECTORS * leaf_slots(extent));
}

static leaf_cache *open_leaf_cache(bump *memory) {
    leaf_cache *cache = BUMP(memory, leaf_cache, 1);
    cache->slots = leaf_slots(memory->extent);
    cache->leaves = BUMP(memory, leaf_triangles, (size_t)cache->slots * LEAF_VECTORS);
    memset(cache->keys, 0, cache->slots * sizeof *cache->keys);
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
    // Fibonacci hashing, which spreads neighbouring leaves evenly.
    uint32_t hash = (first / LEAF_SIZE + (it->source << 16)) * 2654435761U;
    size_t slot = (size_t)((uint64_t)hash * cache->slots >> 32);
    leaf_triangles *kept = cache->leaves + slot * LEAF_VECTORS;
    leaf_key *key = &cache->keys[slot];
    if (key->first != first || key->vertices != it->mesh->vertices ||
        key->swept_from != it->mesh->swept_from) {
        *key = (leaf_key){it->mesh->vertices, it->mesh->swept_from, first};
        gather_leaf(it, first, kept);
    }
    return kept;
}

#endif
