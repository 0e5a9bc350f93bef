// Finds the closed surfaces of a mesh. They have an inside, which a bone may leave but not enter.
#include "solver/math/sets.h"
#include "solver/rig/mesh.h"

#include <stdlib.h>

typedef struct {
    float4 at;
    uint32_t vertex;
} placed_vertex;

typedef struct {
    uint32_t low, high;
    int32_t direction;
} edge;

typedef struct {
    double volume;
    bool open;
} surface;

static int compare_places(const void *a, const void *b) {
    float4 left = ((const placed_vertex *)a)->at, right = ((const placed_vertex *)b)->at;
    for (int axis = 0; axis < 3; axis++)
        if (left[axis] != right[axis]) return left[axis] < right[axis] ? -1 : 1;
    return 0;
}

static int compare_edges(const void *a, const void *b) {
    const edge *left = a, *right = b;
    if (left->low != right->low) return left->low < right->low ? -1 : 1;
    return (left->high > right->high) - (left->high < right->high);
}

// Exporters split vertices along seams; those at one place get one number.
static bool weld(const mesh *geometry, uint32_t *welded, sinew_arena *temporary,
                 sinew_error *error) {
    placed_vertex *sorted = NULL;
    if (!TAKE(temporary, sorted, geometry->vertex_count, error)) return false;
    for (uint32_t i = 0; i < geometry->vertex_count; i++)
        sorted[i] = (placed_vertex){geometry->vertices[i], i};
    qsort(sorted, geometry->vertex_count, sizeof *sorted, compare_places);
    for (uint32_t i = 0, place = 0; i < geometry->vertex_count; i++) {
        if (compare_places(&sorted[i], &sorted[place])) place = i;
        welded[sorted[i].vertex] = place;
    }
    return true;
}

static double six_volumes(const mesh *geometry, const mesh_triangle *triangle) {
    float4 a = geometry->vertices[triangle->corner[0]], b = geometry->vertices[triangle->corner[1]];
    float4 c = geometry->vertices[triangle->corner[2]];
    return a[0] * ((double)b[1] * c[2] - (double)b[2] * c[1]) +
           a[1] * ((double)b[2] * c[0] - (double)b[0] * c[2]) +
           a[2] * ((double)b[0] * c[1] - (double)b[1] * c[0]);
}

// A surface is closed if each of its edges is walked once in each direction.
static void find_open(edge *edges, size_t count, uint32_t *sets, surface *surfaces) {
    qsort(edges, count, sizeof *edges, compare_edges);
    for (size_t first = 0, end = 0; first < count; first = end) {
        int32_t balance = 0;
        for (; end < count && !compare_edges(&edges[first], &edges[end]); end++)
            balance += edges[end].direction;
        if (balance) surfaces[set_leader(sets, edges[first].low)].open = true;
    }
}

bool sinew_mesh_find_solids(mesh *geometry, sinew_arena *temporary, sinew_error *error) {
    size_t count = geometry->tree.item_count;
    uint32_t *welded = NULL, *sets = NULL;
    edge *edges = NULL;
    surface *surfaces = NULL;
    if (!TAKE(temporary, welded, geometry->vertex_count, error) ||
        !TAKE(temporary, sets, geometry->vertex_count, error) ||
        !TAKE(temporary, surfaces, geometry->vertex_count, error) ||
        !TAKE(temporary, edges, 3 * count, error) || !weld(geometry, welded, temporary, error))
        return false;
    for (uint32_t i = 0; i < geometry->vertex_count; i++) sets[i] = i;
    for (size_t i = 0; i < 3 * count; i++) {
        const uint32_t *corner = geometry->triangles[i / 3].corner;
        uint32_t from = welded[corner[i % 3]], to = welded[corner[(i + 1) % 3]];
        edges[i] = from < to ? (edge){from, to, 1} : (edge){to, from, -(from != to)};
        join_sets(sets, from, to);
    }
    find_open(edges, 3 * count, sets, surfaces);
    mesh_triangle *triangles = geometry->triangles;
    for (size_t i = 0; i < count; i++)
        surfaces[set_leader(sets, welded[triangles[i].corner[0]])].volume +=
            six_volumes(geometry, &triangles[i]);
    for (size_t i = 0; i < count; i++) {
        uint32_t *corner = triangles[i].corner, second = corner[1];
        triangles[i].surface = set_leader(sets, welded[corner[0]]);
        const surface *own = &surfaces[triangles[i].surface];
        triangles[i].solid = !own->open;
        if (own->open || own->volume >= 0) continue;
        corner[1] = corner[2];
        corner[2] = second;
    }
    return true;
}
