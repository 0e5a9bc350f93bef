#include "solver/rig/clearance.h"

#include "solver/rig/obstacle.h"

// False for a triangle that is left out.
static bool rest_triangle(const collider *def, uint32_t index, shape *triangle) {
    const uint32_t *corner = def->mesh->triangles[index].corner;
    for (int i = 0; def->joints && i < 3; i++)
        if (follows_any(def->mesh, corner[i], def->simulated_joints)) return false;
    triangle->a = as_vec3(def->mesh->vertices[corner[0]]);
    triangle->b = as_vec3(def->mesh->vertices[corner[1]]);
    triangle->side = as_vec3(def->mesh->vertices[corner[2]]);
    return true;
}

// Whether it crosses some connected part of the mesh an odd number of times. Counted over the
// whole, two shells would cancel. Each part flips its own pattern of bits.
static bool ray_crosses_oddly(const collider *def, vec3 from, vec3 ray) {
    const mesh *geometry = def->mesh;
    box query = box_with(box_with(empty_box(), as_float4(from)), as_float4(add(from, ray)));
    uint64_t odd = 0;
    shape triangle;
    FOR_LEAVES (leaf, &geometry->tree, geometry->bounds, query)
        for (uint32_t i = geometry->tree.nodes[leaf].first; i < leaf_end(&geometry->tree, leaf);
             i++)
            if (rest_triangle(def, i, &triangle) && crossing_of_triangle(&triangle, from, ray) >= 0)
                odd ^= sinew_hash_words(HASH_START, &(uint32_t){geometry->triangles[i].surface}, 1);
    return odd != 0;
}

// A vote of six rays, since a body's mesh has holes. They lean a little, to miss its seams.
static bool is_enclosed(const collider *def, vec3 at) {
    box bounds = def->mesh->bounds[0];
    if (!box_holds(bounds, (box){as_float4(at), as_float4(at)})) return false;
    const vec3 ways[3] = {{1, 0.0137f, 0.0071f}, {0.0093f, 1, 0.0119f}, {0.0151f, 0.0059f, 1}};
    float span = 1.1f * norm(as_vec3(bounds.high - bounds.low));
    int votes = 0;
    for (int i = 0; i < 6; i++)
        votes += ray_crosses_oddly(def, at, times(ways[i / 2], i % 2 ? span : -span));
    return votes >= 4;
}

float sinew_clearance(const resting *it, point at, float reach) {
    vec3 offset = offset_from(at, it->frame.origin);
    const mesh *geometry = it->def->mesh;
    if (!geometry) return nearest_on_shape(&it->convex, offset).distance;
    vec3 local = unapply(it->frame.linear, offset);
    if (is_enclosed(it->def, local)) return -reach;
    float size = size_of(it->frame.linear), least = reach / size;
    box query = box_grown((box){as_float4(local), as_float4(local)}, as_float4(all3(least)));
    shape triangle;
    FOR_LEAVES (leaf, &geometry->tree, geometry->bounds, query)
        for (uint32_t i = geometry->tree.nodes[leaf].first; i < leaf_end(&geometry->tree, leaf);
             i++)
            if (rest_triangle(it->def, i, &triangle))
                least = lesser(least, nearest_on_triangle(&triangle, local).distance);
    return least * size;
}

resting sinew_rest_collider(const compiler *build, uint32_t index) {
    resting it = {.def = &build->rig->colliders[index],
                  .frame = rest_frame(build, build->collider_bones[index])};
    it.has_size = !is_flat(it.frame.linear, size_of(it.frame.linear));
    if (it.def->mesh) {
        it.frame.origin = place(it.frame, it.def->mesh->center);
        return it;
    }
    obstacle placed = {0};
    bone_path still = still_path(it.frame, it.frame.origin);
    sinew_shape_obstacle(&placed, it.def, &still);
    it.convex = (shape){
        load3(placed.a), load3(placed.b), load3(placed.side), load3(placed.half_extents),
        placed.radius,   placed.radius_b, placed.kind,        KIND_BIT((unsigned)placed.kind)};
    return it;
}
