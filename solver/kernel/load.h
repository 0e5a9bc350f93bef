// Brings a vector of strands into scratch memory for a frame.
#ifndef SINEW_KERNEL_LOAD_H
#define SINEW_KERNEL_LOAD_H

#include "solver/kernel/fields.h"
#include "solver/kernel/frames.h"

// A surface within this share of a segment's radius, and this many U more, of where the segment is
// heading counts as a contact, so that the passes cannot push it in unawares.
#define SLACK_PER_RADIUS 0.03f
#define SLACK_PER_UNIT 0.01f

// A limit counts as near within this many radians.
#define LIMIT_SLACK 0.06f

// A full pin is a critically damped spring of this many radians a second on the whole strand. It
// also outweighs the strand's own springs this many times, and pulls from no further than this
// many U, which bounds its force.
#define PIN_FREQUENCY (2 * PI * 25)
#define PIN_OVER_SPRINGS 30.0f
#define PIN_REACH 0.25f

// What is the same for all the rows of a strand.
typedef struct {
    vec3 gravity, shaped_gravity; // shaped: the part that the rest pose holds already
    wmask gravity_scales;
    vec3 travel;                     // the anchor's mean move in a substep
    vec3 swing_change, carry_travel; // in a substep
    mat3 carry_change;               // in the frame
    float per_substep;
} strand_motion;

// The part of the anchor's move in a substep that is handed to a joint unfelt.
INLINE vec3 unfelt_travel(const strand_motion *whole, wfloat unfelt) {
    return lerp(whole->carry_travel, whole->travel, unfelt);
}

// Gives the animated frame that the first row hangs from.
static mat3 load_strand_motion(const pack *vector, strand_motion *whole, float per_substep) {
    const lane_set *strands = &vector->strands;
    const void *rigs[WIDTH];
    for (unsigned lane = 0; lane < WIDTH; lane++) rigs[lane] = strands->lanes[lane].state->rig;
    mat3 animated = gather_columns(strands->parent, offsetof(placement, animated));
    whole->per_substep = per_substep;
    whole->travel = times(vector->chord, per_substep);
    vec3 rest_down = apply(animated, GATHER(strands->def, strand, rest_gravity).v);
    wfloat held = WIDE(1.0f);
    if (strands->needs & NEEDS_FOLLOW) {
        wmask follows = lanes_needing(strands, NEEDS_FOLLOW);
        quad swing = turn_by(GATHER(strands->kept, strand_state, kept.swing).v);
        animated = pick_matrix(follows, product(turn_matrix(swing), animated), animated);
        // A column that is swung level no longer hangs as it was modelled, and feels all its
        // weight.
        held = pick(follows, greater(2.0f * swing.w * swing.w - 1.0f, 0.0f), held);
        whole->swing_change =
            only3(follows & vector->swept,
                  times(GATHER(strands->kept, strand_state, swing_change).v, per_substep));
    }
    quad gravity = GATHER(rigs, sinew_rig, gravity);
    whole->gravity = gravity.v;
    whole->gravity_scales = less(0.0f, gravity.w);
    whole->shaped_gravity = with_length(rest_down, held * norm(gravity.v));
    if (!(strands->needs & NEEDS_CARRY)) return animated;
    wmask carried = lanes_needing(strands, NEEDS_CARRY) & vector->swept;
    whole->carry_change =
        pick_matrix(carried, gather_columns(strands->kept, offsetof(strand_state, carry_change)),
                    (mat3){ZERO3, ZERO3, ZERO3});
    whole->carry_travel =
        only3(carried, times(GATHER(strands->kept, strand_state, carry_travel).v, per_substep));
    return animated;
}

static void load_head(pack *vector, const strand_motion *whole) {
    const lane_set *strands = &vector->strands;
    quad head = GATHER(strands->def, strand, head_floats);
    wfloat seconds = vector->step_seconds;
    vector->head.floats = less(0.0f, head.v.x);
    vector->head.spring = head.v.y * seconds * seconds;
    vector->head.reach = head.v.z * vector->rows->size;
    vector->head.damping = head.w * seconds;
    vector->anchor_carry = ZERO3;
    if (strands->needs & NEEDS_CARRY)
        vector->anchor_carry =
            unfelt_travel(whole, TUNING(strands, vector->rows->sources, keep_shape).v.y);
    vector->head.coast = add_times(
        vector->anchor_carry, GATHER(strands->kept, strand_state, kept.head_velocity).v, seconds);
}

// What is true of a whole strand. With no substeps it stands still at the end of its frame.
static void load_anchors(pack *vector, bump *memory, uint32_t substeps) {
    const lane_set *strands = &vector->strands;
    quad traits = GATHER(strands->def, strand, unit);
    quad before = GATHER(strands->kept, strand_state, anchor_before);
    quad time = GATHER(strands->frame, frame_plan, step_seconds);
    vector->box = equal(traits.v.y, (float)SINEW_VOLUME_BOX);
    vector->smooths = less(0.0f, traits.v.z);
    vector->liveliness = time.w;
    vector->framed = less(0.0f, traits.w);
    vector->collides = strands->live & lanes_needing(strands, NEEDS_CONTACT);
    // A strand that does not advance keeps its speeds as they are.
    vector->step_seconds = substeps ? time.v.x : WIDE(1.0f);
    vector->seconds = time.v.y;
    vector->head.offset = GATHER(strands->kept, strand_state, kept.head_offset).v;
    vector->swept = less(0.0f, before.w) & lanes_if(substeps > 0);
    vector->chord = only3(vector->swept, sub(strands->anchor, before.v));
    vector->bulge = only3(vector->swept, GATHER(strands->kept, strand_state, bulge).v);
    vector->drift = times(vector->chord, substeps ? 1 / (float)substeps : 0);
    vector->pinned = vector->nudged = vector->touched = false;

    vector->rows = BUMP(memory, row, strands->row_count + 1) + 1;
    row *anchor = &vector->rows[-1];
    anchor->end = add(pick3(vector->swept, before.v, strands->anchor), vector->head.offset);
    anchor->live = strands->live;
    anchor->coast = anchor->move = anchor->nudge = anchor->volume.side = ZERO3;
    anchor->leeway.range = anchor->leeway.stride = WIDE(0.0f);
}

// `unit_length` is what the tuning's radius is a multiple of.
INLINE void load_volume(const pack *vector, row *own, wfloat unit_length, wfloat joint_radius) {
    quad sizes = TUNING(&vector->strands, own->sources, radius);
    row_volume *volume = &own->volume;
    wfloat scale = unit_length * own->size;
    volume->margin = sizes.v.y * scale;
    volume->radius = sizes.v.x * scale + volume->margin;
    volume->end_radius = joint_radius * scale + volume->margin;
    volume->bound = volume->end_radius * pick(vector->box, 1.415f, 1.0f);
    volume->slack =
        SLACK_PER_RADIUS * volume->radius + SLACK_PER_UNIT * vector->strands.unit * own->size;
    volume->side = ZERO3;
    own->touch = own->leeway.range = own->leeway.stride = WIDE(0.0f);
}

INLINE vec3 gather_inwards(const lane_set *strands, uint32_t index) {
    static const float4 none = {0};
    const void *at[WIDTH];
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        const strand *def = def_of(strands, lane);
        at[lane] = def->inwards && index < def->count ? &def->inwards[index] : &none;
    }
    return gather(at, 0).v;
}

static void load_limits(const pack *vector, row *own, mat3 animated) {
    quad angles = TUNING(&vector->strands, own->sources, cone);
    quad tethers = TUNING(&vector->strands, own->sources, max_distance);
    row_limits *limits = &own->limits;
    wmask has_cone = less(angles.v.x, FAR);
    wfloat cone = only(has_cone, angles.v.x), scale = vector->strands.unit * own->size;
    limits->cone = angles.v.x;
    limits->bend = angles.v.y;
    limits->cone_cosine = pick(has_cone, cosine(cone), -2.0f);
    limits->cone_sine = sine(cone);
    limits->cone_watch =
        pick(has_cone, pick(less(LIMIT_SLACK, cone), cosine(cone - LIMIT_SLACK), 2.0f), -2.0f);
    limits->max_distance = pick(less(tethers.v.x, FAR), tethers.v.x * scale, FAR);
    limits->backstop = pick(less(tethers.v.y, FAR), tethers.v.y * scale, FAR);
    limits->inward =
        unit(apply(animated, gather_inwards(&vector->strands, (uint32_t)(own - vector->rows))));
    limits->cone_excess = limits->bend_excess = WIDE(0.0f);
    limits->distance_excess = limits->backstop_excess = WIDE(0.0f);
}

// Poses the row, and gives the animated frame that the next one hangs from.
INLINE mat3 load_target(pack *vector, row *own, mat3 animated, wfloat share) {
    lane_set *strands = &vector->strands;
    load_pose(strands, &own->sources, &own->pose);
    mat3 rotated = product(animated, turn_matrix(own->pose.rotation)),
         scaled = scale_columns(rotated, own->pose.scale);
    wfloat size = size_of(scaled);
    vec3 target = times(apply(rotated, own->pose.reach), share);
    wfloat length = norm(target);
    wmask collapsed = has_collapsed(scaled, size, length);
    strands->collapsed |= collapsed & own->live;
    // The lane is abandoned in the end; until then it must not upset those tied to it.
    own->target = pick3(collapsed, times(UNIT_Y, strands->unit), target);
    own->length = pick(collapsed, strands->unit, length);
    own->size = pick(collapsed, 1.0f, size * READ(own->sources.segment, segment, reach).w);
    own->axis = unit(own->pose.reach);
    if (strands->needs & (NEEDS_LIMITS | NEEDS_TETHER)) load_limits(vector, own, scaled);
    if (strands->needs & NEEDS_RIDERS) scaled = product(scaled, own->pose.riders);
    return strands->needs & NEEDS_PIECES ? pick_matrix(own->ends_bone, scaled, animated) : scaled;
}

// A segment that was never laid starts on its target.
INLINE void load_motion(const pack *vector, row *own) {
    quad edge = GET_STATE(own->sources, edge), velocity = GET_STATE(own->sources, velocity);
    quad target = GET_STATE(own->sources, target);
    own->laid = less(0.0f, velocity.w);
    own->edge = pick3(own->laid, edge.v, own->target);
    own->end = add(own[-1].end, own->edge);
    own->tension = edge.w * vector->step_seconds * vector->step_seconds;
    own->turn = pick4(own->laid, GET_STATE(own->sources, turn), NO_TURN);
    own->target_before = pick3(less(0.0f, target.w), target.v, own->target);
    own->length_before = norm(own->target_before);
    own->coast = times(velocity.v, vector->step_seconds);
    own->carry = ZERO3;
}

// Drags and damping act on what is felt, so the unfelt part is taken out of them here.
static void load_carry(const pack *vector, row *own, const strand_motion *whole, wfloat unfelt) {
    row_forces *forces = &own->forces;
    mat3 change = scale_columns(whole->carry_change, all3(WIDE(whole->per_substep)));
    vec3 spin = apply(change, sub(own->end, vector->rows[-1].end));
    vec3 turning = times(apply(change, own->edge), forces->turn_damping);
    own->carry = add(spin, unfelt_travel(whole, unfelt));
    own->coast = add(add(own->coast, apply(whole->carry_change, own->coast)), own->carry);
    forces->weight = add_times(add_times(forces->weight, spin, forces->damping), own->carry,
                               forces->resistance - forces->damping);
    forces->pull = add(forces->pull, turning);
    forces->pull_before = add(forces->pull_before, turning);
}

// The springs are stepped as by Newmark with a quarter, and the drags by the trapezoid rule: both
// are stable at any step, and add no damping of their own that would depend on it.
INLINE void load_forces(const pack *vector, row *own, const strand_motion *whole, quad body) {
    const lane_set *strands = &vector->strands;
    quad air = TUNING(strands, own->sources, damping);
    quad blend = TUNING(strands, own->sources, keep_shape);
    row_forces *forces = &own->forces;
    wfloat seconds = vector->step_seconds, squared = seconds * seconds, mass = body.v.x;
    own->mass = mass;
    own->influence = blend.v.z;
    own->stretch = blend.w;
    forces->spring = body.v.y * squared;
    forces->turn_damping = body.v.z * seconds;
    forces->impedance = 0.25f * forces->spring + forces->turn_damping;
    forces->damping = mass * air.v.x * seconds;
    forces->resistance = forces->damping + mass * air.v.y * seconds;
    forces->inertia = mass + 0.5f * forces->resistance;
    wfloat scale = air.v.z * pick(whole->gravity_scales, own->size, 1.0f) * (mass * squared);
    forces->weight = times(sub_times(whole->gravity, whole->shaped_gravity, blend.v.x), scale);
    forces->pull = times(own->target, forces->spring);
    forces->pull_before = times(own->target_before, forces->spring);
    if (strands->needs & NEEDS_FOLLOW) {
        // The swing is not the bone's own turning, so nothing damps it.
        vec3 turning = times(cross(whole->swing_change, own->edge), forces->turn_damping);
        forces->pull = add(forces->pull, turning);
        forces->pull_before = add(forces->pull_before, turning);
    }
    if (strands->needs & NEEDS_CARRY) load_carry(vector, own, whole, blend.v.y);
    if (strands->needs & NEEDS_STRETCH)
        own->axial_compliance = only(less(0.0f, own->stretch),
                                     1.0f / (TUNING(strands, own->sources, cone).v.z * squared));
}

// Boxes need their sides before the first substep.
static void load_frames(pack *vector) {
    const lane_set *strands = &vector->strands;
    vector->axis_limits = GATHER(strands->def, strand, limit_x);
    mat3 parent = vector->parent_before =
        pick_matrix(vector->swept, gather_columns(strands->parent, offsetof(placement, before)),
                    strands->parent_now);
    FOR_ROWS (own, vector) {
        own->posed_before = pick4(own->laid, GET_STATE(own->sources, posed), own->pose.rotation);
        find_axes(own);
        if (any(vector->box))
            parent = next_frame(vector, own, parent, rest_frame_at(own, parent, 1));
    }
}

// A pin is a spring within the direct solve, so it is stable at any strength.
static void load_pin(pack *vector, unsigned lane, const placed_pin *placed, float per_substep) {
    float mass = 0, seconds = LANE(vector->step_seconds, lane);
    FOR_ROWS (own, vector) {
        if (!vector->pinned) own->pin = (row_pin){0};
        if (has_lane(own->live, lane)) mass += LANE(own->mass, lane);
    }
    vector->pinned = true;
    row *own = &vector->rows[placed->row];
    float share = placed->strength * placed->strength, angle = PIN_FREQUENCY * seconds;
    float spring =
        share * share *
        (mass * angle * angle + PIN_OVER_SPRINGS * LANE(vector->rows->forces.spring, lane));
    set_lane3(&own->pin.target, lane, load_float4(placed->target));
    set_lane3(&own->pin.move, lane,
              load_float4(placed->move) * (has_lane(vector->swept, lane) ? per_substep : 0));
    LANE(own->pin.spring, lane) = spring;
    LANE(own->pin.damping, lane) = 2 * sqrtf(spring * mass);
    LANE(own->pin.reach, lane) =
        PIN_REACH * LANE(vector->strands.unit, lane) * LANE(own->size, lane);
}

static void load_pins(pack *vector, float per_substep) {
    for (unsigned lane = 0; lane < vector->strands.lane_count; lane++) {
        lane_source source = vector->strands.lanes[lane];
        placed_pin placed;
        for (uint32_t cursor = 0; has_pins(source.state) &&
                                  sinew_next_pin(source.state, source.strand, &cursor, &placed);)
            load_pin(vector, lane, &placed, per_substep);
    }
    if (vector->pinned)
        FOR_ROWS (own, vector)
            own->forces.inertia = own->forces.inertia + (own->pin.spring + own->pin.damping);
}

static void load_pack(pack *vector, bump *memory, uint32_t substeps) {
    lane_set *strands = &vector->strands;
    strand_motion whole = {.per_substep = 1};
    load_anchors(vector, memory, substeps);
    mat3 animated = load_strand_motion(vector, &whole, substeps ? 1 / (float)substeps : 1);
    FOR_ROWS (own, vector) {
        uint32_t index = (uint32_t)(own - vector->rows);
        find_sources(strands, index, &vector->rows->sources, &own->sources);
        quad body = TUNING(strands, own->sources, mass);
        quad pieces = TUNING(strands, own->sources, starts_bone);
        own->live = less((float)index, strands->length);
        own->starts_bone = less(0.0f, pieces.v.x);
        own->ends_bone = less(0.0f, pieces.v.y);
        animated = load_target(vector, own, animated, body.w);
        load_motion(vector, own);
        load_forces(vector, own, &whole, body);
        load_volume(vector, own, strands->unit, pieces.v.z);
    }
    if (strands->needs & NEEDS_HEAD) load_head(vector, &whole);
    if (strands->needs & NEEDS_FRAMES) load_frames(vector);
    if (substeps == 0) return;
    apply_fields(vector);
    load_pins(vector, whole.per_substep);
}

#endif
