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

static double curve_at(sinew_curve curve, uint32_t row, uint32_t rows) {
    if (curve.count == 0) return curve.value;
    double at = rows > 1 ? (double)row * (curve.count - 1) / (rows - 1) : 0;
    uint32_t low = (uint32_t)at;
    return lerp(curve.values[low], curve.values[low + 1 < curve.count ? low + 1 : low], at - low);
}

// The part of the spring's gravity that points down.
static double downward_pull(const figure *it, const strand *own, uint32_t row) {
    sinew_vector_curve way = own->def.vrm.gravity_dir;
    const float *direction =
        way.count ? way.values + 3 * ((size_t)row * way.count / own->count) : way.value;
    return -curve_at(own->def.vrm.gravity_power, row, own->count) *
           vec3_dot(vec3_load(direction), it->up);
}

static sinew_curve curve_of(const float *values, uint32_t count) {
    for (uint32_t i = 1; i < count; i++)
        if (values[i] != values[0]) return (sinew_curve){.count = count, .values = values};
    return (sinew_curve){.value = values[0]};
}

bool sinew_setup_convert_spring(figure *it, strand *own) {
    sinew_chain_def *def = &own->def;
    float *stiffness = NULL, *drag = NULL, *gravity = NULL, *radius = NULL;
    uint32_t rows = own->count;
    if (!KEEP(it, stiffness, rows) || !KEEP(it, drag, rows) || !KEEP(it, gravity, rows) ||
        !KEEP(it, radius, rows))
        return false;
    double compliance = 0, sag = 0;
    for (uint32_t row = 0; row < rows; row++) {
        double length =
            fmax(vec3_distance(own->joints[row], own->joints[row + 1]), 1e-6 * it->size);
        double loss = curve_at(def->vrm.drag, row, rows), rate = steps_per_second / (1 - loss / 2);
        double pull = fmax(curve_at(def->vrm.stiffness, row, rows), 1e-3 * length);
        // Where VRM damps more than `drag` can, a weaker spring gives the same lag.
        double decay = loss * rate, share = decay > decay_per_drag ? decay_per_drag / decay : 1;
        double weight = downward_pull(it, own, row);
        compliance += 1 / (pull * rate * share);
        sag = lerp(sag, 1, weight / (pull + fabs(weight)));
        // The tilt under gravity g is g / (g + omega^2 l), which must come to `sag`.
        double spring = 1 / compliance, acceleration = spring * sag / fmax(1 - fabs(sag), 1e-3);
        if (sag > 0.9) acceleration = fmin(acceleration, weight * rate * share);
        stiffness[row] = rounded(fmin(sqrt(spring / length) / radians_per_stiffness, 1), 0.001);
        drag[row] = rounded(decay * share / decay_per_drag, 0.01);
        gravity[row] = rounded(fmin(fmax(acceleration / it->gravity, -100), 100), 0.01);
        double hit =
            curve_at(def->vrm.hit_radius, row, rows) * affine_size(it->bones[own->start].rest);
        radius[row] = own->unit > 0 ? rounded(fmin(hit / own->unit, 100), 0.01) : 0;
    }
    def->motion = SINEW_MOTION_SPRING;
    def->stiffness = curve_of(stiffness, rows);
    def->drag = curve_of(drag, rows);
    def->gravity_scale = curve_of(gravity, rows);
    def->radius = curve_of(radius, rows);
    def->taper = false;
    def->damping = def->friction = def->bounce = def->margin = (sinew_curve){0};
    def->vrm = sinew_default_chain().vrm;
    def->group = def->preset = NULL;
    return true;
}
