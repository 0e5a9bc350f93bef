// Brings a vector of strands into scratch memory for a frame, and writes it back.
#ifndef SINEW_KERNEL_LOAD_H
#define SINEW_KERNEL_LOAD_H

#include "solver/kernel/frames.h"
#include "solver/kernel/search.h"

// What a frame's forces are made of, for each lane.
typedef struct {
    vec3 gravity, shaped_gravity, wind;
    wfloat gravity_scales;
    quad waves[GUSTS]; // the wave number, and the phase
    vec3 amplitudes[GUSTS];
    center_motion center;
    vec3 center_travel;
} surroundings;

static void load_wind(const pack *vector, surroundings *felt) {
    felt->wind = GATHER(vector->rig, sinew_rig, wind).v;
    for (size_t i = 0; i < GUSTS; i++) {
        size_t offset = offsetof(sinew_rig, gusts) + i * sizeof(gust);
        felt->waves[i].v = gather(vector->rig, offset + offsetof(gust, wave_number)).v;
        felt->waves[i].w =
            gather(vector->frame, offsetof(frame_plan, gust_phases) + i * 4 * sizeof(float)).v.x;
        felt->amplitudes[i] = gather(vector->rig, offset + offsetof(gust, amplitude)).v;
    }
}

// `at` is relative to the rig, so that gusts do not depend on where it stands.
static vec3 wind_at(const surroundings *felt, vec3 at) {
    vec3 wind = felt->wind;
    for (int i = 0; i < GUSTS; i++) {
        wfloat turns = clamp(dot(felt->waves[i].v, at), -1e6f, 1e6f) + felt->waves[i].w;
        wind = add_times(wind, felt->amplitudes[i], sine_of_turns(turns));
    }
    return wind;
}

static void load_surroundings(const pack *vector, mat3 animated, surroundings *felt) {
    quad gravity = GATHER(vector->rig, sinew_rig, gravity);
    felt->gravity = gravity.v;
    felt->gravity_scales = gravity.w;
    felt->shaped_gravity =
        with_length(apply(animated, GATHER(vector->def, strand, rest_gravity).v), norm(gravity.v));
    if (vector->needs & NEEDS_WIND) load_wind(vector, felt);
    if (!(vector->needs & NEEDS_CARRY)) return;
    felt->center = center_between(vector, vector->around.swept, WIDE(1.0f), WIDE(0.0f));
    felt->center_travel =
        times(center_move(&felt->center, vector->rows[-1].end), 1 / vector->around.substeps);
}

// The part of the anchor's move in a substep that is handed to a joint unfelt.
INLINE vec3 unfelt_travel(const pack *vector, const surroundings *felt, wfloat unfelt) {
    return lerp(felt->center_travel, vector->travel, unfelt);
}

static void load_head(pack *vector, const surroundings *felt) {
    quad head = GATHER(vector->def, strand, head_floats);
    wfloat seconds = vector->step_seconds;
    vector->head.floats = less(0.0f, head.v.x);
    vector->head.spring = head.v.y * seconds * seconds;
    vector->head.reach = head.v.z * vector->rows->size;
    vector->head.damping = head.w * seconds;
    vector->anchor_carry = ZERO3;
    if (vector->needs & NEEDS_CARRY)
        vector->anchor_carry = unfelt_travel(
            vector, felt, READ(vector->rows->sources.tuning, segment_tuning, keep_shape).v.y);
    vector->head.coast = add_times(
        vector->anchor_carry, GATHER(vector->kept, strand_state, kept.head_velocity).v, seconds);
}

// What is true of a whole strand. With `moving` false it stands still at the end of its frame.
static void load_strands(pack *vector, bump *memory, uint32_t substeps, bool moving,
                         unsigned disabled) {
    quad traits = GATHER(vector->def, strand, unit),
         before = GATHER(vector->kept, strand_state, anchor_before);
    quad time = GATHER(vector->frame, frame_plan, step_seconds);
    scene *around = &vector->around;
    vector->unit = traits.v.x;
    vector->spheres = equal(traits.v.y, (float)SINEW_VOLUME_SPHERE);
    vector->cylinder = equal(traits.v.y, (float)SINEW_VOLUME_CYLINDER);
    vector->box = equal(traits.v.y, (float)SINEW_VOLUME_BOX);
    vector->smooths = less(0.0f, traits.v.z);
    vector->framed = less(0.0f, traits.w);
    // A strand that does not advance keeps its speeds as they are.
    vector->step_seconds = moving ? time.v.x : WIDE(1.0f);
    vector->seconds = time.v.y;
    vector->anchor = GATHER(vector->kept, strand_state, anchor_now).v;
    vector->head.offset = GATHER(vector->kept, strand_state, kept.head_offset).v;
    vector->nudged = vector->surveyed = false;
    vector->first_contact = vector->end_contact = around->count = 0;
    around->substeps = moving ? (float)substeps : 1;
    around->swept = less(0.0f, before.w) & lanes_if(moving);
    around->disabled = disabled;
    around->frozen = around->bounded = false;
    vector->travel = around->drift =
        only3(around->swept, times(sub(vector->anchor, before.v), 1 / around->substeps));

    vector->rows = BUMP(memory, row, vector->row_count + 1) + 1;
    row *anchor = &vector->rows[-1];
    anchor->end = add(pick3(around->swept, before.v, vector->anchor), vector->head.offset);
    anchor->move = anchor->impulse = ZERO3;
    anchor->inverse_mass = WIDE(0.0f);
    anchor->mobility = sym_diagonal(WIDE(0.0f));
    for (uint32_t i = 0; i < vector->row_count; i++)
        find_sources(vector, i, &vector->rows->sources, &vector->rows[i].sources);
}

// `unit_length` is what the tuning's radius is a multiple of.
INLINE void load_volume(const pack *vector, row *own, wfloat unit_length, quad pieces) {
    quad volume = READ(own->sources.tuning, segment_tuning, radius);
    wfloat scale = unit_length * own->size;
    own->margin = volume.v.y * scale;
    own->radius = volume.v.x * scale + own->margin;
    own->end_radius = pieces.v.z * scale + own->margin;
    own->friction = volume.v.z;
    own->bounce = volume.w;
    own->bound = own->end_radius * pick(vector->box, 1.415f, 1.0f);
    own->slack = SLACK * own->radius + 0.005f * vector->unit * own->size;
    own->side = ZERO3;
    own->contacts.count = 0;
    own->searched = own->surprise = ZERO3;
}

static void open_surroundings(pack *vector, bump *memory) {
    scene *around = &vector->around;
    if (!(vector->needs & NEEDS_CONTACT)) return;
    open_scene(around, memory, vector->lanes, vector->live, true);
    start_scene(around);
    watch_rows(vector, memory);
}

// Poses the row, and gives the animated frame that the next one hangs from.
INLINE mat3 load_target(pack *vector, row *own, mat3 animated, wfloat share) {
    load_pose(vector, &own->sources, &own->pose);
    mat3 rotated = product(animated, turn_matrix(own->pose.rotation)),
         scaled = scale_columns(rotated, own->pose.scale);
    wfloat size = size_of(scaled);
    vec3 target = times(apply(rotated, own->pose.reach), share);
    wmask collapsed = has_collapsed(scaled, size, norm(target));
    vector->collapsed |= collapsed & own->live;
    // The lane is abandoned in the end; until then it must not upset those tied to it.
    own->target = pick3(collapsed, times(UNIT_Y, vector->unit), target);
    own->size = pick(collapsed, 1.0f, size * READ(own->sources.segment, segment, reach).w);
    own->length = norm(own->target);
    own->inverse_length = 1.0f / own->length;
    own->axis = unit(own->pose.reach);
    if (vector->needs & NEEDS_RIDERS) scaled = product(scaled, own->pose.riders);
    return vector->needs & NEEDS_PIECES ? pick_matrix(own->ends_bone, scaled, animated) : scaled;
}

// A segment that was never laid starts on its target. Gives its velocity.
INLINE vec3 load_motion(const pack *vector, row *own) {
    place_set state = own->sources.state;
    quad edge = READ(state, segment_state, edge), velocity = READ(state, segment_state, velocity);
    quad target = READ(state, segment_state, target);
    own->laid = less(0.0f, velocity.w);
    own->edge = pick3(own->laid, edge.v, own->target);
    own->end = add(own[-1].end, own->edge);
    own->tension = edge.w * vector->step_seconds * vector->step_seconds;
    own->turn = pick4(own->laid, READ(state, segment_state, turn), NO_TURN);
    own->target_before = pick3(less(0.0f, target.w), target.v, own->target);
    own->length_before = norm(own->target_before);
    own->impulse = ZERO3;
    return velocity.v;
}

// The springs are stepped as by Newmark with a quarter, and the drags by the trapezoid rule: both
// are stable at any step, and add no damping of their own that would depend on it.
INLINE void load_forces(const pack *vector, row *own, const surroundings *felt, quad body,
                        vec3 velocity) {
    quad air = READ(own->sources.tuning, segment_tuning, damping),
         blend = READ(own->sources.tuning, segment_tuning, keep_shape);
    wfloat seconds = vector->step_seconds, squared = seconds * seconds, mass = body.v.x;
    own->mass = mass;
    own->inverse_mass = 1.0f / mass;
    own->spring = body.v.y * squared;
    own->turn_damping = body.v.z * seconds;
    own->impedance = 0.25f * own->spring + own->turn_damping;
    own->damping = mass * air.v.x * seconds;
    own->resistance = own->damping + mass * air.v.y * seconds;
    own->inertia = mass + 0.5f * own->resistance;
    own->influence = blend.v.z;
    own->stretch = blend.w;
    vec3 acceleration = times(sub_times(felt->gravity, felt->shaped_gravity, blend.v.x),
                              air.v.z * pick(less(0.0f, felt->gravity_scales), own->size, 1.0f));
    if (vector->needs & NEEDS_WIND) {
        vec3 at = add_times(own->end, vector->travel, vector->around.substeps);
        acceleration =
            add_times(acceleration, wind_at(felt, times(at, 1.0f / own->size)), air.w * own->size);
    }
    own->weight = times(acceleration, mass * squared);
    own->pull = times(own->target, own->spring);
    own->pull_before = times(own->target_before, own->spring);
    own->coast = times(velocity, seconds);
    own->carry = ZERO3;
    if (!(vector->needs & NEEDS_CARRY)) return;
    // Drags and damping act on what is felt, so the unfelt part is taken out of them here.
    mat3 change = scale_columns(felt->center.change, all3(WIDE(1 / vector->around.substeps)));
    vec3 spin = apply(change, sub(own->end, vector->rows[-1].end)),
         turning = times(apply(change, own->edge), own->turn_damping);
    own->carry = add(spin, unfelt_travel(vector, felt, blend.v.y));
    own->coast = add(add(own->coast, apply(felt->center.change, own->coast)), own->carry);
    own->weight = add_times(add_times(own->weight, spin, own->damping), own->carry,
                            own->resistance - own->damping);
    own->pull = add(own->pull, turning);
    own->pull_before = add(own->pull_before, turning);
}

static void load_extras(const pack *vector, row *own) {
    quad extras = READ(own->sources.tuning, segment_tuning, cone);
    own->probes = extras.w;
    own->compliance = only(less(0.0f, own->stretch),
                           1.0f / (extras.v.z * vector->step_seconds * vector->step_seconds));
    if (!(vector->needs & NEEDS_FRAMES)) return;
    wmask has_cone = less(extras.v.x, FAR);
    own->cone_cosine = pick(has_cone, cosine(only(has_cone, extras.v.x)), -2.0f);
    own->cone_sine = sine(only(has_cone, extras.v.x));
    own->bend = extras.v.y;
    own->posed_before =
        pick4(own->laid, READ(own->sources.state, segment_state, posed), own->pose.rotation);
    find_axes(own);
}

// Boxes need their sides before the first substep.
static void load_frames(pack *vector) {
    vector->limits = GATHER(vector->def, strand, limit_x);
    vector->parent_before = pick_matrix(vector->around.swept,
                                        gather_columns(vector->parent, offsetof(placement, before)),
                                        vector->parent_now);
    if (!any(vector->box)) return;
    mat3 parent = vector->parent_before;
    FOR_ROWS(own, vector)
    parent = next_frame(vector, own, parent, rest_frame_at(own, parent, WIDE(1.0f)));
}

static void load_pack(pack *vector, bump *memory, uint32_t substeps, unsigned disabled) {
    load_strands(vector, memory, substeps, substeps > 0, disabled);
    mat3 animated = gather_columns(vector->parent, offsetof(placement, animated));
    vector->parent_now = gather_columns(vector->parent, offsetof(placement, now));
    surroundings felt = {0};
    load_surroundings(vector, animated, &felt);
    FOR_ROWS(own, vector) {
        quad body = READ(own->sources.tuning, segment_tuning, mass);
        quad pieces = READ(own->sources.tuning, segment_tuning, starts_bone);
        own->live = less((float)(own - vector->rows), vector->length);
        own->starts_bone = less(0.0f, pieces.v.x);
        own->ends_bone = less(0.0f, pieces.v.y);
        animated = load_target(vector, own, animated, body.w);
        load_forces(vector, own, &felt, body, load_motion(vector, own));
        load_volume(vector, own, vector->unit, pieces);
        own->probes = WIDE(0.0f);
        if (vector->needs & (NEEDS_FRAMES | NEEDS_STRETCH | NEEDS_SHAPES)) load_extras(vector, own);
    }
    if (vector->needs & NEEDS_HEAD) load_head(vector, &felt);
    if (vector->needs & NEEDS_FRAMES) load_frames(vector);
    if (substeps) open_surroundings(vector, memory);
}

// Gives a sum that is finite if all that it stored is.
INLINE wfloat store_row_state(const pack *vector, const row *own) {
    place_set kept = own->sources.kept;
    wfloat tiny = 1e-9f * own->length, per_second = 1.0f / vector->step_seconds;
    vec3 velocity = times(sub(own->coast, own->carry), per_second);
    wfloat tension = own->tension * per_second * per_second;
    WRITE(kept, segment_state, edge, ((quad){snap3(own->edge, tiny), snap(tension, tiny)}));
    WRITE(kept, segment_state, velocity, ((quad){snap3(velocity, tiny), own->size}));
    WRITE(kept, segment_state, turn, snap_turn(own->turn));
    WRITE(kept, segment_state, posed, own->pose.rotation);
    WRITE(kept, segment_state, target, ((quad){snap3(own->target, tiny), WIDE(1.0f)}));
    WRITE(kept, segment_state, aside,
          ((quad){snap3(only3(vector->box, own->side), WIDE(1e-12f)), WIDE(0.0f)}));
    return square(own->edge) + square(velocity) + absolute(tension) + own->size +
           only(vector->box, square(own->side));
}

static wfloat store_head(pack *vector) {
    void *kept[WIDTH];
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        strand_state *own = &vector->lanes[lane].state->strands[vector->lanes[lane].strand];
        kept[lane] = lane < vector->lane_count && own->plan != PLAN_SHOW ? (void *)&own->kept
                                                                         : &vector->sink;
    }
    wfloat tiny = 1e-9f * vector->rows->length;
    vec3 velocity = only3(vector->head.floats, times(sub(vector->head.coast, vector->anchor_carry),
                                                     1.0f / vector->step_seconds));
    SCATTER(kept, strand_memory, head_offset,
            ((quad){snap3(vector->head.offset, tiny), WIDE(0.0f)}));
    SCATTER(kept, strand_memory, head_velocity, ((quad){snap3(velocity, tiny), WIDE(0.0f)}));
    return square(velocity) + square(vector->head.offset);
}

static void store_pack(pack *vector, bool advanced) {
    wmask unaimed = ~vector->framed & lanes_if(advanced);
    wfloat untwist = untwist_share(vector->seconds), sum = WIDE(0.0f);
    mat3 parent = vector->parent_now;
    vec3 chord = ZERO3;
    FOR_ROWS(own, vector) {
        mat3 rest_frame = product(parent, turn_matrix(own->pose.rotation));
        chord = extend_chord(vector, own, chord, own->edge);
        own->turn = pick4(unaimed, aim(own, rest_frame, chord, untwist), own->turn);
        parent = next_frame(vector, own, parent, rest_frame);
        wfloat shown = output_rotation(vector, &own->sources, own->pose.rotation, own->turn,
                                       own->influence, own->laid);
        sum = sum + only(own->live, shown + store_row_state(vector, own));
    }
    if (vector->needs & NEEDS_HEAD) sum = sum + store_head(vector);
    close_pack(vector, ~less(sum, FAR));
}

#endif
