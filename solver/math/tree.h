// A bounding volume hierarchy whose shape is fixed at rest, and whose boxes are refitted.
#ifndef SINEW_TREE_H
#define SINEW_TREE_H

#include "solver/base/arena.h"

#include <stdint.h>

// x, y, z and a spare, handled at once whatever the width of the kernels.
typedef float float4 __attribute__((vector_size(16), aligned(4)));
typedef int32_t int4 __attribute__((vector_size(16), aligned(4)));

typedef struct {
    float4 low, high;
} box;

enum { LEAF_SIZE = 4 };

// Nodes lie depth first: the first child comes next, and the second where the first one ends.
typedef struct {
    uint32_t end;   // the node after this one's subtree
    uint32_t first; // a leaf holds up to LEAF_SIZE items from here
} tree_node;

typedef struct {
    uint32_t node_count, item_count;
    tree_node *nodes;
} tree;

// Fills `order` with the items' indices as the leaves hold them.
bool sinew_tree_build(tree *built, uint32_t *order, const float4 *centers, uint32_t count,
                      sinew_arena *memory, sinew_error *error);

// Fits the inner nodes' boxes round the leaves'.
void sinew_tree_refit(const tree *shape, box *bounds);

static inline float4 pick_float4(int4 mask, float4 a, float4 b) {
    return (float4)((mask & (int4)a) | (~mask & (int4)b));
}

static inline box empty_box(void) {
    return (box){{1e30f, 1e30f, 1e30f, 0}, {-1e30f, -1e30f, -1e30f, 0}};
}

static inline box box_union(box a, box b) {
    return (box){pick_float4(b.low < a.low, b.low, a.low),
                 pick_float4(b.high > a.high, b.high, a.high)};
}

static inline box box_with(box a, float4 at) { return box_union(a, (box){at, at}); }
static inline box box_grown(box a, float4 by) { return (box){a.low - by, a.high + by}; }
static inline bool all_of_three(int4 mask) { return mask[0] & mask[1] & mask[2]; }

static inline bool boxes_meet(box a, box b) {
    return all_of_three((a.low <= b.high) & (b.low <= a.high));
}

static inline bool box_holds(box outer, box inner) {
    return all_of_three((outer.low <= inner.low) & (inner.high <= outer.high));
}

static inline bool is_leaf(const tree *shape, uint32_t node) {
    return shape->nodes[node].end == node + 1;
}

static inline uint32_t leaf_end(const tree *shape, uint32_t leaf) {
    uint32_t end = shape->nodes[leaf].first + LEAF_SIZE;
    return end < shape->item_count ? end : shape->item_count;
}

// The first leaf from `node` on that meets `query`, or node_count.
static inline uint32_t next_leaf(const tree *shape, const box *bounds, uint32_t node, box query) {
    while (node < shape->node_count) {
        if (!boxes_meet(bounds[node], query))
            node = shape->nodes[node].end;
        else if (is_leaf(shape, node))
            break;
        else
            node++;
    }
    return node;
}

#define FOR_LEAVES(leaf, shape, bounds, query)                                             \
    for (uint32_t leaf = next_leaf(shape, bounds, 0, query); (leaf) < (shape)->node_count; \
         (leaf) = next_leaf(shape, bounds, (leaf) + 1, query))

#endif
