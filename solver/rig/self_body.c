// Lists the segments and cloth quads that meet other strands, in a tree that is built at rest.
#include "solver/rig/compiler.h"

static bool can_meet(const strand *member) {
    return member->collides != 0 && !member->vrm && member->switched == STRAND_ON;
}

// A layer means nothing unless there is another.
static int32_t layer_of(const compiler *build, const strand *member) {
    return build->is_layered && can_meet(member) ? build->physics->chains[member->chain].layer : 0;
}

bool sinew_meets_strands(const compiler *build, const strand *member) {
    return can_meet(member) && (build->physics->self_collision || layer_of(build, member) > 0);
}

static self_body segment_body(const compiler *build, uint32_t index, uint32_t row, point base) {
    const strand *member = &build->rig->strands[index];
    const segment_tuning *tuned = &member->tuning[row];
    self_body made = {.radius = (tuned->radius + tuned->margin) * member->unit,
                      .is_ball = member->volume == SINEW_VOLUME_SPHERE && tuned->probes == 0,
                      .strand = index,
                      .row = row,
                      .tie = NONE,
                      .layer = layer_of(build, member),
                      .meets_all = build->physics->self_collision};
    store3(made.start, offset_from(rest_point(build, (tie_end){index, row, made.is_ball}), base));
    store3(made.end, offset_from(rest_point(build, (tie_end){index, row, 1}), base));
    return made;
}

// It stands at its middle, with both ends.
static self_body quad_body(const compiler *build, uint32_t index, point base) {
    const tie *rung = &build->rig->ties[index];
    self_body made = segment_body(build, rung->b.strand, rung->b.row, base);
    vec3 corners[4];
    rest_quad(build, rung, corners);
    vec3 middle = times(add(add(corners[0], corners[1]), add(corners[2], corners[3])), 0.25f);
    for (int i = 0; i < 4; i++)
        made.corners[i] = as_float4(add(load3(made.end), corners[i / 2 + i % 2 * 2]));
    store3(made.end, add(load3(made.end), middle));
    store3(made.start, load3(made.end));
    made.tie = (int32_t)index;
    made.meets_all = false;
    return made;
}

// Gives the count; fills `bodies` if there are any.
static uint32_t walk_bodies(const compiler *build, self_body *bodies) {
    const sinew_rig *rig = build->rig;
    point base = bodies ? rest_point(build, joint_on(0, 0)) : WORLD.origin;
    uint32_t count = 0;
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        if (!sinew_meets_strands(build, &rig->strands[i])) continue;
        for (uint32_t row = 0; row < rig->strands[i].count; row++, count++)
            if (bodies) bodies[count] = segment_body(build, i, row, base);
    }
    for (uint32_t i = 0; i < rig->tie_count; i++) {
        const tie *own = &rig->ties[i];
        if (!own->is_rung || !own->collides || layer_of(build, &rig->strands[own->b.strand]) <= 0 ||
            !sinew_meets_strands(build, &rig->strands[own->a.strand]))
            continue;
        if (bodies) bodies[count] = quad_body(build, i, base);
        count++;
    }
    return count;
}

bool sinew_list_self_bodies(compiler *build) {
    sinew_rig *rig = build->rig;
    uint32_t count = walk_bodies(build, NULL), *order = NULL;
    self_body *bodies = NULL;
    float4 *centers = NULL;
    if (count == 0) return true;
    if (!BORROW(build, bodies, count) || !BORROW(build, centers, count) ||
        !BORROW(build, order, count) || !KEEP(build, rig->self_bodies, count))
        return false;
    walk_bodies(build, bodies);
    for (uint32_t i = 0; i < count; i++)
        centers[i] = (load_float4(bodies[i].start) + load_float4(bodies[i].end)) * 0.5f;
    if (!sinew_tree_build(&rig->self_tree, order, centers, count, &rig->memory, build->error))
        return false;
    for (uint32_t i = 0; i < count; i++) rig->self_bodies[i] = bodies[order[i]];
    rig->self_count = rig->extent.self_bodies = count;
    return true;
}
