// A bounding volume hierarchy whose shape is fixed at rest, and whose boxes are refitted.
#ifndef SINEW_TREE_H
#define SINEW_TREE_H

#include "solver/base/arena.h"
#include "solver/math/float4.h"

typedef struct {
    float4 low, high;
} box;

enum { LEAF_SIZE = 16 };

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

// The same in nodes that the caller has taken, as many as tree_node_room says.
void sinew_tree_rebuild(tree *built, uint32_t *order, const float4 *centers, uint32_t count);

static inline size_t tree_node_room(uint32_t items) { return ((size_t)items / LEAF_SIZE + 1) * 2; }

// Fits the inner nodes' boxes round the leaves'.
void sinew_tree_refit(const tree *hierarchy, box *bounds);

static inline box empty_box(void) {
    return (box){{1e30f, 1e30f, 1e30f, 0}, {-1e30f, -1e30f, -1e30f, 0}};
}

static inline box box_union(box a, box b) {
    return (box){min_float4(b.low, a.low), max_float4(b.high, a.high)};
}

static inline box box_with(box a, float4 at) { return box_union(a, (box){at, at}); }
static inline box box_grown(box a, float4 by) { return (box){a.low - by, a.high + by}; }

// Round a box that an affine frame moves: three padded columns, then the origin.
static inline box box_in_frame(box a, const float *frame) {
    box moved = {load_float4(frame + 12), load_float4(frame + 12)};
    for (size_t axis = 0; axis < 3; axis++) {
        float4 low = load_float4(frame + 4 * axis) * a.low[axis];
        float4 high = load_float4(frame + 4 * axis) * a.high[axis];
        moved = (box){moved.low + min_float4(low, high), moved.high + max_float4(low, high)};
    }
    return moved;
}

static inline bool boxes_meet(box a, box b) {
    return all_of_three((a.low <= b.high) & (b.low <= a.high));
}

static inline bool box_holds(box outer, box inner) {
    return all_of_three((outer.low <= inner.low) & (inner.high <= outer.high));
}

static inline bool is_leaf(const tree *hierarchy, uint32_t node) {
    return hierarchy->nodes[node].end == node + 1;
}

static inline uint32_t leaf_end(const tree *hierarchy, uint32_t leaf) {
    uint32_t end = hierarchy->nodes[leaf].first + LEAF_SIZE;
    return end < hierarchy->item_count ? end : hierarchy->item_count;
}

// The first leaf from `node` on that meets `query`, or node_count.
static inline uint32_t next_leaf(const tree *hierarchy, const box *bounds, uint32_t node,
                                 box query) {
    while (node < hierarchy->node_count) {
        if (!boxes_meet(bounds[node], query))
            node = hierarchy->nodes[node].end;
        else if (is_leaf(hierarchy, node))
            break;
        else
            node++;
    }
    return node;
}

#define FOR_LEAVES(leaf, hierarchy, bounds, query)                                                 \
    for (uint32_t leaf = next_leaf(hierarchy, bounds, 0, query); (leaf) < (hierarchy)->node_count; \
         (leaf) = next_leaf(hierarchy, bounds, (leaf) + 1, query))

#endif
