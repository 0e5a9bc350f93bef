// Which thighs each column of a garment follows. Contact alone cannot lift the top of a skirt far
// enough, since it has no lever there.
#include "solver/setup/figure.h"

// The weight is that which would just clear the thigh at this swing, as when sitting down.
static const double full_swing = 75 * DEGREE;

// Gravity and the ties take some of it back, and few swings are straight towards a column.
static const double surplus = 1.4;

static const double hips_weight = 0.6;

// Less would not show, and costs as much.
static const double least_weight = 0.1;

static double thigh_radius(const figure *it, uint32_t leg) {
    double radius = 0;
    for (const body_capsule *each = it->capsules; each < it->capsules + it->capsule_count; each++)
        if (each->bone == it->thighs[leg])
            radius = fmax(radius, (each->shape.radii[0] + each->shape.radii[1]) / 2);
    return radius > 0 ? radius
                      : 0.18 * vec3_distance(origin_of(it, it->thighs[leg]),
                                             origin_of(it, it->knees[leg]));
}

// The turn about its anchor that lifts the column over the thigh, once that has swung towards it.
static double needed_turn(const figure *it, const strand *own, uint32_t leg) {
    enum { POINTS = 8, STEPS = 30 };
    vec3 hip = origin_of(it, it->thighs[leg]), bone = vec3_sub(origin_of(it, it->knees[leg]), hip);
    vec3 down = vec3_unit(bone);
    vec3 out = vec3_unit(vec3_across(vec3_sub(strand_point(own, 0.5), hip), down));
    vec3 hinge = vec3_cross(down, out);
    quat swing = quat_about(hinge, full_swing);
    vec3 along = quat_rotate(swing, down), above = quat_rotate(swing, out);
    double radius = thigh_radius(it, leg);
    for (int step = 0; step < STEPS; step++) {
        quat turn = quat_about(hinge, full_swing * step / STEPS);
        bool is_clear = true;
        for (int i = POINTS / 2; is_clear && i <= POINTS; i++) {
            // Past the knee the cloth may hang down again.
            double share =
                fmin(1, 1.2 * (vec3_length(bone) + vec3_dot(vec3_sub(hip, own->joints[0]), down)) /
                            own->length);
            vec3 reach = vec3_sub(strand_point(own, share * i / POINTS), own->joints[0]);
            vec3 point = vec3_sub(vec3_add(own->joints[0], quat_rotate(turn, reach)), hip);
            is_clear = vec3_dot(point, above) >= radius ||
                       vec3_dot(point, along) > vec3_length(bone) + radius;
        }
        if (is_clear) return full_swing * step / STEPS;
    }
    return full_swing;
}

// A column before one thigh follows that alone, and one between them both. The solver gives two
// together no more than one.
static double share_of_leg(const figure *it, const strand *own, uint32_t leg) {
    vec3 hip = origin_of(it, it->thighs[leg]), other = origin_of(it, it->thighs[1 - leg]);
    const capsule between = {.ends = {other, hip}};
    return fmin(2 * capsule_share(&between, strand_point(own, 0.5)), 1);
}

static bool choose_for(figure *it, strand *own) {
    sinew_follow_def *follow = NULL;
    if (!KEEP(it, follow, it->thigh_count)) return false;
    own->def.follow = follow;
    for (uint32_t leg = 0; leg < it->thigh_count; leg++) {
        double turn = surplus * factor_of(it, SINEW_FIT_FOLLOW) * needed_turn(it, own, leg);
        double weight = share_of_leg(it, own, leg) * fmin(turn / full_swing, 1);
        int32_t leader = it->thighs[leg];
        // A column that hangs from the thigh has all of its swing, also away from it and in between
        // the legs. The hips hold some of that back.
        if (is_below(it, own->start, leader)) {
            weight = own->is_converted ? 0 : hips_weight;
            leader = it->bones[leader].parent;
        }
        if (weight >= least_weight && leader != NONE)
            follow[own->def.follow_count++] =
                (sinew_follow_def){it->bones[leader].name, rounded(weight, 0.01)};
    }
    return true;
}

bool sinew_setup_choose_follow(figure *it) {
    if (it->thigh_count != 2) return true;
    FOR_STRANDS(own, it) {
        bool is_ours = own->is_new || own->is_converted || own->is_newly_linked;
        if (is_ours && own->covers_legs && own->kind != KIND_CAPE && own->depth == 0 &&
            it->bones[own->start].region != REGION_SHIN && own->def.follow_count == 0 &&
            !choose_for(it, own))
            return false;
    }
    return true;
}
