#include "setup/ring.h"

#include <stdlib.h>

// A gap this many times the next widest is an opening. One column missing from an even ring of
// six or more makes a gap of at least 1.73.
static const double opening_ratio = 1.5;

// A vertex belongs to each column that holds this much of it.
static const double shared_weight = 0.25;

typedef struct {
    ring_column *columns;
    int count;
    const bone_tree *tree;
    vec3 down; // the way the cloth hangs
} ring;

static vec3 anchor(const ring *r, int i) {
    return r->tree->bones[r->columns[i].run.start].position;
}
static vec3 hem(const ring *r, int i) { return tree_far_end(r->tree, r->columns[i].run.last); }

// Seen from above. Anchors alone will not do: some rigs start every column at one point.
static vec3 place(const ring *r, int i) {
    return vec3_across(vec3_lerp(anchor(r, i), hem(r, i), 0.5), r->down);
}

static double gap_after(const ring *r, int i) {
    return vec3_distance(place(r, i), place(r, (i + 1) % r->count));
}

static int widest_gap(const ring *r, int except) {
    int widest = except == 0 ? 1 : 0;
    for (int i = 0; i < r->count; i++)
        if (i != except && gap_after(r, i) > gap_after(r, widest)) widest = i;
    return widest;
}

static int compare_keys(const void *a, const void *b) {
    const ring_column *first = a, *second = b;
    if (first->key != second->key) return first->key < second->key ? -1 : 1;
    return first->chain - second->chain;
}

// Returns the length of the way through all columns, without its widest gap.
static double sort_by_key(ring *r) {
    qsort(r->columns, (size_t)r->count, sizeof *r->columns, compare_keys);
    double length = -gap_after(r, widest_gap(r, -1));
    for (int i = 0; i < r->count; i++) length += gap_after(r, i);
    return length;
}

static double sort_round(ring *r, vec3 center, vec3 outward) {
    vec3 sideways = vec3_cross(outward, r->down);
    for (int i = 0; i < r->count; i++) {
        vec3 offset = vec3_sub(place(r, i), center);
        r->columns[i].key = atan2(vec3_dot(offset, sideways), vec3_dot(offset, outward));
    }
    return sort_by_key(r);
}

static double sort_along(ring *r, vec3 direction) {
    for (int i = 0; i < r->count; i++) r->columns[i].key = vec3_dot(place(r, i), direction);
    return sort_by_key(r);
}

// A skirt goes round its centre and a flat cape runs past it: the shorter way is the right one.
static void sort_columns(ring *r) {
    vec3 center = {0}, outward = {0};
    for (int i = 0; i < r->count; i++)
        center = vec3_move(center, place(r, i), 1 / (double)r->count);
    for (int i = 0; i < r->count; i++) {
        vec3 offset = vec3_sub(place(r, i), center);
        if (vec3_length(offset) > vec3_length(outward)) outward = offset;
    }
    outward = vec3_unit(outward);
    double round = sort_round(r, center, outward);
    if (round < sort_along(r, outward)) sort_round(r, center, outward);
}

static void join_by_spacing(ring *r) {
    int widest = widest_gap(r, -1);
    bool closed =
        r->count > 2 && gap_after(r, widest) < opening_ratio * gap_after(r, widest_gap(r, widest));
    for (int i = 0; i < r->count; i++) r->columns[i].joined = closed || i != widest;
}

// Marks each column that shares the triangle with the next.
static void mark_triangle(const ring *r, const sinew_mesh_def *skin, const uint32_t *corners,
                          const int *column_of, bool *sewn) {
    enum { MOST = 3 * 4 }; // no more bones can hold a quarter of a vertex each
    uint32_t stride = skin->joints_count / (skin->vertices_count / 3);
    int found[MOST], count = 0;
    for (uint32_t i = 0; i < 3 * stride && count < MOST; i++) {
        uint32_t slot = corners[i / stride] * stride + i % stride;
        if (skin->weights[slot] >= shared_weight && column_of[skin->joints[slot]] >= 0)
            found[count++] = column_of[skin->joints[slot]];
    }
    for (int a = 0; a < count; a++)
        for (int b = 0; b < count; b++) sewn[found[a]] |= found[b] == (found[a] + 1) % r->count;
}

// The mesh knows what spacing cannot: a coat whose edges meet, or a slit. Only the lower half of
// each column counts, since most coats are closed at the top. A mesh that joins fewer than half of
// the neighbours is made of strips, and tells nothing.
static bool join_by_skin(ring *r, const sinew_mesh_def *skin) {
    int *column_of = malloc((size_t)r->tree->count * sizeof *column_of);
    bool *sewn = calloc((size_t)r->count, sizeof *sewn);
    bool allocated = column_of && sewn;
    for (int bone = 0; allocated && bone < r->tree->count; bone++) column_of[bone] = -1;
    for (int i = 0; allocated && i < r->count; i++) {
        int bone = r->columns[i].run.start;
        for (int depth = 0; bone != NO_BONE; bone = tree_next_in_chain(r->tree, bone), depth++)
            if (depth >= r->columns[i].run.count / 2) column_of[bone] = i;
    }
    for (uint32_t i = 0; allocated && i < skin->triangles_count; i += 3)
        mark_triangle(r, skin, skin->triangles + i, column_of, sewn);
    int seams = 0;
    for (int i = 0; allocated && i < r->count; i++) seams += sewn[i];
    for (int i = 0; 2 * seams >= r->count && i < r->count; i++) r->columns[i].joined = sewn[i];
    free(column_of);
    free(sewn);
    return allocated;
}

// Starts after an opening, or else at the column that the document lists first.
static void choose_start(ring *r) {
    int start = 0;
    for (int i = 0; i < r->count; i++)
        if (r->columns[i].chain < r->columns[start].chain) start = i;
    for (int i = 0; i < r->count; i++)
        if (!r->columns[i].joined) start = (i + 1) % r->count;
    for (int i = 0; i < r->count; i++)
        r->columns[i].key = (double)((i + r->count - start) % r->count);
    sort_by_key(r);
}

bool ring_arrange(ring_column *columns, int count, const bone_tree *tree,
                  const sinew_mesh_def *skin) {
    ring r = {.columns = columns, .count = count, .tree = tree};
    for (int i = 0; i < count; i++)
        r.down = vec3_add(r.down, vec3_unit(vec3_sub(hem(&r, i), anchor(&r, i))));
    // The columns of a tutu point every way but down.
    r.down = vec3_length(r.down) > 0.1 * count ? vec3_unit(r.down) : (vec3){0, -1, 0};
    sort_columns(&r);
    join_by_spacing(&r);
    if (count > 2 && skin->joints_count > 0 && !join_by_skin(&r, skin)) return false;
    choose_start(&r);
    return true;
}
