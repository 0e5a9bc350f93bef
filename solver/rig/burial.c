// Decides which colliders each strand meets, and lets off the part that is buried at rest.
#include "solver/rig/compiler.h"
#include "solver/step/obstacle.h"
#include "solver/step/shape.h"

enum { SAMPLES_PER_SEGMENT = 8 };

// A collider in the rest pose.
typedef struct {
    const collider *def;
    affine frame;
    shape convex; // relative to the frame's origin
} resting;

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

static bool ray_crosses_oddly(const collider *def, vec3 from, vec3 ray) {
    const mesh *geometry = def->mesh;
    box query = box_with(box_with(empty_box(), as_float4(from)), as_float4(add(from, ray)));
    bool odd = false;
    shape triangle;
    FOR_LEAVES(leaf, &geometry->tree, geometry->bounds, query)
    for (uint32_t i = geometry->tree.nodes[leaf].first; i < leaf_end(&geometry->tree, leaf); i++)
        odd ^= rest_triangle(def, i, &triangle) && crossing_of_triangle(&triangle, from, ray) >= 0;
    return odd;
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

// Exact up to `reach`. Negative inside.
static float clearance(const resting *it, point at, float reach) {
    vec3 offset = offset_from(at, it->frame.origin);
    const mesh *geometry = it->def->mesh;
    if (!geometry) return nearest_on_shape(&it->convex, offset).distance;
    vec3 local = unapply(it->frame.linear, offset);
    if (is_enclosed(it->def, local)) return -reach;
    float size = size_of(it->frame.linear), least = reach / size;
    box query = box_grown((box){as_float4(local), as_float4(local)}, as_float4(all3(least)));
    shape triangle;
    FOR_LEAVES(leaf, &geometry->tree, geometry->bounds, query)
    for (uint32_t i = geometry->tree.nodes[leaf].first; i < leaf_end(&geometry->tree, leaf); i++)
        if (rest_triangle(it->def, i, &triangle))
            least = lesser(least, nearest_on_triangle(&triangle, local).distance);
    return least * size;
}

// Contact begins where the volume comes clear. It begins sooner if the centre line has been outside
// for two radii: a chain that merely lies along a collider is not buried in it.
static float buried_length(const compiler *build, uint32_t index, const resting *it) {
    const strand *owner = &build->rig->strands[index];
    point last = rest_point(build, (tie_end){index, 0, 0});
    float outside = 0;
    for (uint32_t sample = 0; sample <= owner->count * SAMPLES_PER_SEGMENT; sample++) {
        uint32_t row = sample ? (sample - 1) / SAMPLES_PER_SEGMENT : 0;
        float along = (float)(sample - row * SAMPLES_PER_SEGMENT) / SAMPLES_PER_SEGMENT;
        const segment_tuning *tuned = &owner->tuning[row];
        float radius = (tuned->radius + tuned->margin) * owner->unit;
        point at = rest_point(build, (tie_end){index, row, along});
        float clear = clearance(it, at, 1.1f * radius + 1e-3f * owner->unit);
        if (clear > -1e-3f * owner->unit) outside += norm(offset_from(at, last));
        if (clear >= radius || outside > 2 * radius) return (float)row + along;
        last = at;
    }
    return FAR;
}

// A floor or a room that stands in the world, with all of a strand on its wrong side at rest, is
// meant for where the rig will be.
static bool awaits_rig(const compiler *build, uint32_t index) {
    const collider *def = &build->rig->colliders[index];
    return build->collider_bones[index] == NONE && (def->shape == SINEW_SHAPE_PLANE || def->inside);
}

static resting rest_collider(const compiler *build, uint32_t index) {
    resting it = {.def = &build->rig->colliders[index],
                  .frame = rest_frame(build, build->collider_bones[index])};
    if (it.def->mesh) {
        it.frame.origin = place(it.frame, it.def->mesh->center);
        return it;
    }
    collider_frame placed = sinew_frame_collider(it.def, &it.frame, &it.frame,
                                                 size_of(it.frame.linear), it.frame.origin);
    it.convex = (shape){
        load3(placed.a), load3(placed.b), load3(placed.side), load3(placed.half_extents),
        placed.radius,   placed.radius_b, placed.kind,        KIND_BIT((unsigned)placed.kind)};
    return it;
}

static bool answers_to(const sinew_collider_def *def, const char *name) {
    for (uint32_t i = 0; i < def->groups.count; i++)
        if (strcmp(def->groups.names[i], name) == 0) return true;
    return def->name && strcmp(def->name, name) == 0;
}

static bool refuse_name(compiler *build, uint32_t chain, const char *name) {
    sinew_spelling spelling = {.wanted = name};
    for (uint32_t i = 0; i < build->physics->collider_count; i++) {
        const sinew_collider_def *def = &build->physics->colliders[i];
        if (def->name) sinew_spelling_offer(&spelling, def->name);
        for (uint32_t j = 0; j < def->groups.count; j++)
            sinew_spelling_offer(&spelling, def->groups.names[j]);
    }
    return sinew_fail_unknown(build->error, sinew_path(build, "chains", chain, ".colliders"),
                              "collider or group", &spelling);
}

// Sets 0 for the colliders that the chain meets, and FAR for the rest.
static bool select_colliders(compiler *build, uint32_t chain, float *from) {
    const sinew_chain_def *def = &build->physics->chains[chain];
    uint32_t count = build->rig->collider_count;
    for (uint32_t i = 0; i < count; i++) from[i] = def->colliders.names ? FAR : 0;
    for (uint32_t n = 0; n < def->colliders.count; n++) {
        bool known = false;
        for (uint32_t i = 0; i < count; i++) {
            if (!answers_to(&build->physics->colliders[i], def->colliders.names[n])) continue;
            known = true;
            from[i] = 0;
        }
        if (!known) return refuse_name(build, chain, def->colliders.names[n]);
    }
    for (uint32_t i = 0; i < count; i++) {
        int32_t bone = build->collider_bones[i];
        if (!def->collide ||
            (bone != NONE && in_subtree(build, (uint32_t)bone, build->chains[chain].start)))
            from[i] = FAR;
    }
    return true;
}

bool sinew_choose_contacts(compiler *build) {
    sinew_rig *rig = build->rig;
    size_t count = rig->collider_count;
    float *table = NULL;
    // Kernels read it four at a time.
    if (!KEEP(build, table, rig->strand_count * count + 3)) return false;
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        rig->strands[i].contact_from = table + i * count;
        if (!select_colliders(build, rig->strands[i].chain, table + i * count)) return false;
    }
    for (uint32_t c = 0; c < count; c++) {
        resting it = rest_collider(build, c);
        bool has_size = !is_flat(it.frame.linear, size_of(it.frame.linear));
        for (uint32_t i = 0; i < rig->strand_count; i++) {
            float *from = &table[i * count + c];
            // The VRM algorithm lets nothing off.
            if (*from == 0 && has_size && !rig->strands[i].vrm) {
                float buried = buried_length(build, i, &it);
                if (buried < FAR || !awaits_rig(build, c)) *from = buried;
            }
            if (*from < FAR) rig->strands[i].needs |= NEEDS_CONTACT;
        }
    }
    return true;
}
