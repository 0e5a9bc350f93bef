// Turns a chain's settings into the numbers that the kernels use.
#include "solver/math/angle.h"
#include "solver/rig/compiler.h"

#define RADIANS_PER_STIFFNESS (2 * PI * 10)
#define DECAY_PER_DAMPING 20.0f

// Normalized gravity, in bone lengths a second squared.
#define USUAL_GRAVITY 98.1f

static float blend_list(const float *values, uint32_t count, size_t stride, float place) {
    float at = place * (float)(count - 1), whole = nearest_whole(at);
    // A list with one value for each bone gives each exactly its own.
    if (absolute(at - whole) < 1e-3f) return values[(size_t)whole * stride];
    const float *low = values + (size_t)at * stride;
    return low[0] + (low[stride] - low[0]) * (at - floorf(at));
}

float sinew_curve_at(sinew_curve curve, float place) {
    return curve.count ? blend_list(curve.values, curve.count, 1, place) : curve.value;
}

static vec3 vector_at(sinew_vector_curve curve, float place) {
    if (!curve.count) return load3(curve.value);
    return (vec3){blend_list(curve.values, curve.count, 3, place),
                  blend_list(curve.values + 1, curve.count, 3, place),
                  blend_list(curve.values + 2, curve.count, 3, place)};
}

static float or_none(float limit) { return limit >= 0 ? limit : FAR; }

static void tune_vrm_limits(segment_tuning *tuned, const sinew_chain_def *def, float place) {
    float cone = sinew_curve_at(def->vrm.limit_angle, place);
    float pitch = sinew_curve_at(def->vrm.limit_pitch, place);
    float yaw = sinew_curve_at(def->vrm.limit_yaw, place);
    tuned->vrm_limited = cone < 180 || pitch < 180 || yaw < 90;
    tuned->vrm_cone = cone * RADIANS_PER_DEGREE;
    tuned->vrm_pitch = pitch * RADIANS_PER_DEGREE;
    tuned->vrm_yaw = yaw * RADIANS_PER_DEGREE;
    store4(tuned->vrm_limit_rotation,
           turn_by(times(vector_at(def->vrm.limit_rotation, place), RADIANS_PER_DEGREE)));
}

static segment_tuning tune_vrm(const sinew_chain_def *def, float place) {
    segment_tuning tuned = {
        .mass = 1,
        .share = 1,
        .cone = FAR,
        .bend = FAR,
        .max_distance = FAR,
        .backstop = FAR,
        .starts_bone = 1,
        .ends_bone = 1,
        .vrm_stiffness = sinew_curve_at(def->vrm.stiffness, place),
        .vrm_inertia = 1 - sinew_curve_at(def->vrm.drag, place),
        .vrm_radius = sinew_curve_at(def->vrm.hit_radius, place),
        .vrm_influence = sinew_curve_at(def->influence, place),
    };
    tuned.influence = tuned.vrm_influence;
    tuned.radius = tuned.joint_radius = tuned.vrm_radius;
    store3(tuned.vrm_gravity, times(vector_at(def->vrm.gravity_dir, place),
                                    sinew_curve_at(def->vrm.gravity_power, place)));
    tune_vrm_limits(&tuned, def, place);
    return tuned;
}

static float limit_angle(sinew_curve degrees, float place) {
    float value = sinew_curve_at(degrees, place);
    return value < 180 ? value * RADIANS_PER_DEGREE : FAR;
}

// The springs are those of a unit mass; scale_by_load scales them.
static segment_tuning tune_piece(const sinew_chain_def *def, const limb *own, uint32_t piece) {
    float place = own->place, pieces = (float)own->pieces;
    float mass = greater(sinew_curve_at(def->mass, place), 1e-4f);
    float pull = RADIANS_PER_STIFFNESS * sinew_curve_at(def->stiffness, place);
    if (def->taper) pull *= 1 - 0.5f * place;
    bool rings = def->motion == SINEW_MOTION_SPRING;
    float stretch = 0.5f * sinew_curve_at(def->stretch, place);
    segment_tuning tuned = {
        .mass = mass / pieces,
        .spring = pull * pull * pieces / (rings ? mass : 1),
        .turn_damping = rings ? 0 : 2 * pull * pieces * sinew_curve_at(def->turn_damping, place),
        .share = 1 / pieces,
        .damping = DECAY_PER_DAMPING * sinew_curve_at(def->damping, place),
        .drag = DECAY_PER_DAMPING * sinew_curve_at(def->drag, place),
        .gravity_scale = sinew_curve_at(def->gravity_scale, place),
        .wind_scale = sinew_curve_at(def->wind_scale, place) / mass,
        .keep_shape = sinew_curve_at(def->keep_shape, place),
        .unfelt = 1 - sinew_curve_at(def->inertia, place),
        .influence = sinew_curve_at(def->influence, place),
        .stretch = stretch > 1e-4f ? stretch : 0,
        .radius = sinew_curve_at(def->radius, place),
        .margin = sinew_curve_at(def->margin, place),
        .friction = sinew_curve_at(def->friction, place),
        .bounce = sinew_curve_at(def->bounce, place),
        .cone = limit_angle(def->cone_limit, place),
        .bend = limit_angle(def->bend_limit, place),
        // Its own weight takes a hanging bone about to the end of its range.
        .axial_spring = USUAL_GRAVITY * pieces / greater(stretch, 1e-4f),
        .probes = (float)(own->dummies + 1 - own->pieces),
        .max_distance = or_none(sinew_curve_at(def->max_distance, place)),
        .backstop = or_none(sinew_curve_at(def->backstop, place)),
        .starts_bone = piece == 0,
        .ends_bone = piece + 1 == own->pieces,
    };
    tuned.joint_radius = tuned.radius;
    return tuned;
}

// A spring acts on both its ends, which keeps a chain stable, so it must be as strong as all that
// hangs from it: each bone then sags as a lone one would. The slowest sway of n bones is slower by
// about the root of n, and needs that much more damping not to overshoot.
static void scale_by_load(segment_tuning *tuning, uint32_t count, bool capsule) {
    float load = 0, bones = 0;
    for (uint32_t row = count; row-- > 0;) {
        segment_tuning *tuned = &tuning[row];
        load += tuned->mass;
        bones += tuned->share;
        tuned->spring *= load;
        tuned->axial_spring *= load;
        tuned->turn_damping *= load * root(greater(bones, 1.0f));
        // One sphere at the joint stands for the caps of both capsules.
        if (capsule && row + 1 < count)
            tuned->joint_radius = greater(tuned->radius, tuned[1].radius);
    }
}

// The fastest wobbles of a spring of several bones outrun the substeps. They would rattle against a
// collider, and in a long one feed on each other for ever. This damps those, and hardly its sway.
static void damp_fast_modes(segment_tuning *tuning, uint32_t count) {
    enum { SHORT_SPRING = 10 };
    float load = 0, share = greater(0.3f * (1 - SHORT_SPRING / (float)count), 0.05f);
    for (uint32_t row = count; count > 1 && row-- > 0;) {
        load += tuning[row].mass;
        tuning[row].turn_damping = share * root(tuning[row].spring * load);
    }
}

// Only the translation of the next output can show a change of length.
static bool can_show_stretch(const compiler *build, const limb *own) {
    int32_t next = build->bones[own->bone].next;
    return next != NONE && !build->bones[next].skipped;
}

static uint32_t needs_of_segment(const segment *own, const segment_tuning *tuned) {
    return (tuned->cone < FAR ? NEEDS_CONE : 0U) | (tuned->bend < FAR ? NEEDS_BEND : 0U) |
           (tuned->max_distance < FAR || tuned->backstop < FAR ? NEEDS_TETHER : 0U) |
           (tuned->vrm_limited != 0 ? NEEDS_VRM_LIMITS : 0U) |
           (tuned->stretch > 0 ? NEEDS_STRETCH : 0U) | (tuned->influence < 1 ? NEEDS_BLEND : 0U) |
           (tuned->unfelt != 0 ? NEEDS_CARRY : 0U) | (tuned->share < 1 ? NEEDS_PIECES : 0U) |
           (own->rider_of != NONE ? NEEDS_RIDERS : 0U);
}

static void tune_segments(const compiler *build, uint32_t index, segment_tuning *tuning) {
    strand *owner = &build->rig->strands[index];
    const sinew_chain_def *def = &build->physics->chains[owner->chain];
    const limb *limbs = first_limb(build, index);
    for (const limb *own = limbs; own < limbs + build->strands[index].limb_count; own++)
        for (uint32_t row = own->row; row < own->row + own->pieces; row++) {
            tuning[row] =
                owner->vrm ? tune_vrm(def, own->place) : tune_piece(def, own, row - own->row);
            if (!can_show_stretch(build, own)) tuning[row].stretch = 0;
            owner->vrm_radius = greater(owner->vrm_radius, tuning[row].vrm_radius);
            owner->needs |=
                needs_of_segment(&build->rig->segments[owner->first + row], &tuning[row]);
        }
    if (!owner->vrm) scale_by_load(tuning, owner->count, def->shape == SINEW_VOLUME_CAPSULE);
    if (def->motion == SINEW_MOTION_SPRING) damp_fast_modes(tuning, owner->count);
}

static void set_axis_limit(float range[2], sinew_axis_limit limit) {
    range[0] = limit.enabled ? limit.range[0] * RADIANS_PER_DEGREE : -FAR;
    range[1] = limit.enabled ? limit.range[1] * RADIANS_PER_DEGREE : FAR;
}

static void tune_dynamics(const compiler *build, strand *owner, const sinew_chain_def *def) {
    float pull = RADIANS_PER_STIFFNESS * def->head.stiffness;
    owner->volume = (float)def->shape;
    owner->smooths = def->motion == SINEW_MOTION_CHAIN;
    owner->head_floats = def->head.simulate;
    owner->head_spring = pull * pull;
    owner->head_reach = def->head.max_offset > 0 ? def->head.max_offset * owner->unit : 1e15f;
    owner->head_damping = owner->tuning[0].damping;
    set_axis_limit(owner->limit_x, def->limit_x);
    set_axis_limit(owner->limit_z, def->limit_z);
    if (def->limit_x.enabled || def->limit_z.enabled) owner->needs |= NEEDS_BEND;
    if (owner->needs & NEEDS_BEND || def->shape == SINEW_VOLUME_BOX) owner->needs |= NEEDS_FRAMES;
    owner->max_speed = or_none(def->max_speed * build->rig->info.reference_length);
    owner->max_turn = or_none(def->max_turn * RADIANS_PER_DEGREE);
    if (owner->max_speed < FAR || owner->max_turn < FAR) owner->needs |= NEEDS_CARRY;
    owner->framed = (owner->needs & NEEDS_FRAMES) != 0;
}

static void tune_strand(const compiler *build, uint32_t index) {
    strand *owner = &build->rig->strands[index];
    const sinew_chain_def *def = &build->physics->chains[owner->chain];
    const chain_facts *chain = &build->chains[owner->chain];
    mat3 parent = rest_frame(build, parent_of(build, first_limb(build, index)->bone)).linear;
    owner->unit = chain->unit;
    owner->collides = def->collide;
    owner->meets_world = def->collide && def->world;
    owner->max_speed = owner->max_turn = FAR;
    if (owner->meets_world) owner->needs |= NEEDS_CONTACT;
    owner->rest_parent_size = size_of(parent);
    owner->switched = !def->enabled || !build->physics->enabled ? STRAND_OFF
                      : def->mute                               ? STRAND_MUTED
                                                                : STRAND_ON;
    if (!is_flat(parent, owner->rest_parent_size))
        store3(owner->rest_gravity,
               unit(unapply(parent, unit(load3(build->physics->gravity.vector)))));
    if (chain->center != NONE) owner->needs |= NEEDS_CARRY;
    owner->volume = SINEW_VOLUME_SPHERE;
    if (owner->vrm) return;
    tune_dynamics(build, owner, def);
    // The runs that branch off have no head of their own.
    if (chain->main_strand != (int32_t)index) owner->head_floats = 0;
    if (owner->head_floats != 0) owner->needs |= NEEDS_HEAD;
}

bool sinew_tune_strands(compiler *build) {
    sinew_rig *rig = build->rig;
    for (uint32_t i = 0; i < rig->strand_count; i++)
        if (rig->strands[i].count > rig->extent.longest)
            rig->extent.longest = rig->strands[i].count;
    segment_tuning *drafted = NULL;
    if (!BORROW(build, drafted, rig->extent.longest)) return false;
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        strand *owner = &rig->strands[i];
        owner->vrm = build->physics->chains[owner->chain].motion == SINEW_MOTION_VRM;
        tune_segments(build, i, drafted);
        size_t bytes = owner->count * sizeof *drafted;
        const unsigned char *raw = (const unsigned char *)drafted;
        if (i > 0 && owner[-1].count == owner->count && !memcmp(owner[-1].tuning, raw, bytes)) {
            owner->tuning = owner[-1].tuning;
        } else {
            segment_tuning *kept = NULL;
            if (!KEEP(build, kept, owner->count)) return false;
            owner->tuning = memcpy(kept, drafted, bytes);
        }
        tune_strand(build, i);
    }
    return true;
}
