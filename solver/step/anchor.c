// Plans a strand's frame: whether it runs, how its anchor travels, and how much of that it feels.
#include "solver/math/angle.h"
#include "solver/step/frame.h"

static void carry_impulses(sinew_state *state, uint32_t segment_index, mat3 change) {
    cached_impulse *first = state->impulses + (size_t)segment_index * state->rig->slots;
    for (cached_impulse *own = first; own < first + state->impulse_counts[segment_index]; own++) {
        store3(own->force, apply(change, load3(own->force)));
        store3(own->normal, unit(apply(change, load3(own->normal))));
    }
}

static mat3 change_of(const placement *it) {
    return product(load_columns(it->now), inverse(load_columns(it->before)));
}

void sinew_carry_ties(sinew_state *state, uint32_t wave_index) {
    const sinew_rig *rig = state->rig;
    for (uint32_t i = 0; i < rig->tie_count; i++) {
        const strand *def = &rig->strands[rig->ties[i].a.strand];
        if (def->wave != wave_index || state->strands[rig->ties[i].a.strand].plan != PLAN_HOLD)
            continue;
        if (*SEGMENT_FIELD(state, def, 0, size) == 0)
            state->impulse_counts[rig->segment_count + i] = 0;
        else
            carry_impulses(state, rig->segment_count + i,
                           change_of(&state->placements[def->parent]));
    }
}

// Takes a strand along with its parent, as it is.
static void carry(sinew_state *state, uint32_t index) {
    const strand *def = &state->rig->strands[index];
    const placement *parent = &state->placements[def->parent];
    if (!memcmp((const char *)parent->before, (const char *)parent->now, sizeof parent->animated))
        return;
    mat3 change = change_of(parent);
    strand_memory *kept = &state->strands[index].kept;
    if (def->head_floats != 0) {
        store3(kept->head_offset, apply(change, load3(kept->head_offset)));
        store3(kept->head_velocity, apply(change, load3(kept->head_velocity)));
    }
    for (uint32_t row = 0; row < def->count; row++) {
        segment_state own = sinew_get_segment(state, def, row);
        store3(own.edge, apply(change, load3(own.edge)));
        store3(own.velocity, apply(change, load3(own.velocity)));
        store3(own.target, apply(change, load3(own.target)));
        sinew_put_segment(state, def, row, &own);
        carry_impulses(state, def->first + row, change);
    }
}

static bool has_jumped(const sinew_state *state, const strand *def, float4 travel) {
    const placement *parent = &state->placements[def->parent];
    float most = state->rig->jump_distance * parent->size, rest = def->rest_parent_size;
    return parent->turned || state->placements[def->center].jumped ||
           state->frame.mark != SINEW_JUMP_NONE ||
           !(square_float4(travel) * rest * rest <= most * most);
}

// Each leader adds its swing from rest, as far as that is towards the strand. Together they give no
// more than one whole swing.
static vec3 swing_of_leaders(const sinew_state *state, const strand *def) {
    mat3 parent = load_columns(state->placements[def->chain_parent].animated);
    vec3 sum = ZERO3;
    float shares = 0;
    for (const leader *own = def->leaders; own < def->leaders + def->leader_count; own++) {
        const placement *bone = &state->placements[own->placement];
        if (bone->flat) continue;
        vec3 rest = unit(apply(parent, load3(own->rest)));
        vec3 now = unit(apply(load_columns(bone->now), load3(own->axis)));
        vec3 way = unit(across(now, rest));
        float towards = 0;
        for (int i = 0; i < 3; i++)
            towards = greater(towards, dot(way, unit(apply(parent, load3(own->outward[i])))));
        float share = own->weight * towards;
        sum = add_times(sum, swing_between(rest, now), share);
        shares += share;
    }
    return square(sum) < FAR ? times(sum, 1 / greater(shares, 1.0f)) : ZERO3;
}

static void plan_follow(sinew_state *state, const strand *def, strand_state *own) {
    vec3 swing = def->leader_count ? swing_of_leaders(state, def) : ZERO3;
    store3(own->swing_change, own->swept != 0 ? sub(swing, load3(own->kept.swing)) : ZERO3);
    store3(own->kept.swing, swing);
}

// The part of `amount` that is beyond a length of `most`.
static vec3 excess_over(vec3 amount, float most) {
    float size = norm(amount);
    return size > most ? times(amount, 1 - most / size) : ZERO3;
}

static void plan_carry(const sinew_state *state, const strand *def, strand_state *own) {
    const placement *center = &state->placements[def->center];
    const placement *parent = &state->placements[def->parent];
    mat3 change = {ZERO3, ZERO3, ZERO3};
    vec3 travel = ZERO3, start = load3(own->anchor_before);
    float felt = def->center == WORLD_PLACEMENT ? 1 - def->tuning->unfelt : 0;
    if (own->swept != 0 && def->center != WORLD_PLACEMENT && !center->flat) {
        mat3 before = load_columns(center->before);
        vec3 pivot = load3(center->before + 12);
        change = product(matrix_difference(load_columns(center->now), before), inverse(before));
        travel = add(apply(change, sub(start, pivot)), sub(load3(center->now + 12), pivot));
    }
    if (own->swept != 0 && (def->max_speed < FAR || def->max_turn < FAR)) {
        float seconds = state->frame.seconds, scale = parent->size / def->rest_parent_size;
        vec3 dash = excess_over(sub(sub(load3(own->anchor_now), start), travel),
                                lesser(def->max_speed * scale, FAR) * seconds);
        vec3 spin = excess_over(sub(spin_of(load3(parent->arc)), spin_of(load3(center->arc))),
                                def->max_turn * seconds);
        travel = add(travel, dash);
        if (square(spin) > 0)
            change =
                matrix_difference(change, matrix_difference(IDENTITY, turn_matrix(turn_by(spin))));
        if (square(dash) + square(spin) > 0) felt = 0;
    }
    store_columns(own->carry_change, change);
    store3(own->carry_travel, travel);
    // What is carried goes by the chord, so its anchor must too.
    store3(own->bulge, times(load3(own->bulge), felt));
}

// A strand that jumps, is muted or is given no time rides along with its parent.
static void ride(sinew_state *state, uint32_t index, bool jumped) {
    bool resets = state->frame.mark == SINEW_JUMP_NONE
                      ? state->rig->teleport_mode == SINEW_TELEPORT_RESET
                      : state->frame.mark == SINEW_JUMP_RESET;
    state->frame.jumped |= jumped;
    if (jumped && resets)
        sinew_forget_strand(state, index);
    else
        carry(state, index);
}

// Plans a strand that has been anchored before, in a frame that moves on.
static strand_plan plan_running(sinew_state *state, uint32_t index, const strand *def, float4 now,
                                float4 translation) {
    strand_state *own = &state->strands[index];
    float4 before = offset_float4(own->kept.anchor, state->clock.base);
    bool jumped = has_jumped(state, def, now - before);
    if (jumped || def->switched == STRAND_MUTED || state->frame.seconds == 0) {
        ride(state, index, jumped);
        return PLAN_HOLD;
    }
    store_xyzw(FOUR_FLOATS(own, anchor_before), before, 1);
    if (!def->vrm || state->frame.vrm_steps > 1 || state->frame.vrm_leftover > 0) {
        bone_path path = path_of(state, &state->placements[def->parent]);
        store_xyzw(own->bulge, bulge_at(&path, translation), 0);
    }
    return PLAN_ADVANCE;
}

static strand_plan plan_anchor(sinew_state *state, uint32_t index, const strand *def) {
    const placement *parent = &state->placements[def->parent];
    strand_state *own = &state->strands[index];
    float4 translation = load_xyz(output_of(state, state->rig->segments[def->first].output));
    float4 columns[3];
    memcpy(columns, parent->now, sizeof columns);
    float4 offset = along_frame(columns, translation);
    const double anchor[3] = {parent->origin_now[0] + offset[0], parent->origin_now[1] + offset[1],
                              parent->origin_now[2] + offset[2]};
    if (def->switched == STRAND_OFF || parent->flat ||
        !isfinite(anchor[0] + anchor[1] + anchor[2])) {
        if (own->kept.anchored && state->frame.moves_on) sinew_forget_strand(state, index);
        return PLAN_PASS;
    }
    float4 now = offset_float4(anchor, state->clock.base);
    store_xyzw(FOUR_FLOATS(own, anchor_now), now, own->solve_seconds);
    store_xyzw(FOUR_FLOATS(own, anchor_before), now, 0);
    store_xyzw(own->bulge, splat_float4(0), 0);
    own->abandoned = own->calm = false;
    bool muted = def->switched == STRAND_MUTED;
    if (!own->kept.anchored && muted) return PLAN_PASS;
    if (own->kept.anchored && !state->frame.moves_on) return muted ? PLAN_PASS : PLAN_SHOW;
    strand_plan plan = own->kept.anchored ? plan_running(state, index, def, now, translation)
                       : state->frame.seconds > 0 ? PLAN_ADVANCE
                                                  : PLAN_HOLD;
    own->kept.anchored = true;
    for (int i = 0; i < 3; i++) own->kept.anchor[i] = anchor[i];
    return muted ? PLAN_PASS : plan;
}

void sinew_plan_strands(sinew_state *state, const uint32_t *indices, uint32_t count) {
    for (const uint32_t *index = indices; index < indices + count; index++) {
        const strand *def = &state->rig->strands[*index];
        strand_state *own = &state->strands[*index];
        own->plan = plan_anchor(state, *index, def);
        if (own->plan == PLAN_PASS || def->vrm) continue;
        if (def->needs & NEEDS_FOLLOW && own->plan != PLAN_SHOW) plan_follow(state, def, own);
        if (def->needs & NEEDS_CARRY) plan_carry(state, def, own);
    }
}
