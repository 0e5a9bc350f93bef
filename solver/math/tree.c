#include "solver/math/tree.h"

typedef struct {
    tree *built;
    uint32_t *order;
    const float4 *centers;
    uint64_t random;
} builder;

// Ties go by index, so that the tree is the same everywhere.
static bool comes_before(const builder *build, int axis, uint32_t a, uint32_t b) {
    float left = build->centers[a][axis], right = build->centers[b][axis];
    return left < right || (left == right && a < b);
}

static void swap(uint32_t *order, uint32_t a, uint32_t b) {
    uint32_t held = order[a];
    order[a] = order[b];
    order[b] = held;
}

// Quickselect: leaves the items below `middle` before the rest.
static void partition(builder *build, int axis, uint32_t low, uint32_t high, uint32_t middle) {
    uint32_t *order = build->order;
    while (high - low > 1) {
        build->random = build->random * UINT64_C(6364136223846793005) + 1;
        swap(order, low + (uint32_t)(build->random >> 33) % (high - low), high - 1);
        uint32_t split = low;
        for (uint32_t i = low; i + 1 < high; i++)
            if (comes_before(build, axis, order[i], order[high - 1])) swap(order, i, split++);
        swap(order, split, high - 1);
        if (split == middle) return;
        if (split < middle)
            low = split + 1;
        else
            high = split;
    }
}

static int longest_axis(const builder *build, uint32_t low, uint32_t high) {
    box bounds = empty_box();
    for (uint32_t i = low; i < high; i++)
        bounds = box_with(bounds, build->centers[build->order[i]]);
    float4 size = bounds.high - bounds.low;
    int axis = size[1] > size[0];
    return size[2] > size[axis] ? 2 : axis;
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves the items
static void build_node(builder *build, uint32_t low, uint32_t high) {
    tree_node *node = &build->built->nodes[build->built->node_count++];
    node->first = low;
    uint32_t leaves = (high - low + LEAF_SIZE - 1) / LEAF_SIZE;
    if (leaves > 1) {
        uint32_t middle = low + leaves / 2 * LEAF_SIZE;
        partition(build, longest_axis(build, low, high), low, high, middle);
        build_node(build, low, middle);
        build_node(build, middle, high);
    }
    node->end = build->built->node_count;
}

void sinew_tree_rebuild(tree *built, uint32_t *order, const float4 *centers, uint32_t count) {
    *built = (tree){.item_count = count, .nodes = built->nodes};
    for (uint32_t i = 0; i < count; i++) order[i] = i;
    if (count) build_node(&(builder){built, order, centers, 1}, 0, count);
}

bool sinew_tree_build(tree *built, uint32_t *order, const float4 *centers, uint32_t count,
                      sinew_arena *memory, sinew_error *error) {
    if (!TAKE(memory, built->nodes, tree_node_room(count), error)) return false;
    sinew_tree_rebuild(built, order, centers, count);
    return true;
}

void sinew_tree_refit(const tree *hierarchy, box *bounds) {
    for (uint32_t node = hierarchy->node_count; node-- > 0;)
        if (!is_leaf(hierarchy, node))
            bounds[node] = box_union(bounds[node + 1], bounds[hierarchy->nodes[node + 1].end]);
}
