// From a VRM spring to a chain that moves as it did.
//
// In steps of h = 1/60 s, VRM keeps 1 - drag of a joint's speed, and moves it by h times its
// stiffness along its rest direction. For small swings of a bone of length l, that is a spring with
//     omega^2 = stiffness / (h l (1 - drag / 2)),    decay = drag / (h (1 - drag / 2)).
// A VRM bone rests relative to its parent's swing and Sinew's in the world, so down a chain the
// compliances 1 / omega^2 add up.
#include "solver/setup/figure.h"

static const double steps_per_second = 60;

// What a setting of 1 stands for, as docs/settings.md gives them.
static const double radians_per_stiffness = 10 * FULL_TURN, decay_per_drag = 20;

static const float garment_turn_damping = 0.4f;

static const double plumb_sine = 0.05;

// The part of the spring's gravity that points down.
static double downward_pull(const figure *it, const strand *own, uint32_t row) {
    sinew_vector_curve way = own->def.vrm.gravity_dir;
    const float *direction =
        way.count ? way.values + 3 * ((size_t)row * way.count / own->count) : way.value;
    return -curve_at(own->def.vrm.gravity_power, row, own->count) *
           vec3_dot(vec3_load(direction), it->up);
}

// How a bone comes to rest under the spring's gravity, after its parents have.
typedef struct {
    quat turn;    // from its rest pose
    double share; // of a small tilt of the anchor that gravity takes back
} droop;

// The gravity that gives a converted bone the same droop, as a multiple of its spring's pull.
static double follow_droop(const figure *it, const strand *own, uint32_t row, double pull,
                           droop *state) {
    double weight = downward_pull(it, own, row);
    vec3 rest = vec3_unit(vec3_sub(own->joints[row + 1], own->joints[row]));
    vec3 carried = quat_rotate(state->turn, rest);
    vec3 settled = vec3_unit(vec3_move(vec3_scale(carried, pull), it->up, -weight));
    vec3 axis = vec3_cross(carried, settled);
    double angle = portable_atan2(vec3_length(axis), vec3_dot(carried, settled));
    state->turn = quat_mul(quat_about(vec3_unit(axis), angle), state->turn);
    state->share = lerp(state->share, 1, fabs(weight) / (pull + fabs(weight)));
    // The sine rule, in the triangle of the two forces. It says nothing of a bone that hangs plumb.
    double off_plumb = vec3_length(vec3_cross(settled, it->up));
    double ratio = vec3_length(vec3_cross(rest, it->up)) > plumb_sine
                       ? vec3_length(vec3_cross(rest, settled)) / fmax(off_plumb, 1e-3)
                       : state->share / fmax(1 - state->share, 1e-3);
    return copysign(ratio, weight);
}

// A bone bears the mean gravity of all the joints below it, so each joint gets what is left over.
static void share_out_gravity(const figure *it, float *gravity, uint32_t rows) {
    for (uint32_t row = 0; row < rows; row++) {
        double below = rows - row - 1, own = (below + 1) * gravity[row];
        if (below > 0) own -= below * gravity[row + 1];
        gravity[row] = rounded(fmin(fmax(own / it->gravity, -100), 100), 0.01);
    }
}

bool sinew_setup_convert_spring(figure *it, strand *own) {
    sinew_chain_def *def = &own->def;
    float *stiffness = NULL, *drag = NULL, *gravity = NULL, *radius = NULL;
    uint32_t rows = own->count;
    if (!KEEP(it, stiffness, rows) || !KEEP(it, drag, rows) || !KEEP(it, gravity, rows) ||
        !KEEP(it, radius, rows))
        return false;
    double compliance = 0;
    droop state = {.turn = QUAT_IDENTITY};
    for (uint32_t row = 0; row < rows; row++) {
        double length =
            fmax(vec3_distance(own->joints[row], own->joints[row + 1]), 1e-6 * it->size);
        double loss = curve_at(def->vrm.drag, row, rows), rate = steps_per_second / (1 - loss / 2);
        double pull = fmax(curve_at(def->vrm.stiffness, row, rows), 1e-3 * length);
        // Where VRM damps more than `drag` can, a weaker spring gives the same lag.
        double decay = loss * rate, share = decay > decay_per_drag ? decay_per_drag / decay : 1;
        compliance += 1 / (pull * rate * share);
        double most = fabs(downward_pull(it, own, row)) * rate * share * (row + 1);
        double acceleration = follow_droop(it, own, row, pull, &state) / compliance;
        gravity[row] = (float)fmin(fmax(acceleration, -most), most);
        stiffness[row] =
            rounded(fmin(sqrt(1 / (compliance * length)) / radians_per_stiffness, 1), 0.001);
        drag[row] = rounded(decay * share / decay_per_drag, 0.01);
        double hit =
            curve_at(def->vrm.hit_radius, row, rows) * affine_size(it->bones[own->start].rest);
        radius[row] = own->unit > 0 ? rounded(fmin(hit / own->unit, 100), 0.01) : 0;
    }
    share_out_gravity(it, gravity, rows);
    def->motion = SINEW_MOTION_SPRING;
    def->stiffness = curve_of(stiffness, rows);
    def->drag = curve_of(drag, rows);
    def->gravity_scale = curve_of(gravity, rows);
    def->radius = curve_of(radius, rows);
    def->taper = false;
    def->damping = def->friction = def->bounce = def->margin = (sinew_curve){0};
    def->vrm = sinew_default_chain().vrm;
    def->group = def->preset = NULL;
    if (!own->covers_legs) return true;
    // It now takes blows from the legs that its springs let pass, and must not ring after them.
    def->motion = SINEW_MOTION_CHAIN;
    def->turn_damping = (sinew_curve){.value = garment_turn_damping};
    sinew_setup_calm_stride(it, own);
    return true;
}
