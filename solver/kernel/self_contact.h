// Contact between strands. Segments meet as capsules, or as balls where they are only a sphere at
// the joint. Between layers, a joint meets the other's cloth from one side only.
#ifndef SINEW_KERNEL_SELF_CONTACT_H
#define SINEW_KERNEL_SELF_CONTACT_H

#include "solver/kernel/self_pairs.h"

enum { LAYER_ROUNDS = 3 };

// A joint meets a quad this share of its size beyond its sides, so that none slips between two.
#define QUAD_OVERLAP 0.1f

static inline constraint *add_pair_constraint(workspace *work, bar *own, uint32_t other,
                                              float4 normal, float gap) {
    uint32_t key = key_of(other, FEATURE_PAIR);
    if (work->second_look && is_known(work, own, key, normal)) return NULL;
    return add_constraint(work, own, CONSTRAINT_PAIR, key, normal, gap,
                          work->second_look ? NULL : find_cached(own, key));
}

// The weights of the corners of the triangle that holds the foot. The one opposite it has none.
static float4 corner_weights(quad_foot foot) {
    float along = within_quad(foot.along), level = within_quad(foot.level),
          beyond = along + level - 1;
    return beyond < 0 ? (float4){-beyond, level, along, 0}
                      : (float4){0, 1 - along, 1 - level, beyond};
}

// How far a joint is kept from a quad: their thickness, unless they lie closer at rest.
static float layer_distance(const self_body *joint, const self_body *cloth, float outwards) {
    float4 corner[4], apart = splat_float4(0);
    for (int i = 0; i < 4; i++) corner[i] = cloth->corners[i] - load_float4(joint->end);
    quad_foot foot = foot_on_quad(corner, LAYER_ROUNDS);
    float4 weights = corner_weights(foot);
    for (int i = 0; i < 4; i++) apart -= corner[i] * weights[i];
    float thickness = joint->radius + cloth->radius;
    float height =
        outwards * dot_float4(apart, foot.normal) / sqrtf(square_float4(foot.normal) + TINY);
    return height < thickness && is_over_quad(foot, 1) ? height : thickness;
}

static void test_layers(const self_pairs *all, uint32_t joint_index, uint32_t cloth_index) {
    workspace *work = all->work;
    const body *point = &all->bodies[joint_index], *cloth = &all->bodies[cloth_index];
    const self_body *point_def = &all->rig->self_bodies[joint_index];
    const self_body *cloth_def = &all->rig->self_bodies[cloth_index];
    float4 corner[4], at = work->positions[point->joints[3]];
    for (int i = 0; i < 4; i++) corner[i] = xyz(work->positions[cloth->joints[i]] - at);
    quad_foot foot = foot_on_quad(corner, LAYER_ROUNDS);
    if (!is_over_quad(foot, QUAD_OVERLAP)) return;
    float4 shares = corner_weights(foot), apart = splat_float4(0), move = apart;
    int third = shares[3] > 0 ? 3 : 0;
    const uint32_t joints[4] = {point->joints[3], cloth->joints[1], cloth->joints[2],
                                cloth->joints[third]};
    float4 weights = {1, -shares[1], -shares[2], -shares[third]};
    for (int i = 0; i < 4; i++) {
        apart += xyz(work->positions[joints[i]]) * weights[i];
        move += xyz(work->moves[joints[i]]) * weights[i];
    }
    float outwards = (point_def->layer > cloth_def->layer ? 1.0f : -1.0f) *
                     all->rig->ties[cloth_def->tie].facing;
    float4 normal = foot.normal * (outwards / sqrtf(square_float4(foot.normal) + TINY));
    float scale = cloth->own ? cloth->own->unit / cloth->own->seats[0]->def->unit
                             : point->own->unit / point->own->seats[0]->def->unit;
    float height = dot_float4(normal, apart), closing = -dot_float4(normal, move);
    float room = point->slack + (closing > 0 ? closing : 0),
          diagonal = square_float4(corner[3] - corner[0]);
    if (!(height < point->radius + cloth->radius + room &&
          height > -scale * LAYER_DEPTH * all->rig->strands[cloth_def->strand].unit) ||
        square_float4(apart - normal * height) > QUAD_OVERLAP * QUAD_OVERLAP * diagonal)
        return;
    float gap = height - scale * layer_distance(point_def, cloth_def, outwards);
    if (!(gap < room)) return;
    constraint *it = point->own ? add_pair_constraint(work, point->own, cloth_index, normal, gap)
                                : add_pair_constraint(work, cloth->own, joint_index, normal, gap);
    if (!it) return;
    it->friction = 0.5f * (point->friction + cloth->friction);
    join_four(it, joints, weights);
}

// Two segments that lie side by side have no one nearest point. This takes the middle of the
// stretch, which moves smoothly.
INLINE closest_shares middle_between(vec3 offset, vec3 edge, vec3 other, wfloat radii) {
    wfloat lean = FLAT_SLOPE * radii * norm(edge);
    wfloat first = 0.5f * (closest_leaning(offset, edge, other, -lean, WIDE(0.0f)).first +
                           closest_leaning(offset, edge, other, lean, WIDE(0.0f)).first);
    return (closest_shares){first, share_along(add_times(offset, edge, first), other)};
}

static void test_self_lanes(const self_pairs *all, const body_pair *pairs, uint32_t count) {
    workspace *work = all->work;
    pair_lanes lanes;
    vec3 starts[2], edges[2], moves[2];
    list_pair_lanes(all, pairs, count, &lanes);
    quad a = GATHER(lanes.bodies[0], body, radius), b = GATHER(lanes.bodies[1], body, radius);
    for (int i = 0; i < 2; i++) {
        starts[i] = gather_records(work->positions, lanes.near[i]).v;
        edges[i] = sub(gather_records(work->positions, lanes.far[i]).v, starts[i]);
    }
    vec3 offset = sub(starts[0], starts[1]);
    wfloat radii = a.v.x + b.v.x;
    closest_shares shares = middle_between(offset, edges[0], edges[1], radii);
    vec3 apart = sub_times(add_times(offset, edges[0], shares.first), edges[1], shares.second);
    wfloat gap = norm(apart) - radii;
    wmask crossed = less(gap, -0.9999f * radii);
    if (any(crossed)) apart = pick3(crossed, perpendicular(edges[0]), apart);
    vec3 normal = unit(apart);
    for (int i = 0; i < 2; i++)
        moves[i] =
            lerp(gather_records(work->moves, lanes.near[i]).v,
                 gather_records(work->moves, lanes.far[i]).v, i ? shares.second : shares.first);
    wmask touches =
        less(gap + lesser(dot(normal, sub(moves[0], moves[1])), 0.0f), lesser(a.v.y, b.v.y));
    FOR_LANES (lane, (touches | lanes_of(lanes.quads)) & first_lanes(count)) {
        body_pair pair = pairs[lane];
        if (lanes.quads >> lane & 1) {
            bool first_is_cloth = all->rig->self_bodies[pair.a].tie != NONE;
            test_layers(all, first_is_cloth ? pair.b : pair.a, first_is_cloth ? pair.a : pair.b);
            continue;
        }
        bar *own = all->bodies[pair.a].own;
        constraint *it =
            add_pair_constraint(work, own ? own : all->bodies[pair.b].own, own ? pair.b : pair.a,
                                lane_float4(normal, lane), LANE(gap, lane));
        if (!it) continue;
        float first = LANE(shares.first, lane), second = LANE(shares.second, lane);
        it->friction = 0.5f * (LANE(a.w, lane) + LANE(b.w, lane));
        join_four(it,
                  (uint32_t[]){lanes.near[0][lane], lanes.far[0][lane], lanes.near[1][lane],
                               lanes.far[1][lane]},
                  (float4){1 - first, first, second - 1, -second});
    }
}

static void test_self_pairs(self_pairs *all) {
    for (uint32_t i = 0; i < all->count; i += WIDTH)
        test_self_lanes(all, all->pairs + i, all->count - i < WIDTH ? all->count - i : WIDTH);
}

// `renewed` tells whether the joints got new leeways.
static void add_self_contacts(self_pairs *all, bool renewed) {
    if (!all->bodies) return;
    all->test = test_self_pairs;
    share_joints(all->work);
    share_ghosts(all);
    if (renewed || all->overflowed) list_self_pairs(all);
    test_self_pairs(all);
}

#endif
