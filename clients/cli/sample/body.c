#include "sample/figure.h"

static vec3 joint(const sample_skeleton *s, int bone) { return s->bones[bone].position; }

void sample_strand_stations(sample_station *stations, const sample_skeleton *skeleton, int first,
                            const double *radii, int count, sample_colour colour) {
    for (int i = 0; i < count; i++) {
        int bone = first + (i < count - 1 ? i : i - 1);
        stations[i] = (sample_station){joint(skeleton, first + i), radii[i], bone, colour, false};
    }
}

static void add_torso(sample_surface *surface, const sample_skeleton *s) {
    const sample_station torso[] = {
        {{0, 0.655, 0}, 0.104, s->hips, NAVY, false},
        {{0, 0.715, 0}, 0.094, s->hips, CREAM, false},
        {{0, 0.765, 0}, 0.097, s->spine, CREAM, false},
        {{0, 0.805, 0.002}, 0.103, s->spine, GOLD, false},
        {{0, 0.830, 0.002}, 0.106, s->chest, CREAM, false},
        {{0, 0.880, 0}, 0.104, s->chest, CREAM, false},
    };
    surface_add_tube(surface, (sample_section){{1, 0, 0}, 0.78, 24, 2}, torso, COUNT_OF(torso));
    const sample_station neck[] = {
        {{0, 0.930, 0}, 0.036, s->neck, SKIN, false},
        {{0, 1.000, 0}, 0.034, s->head, SKIN, false},
    };
    surface_add_tube(surface, (sample_section){{1, 0, 0}, 1, 10, 2}, neck, COUNT_OF(neck));
}

// A level ring with an oval section: `radii` is its half width, half height and half depth.
static void add_band(sample_surface *surface, vec3 center, vec3 radii, double thickness, int bone,
                     sample_colour colour) {
    enum { SIDES_ROUND = 28, RINGS = 10 };
    surface_begin(surface);
    for (int ring = 0; ring <= RINGS; ring++) {
        // The seam lies on the inside, out of sight.
        double over = FULL_TURN * ((double)ring / RINGS - 0.25), out = thickness * sin(over);
        for (int side = 0; side < SIDES_ROUND; side++) {
            double angle = FULL_TURN * side / SIDES_ROUND;
            vec3 offset = {(radii.x + out) * sin(angle), radii.y * cos(over),
                           (radii.z + out) * cos(angle)};
            surface_add_vertex(surface, vec3_add(center, offset), bound_to(bone));
        }
        surface_end_row(surface, colour);
    }
}

static void add_belt_and_scarf(sample_surface *surface, const sample_skeleton *s) {
    add_band(surface, (vec3){0, 0.726, 0}, (vec3){0.100, 0.017, 0.081}, 0.012, s->hips, LEATHER);
    surface_add_ellipsoid(surface, (vec3){0, 0.726, 0.092}, (vec3){0.019, 0.017, 0.007}, s->hips,
                          GOLD);
    add_band(surface, (vec3){0, 0.952, 0.002}, (vec3){0.058, 0.027, 0.052}, 0.024, s->neck, CORAL);

    static const double radii[SCARF_BONES + 1] = {0.018, 0.024, 0.028, 0.029};
    sample_station end[SCARF_BONES + 1];
    sample_strand_stations(end, s, s->scarf, radii, COUNT_OF(end), CORAL);
    surface_add_tube(surface, (sample_section){{1, 0, -0.3}, 0.3, 10, 3}, end, COUNT_OF(end));
}

static void add_arm(sample_surface *surface, const sample_skeleton *s, int side) {
    int upper = s->upper_arm[side], lower = s->forearm[side], hand = s->hand[side];
    vec3 shoulder = joint(s, upper), elbow = joint(s, lower), wrist = joint(s, hand);
    const sample_station sleeve[] = {
        {vec3_move(shoulder, on_side(side, (vec3){-1, 0, 0}), 0.012), 0.036, upper, CREAM, false},
        {vec3_lerp(shoulder, elbow, 0.5), 0.036, upper, CREAM, false},
        {elbow, 0.036, lower, CREAM, false},
        {vec3_lerp(elbow, wrist, 0.55), 0.039, lower, CREAM, false},
        {vec3_lerp(elbow, wrist, 0.80), 0.031, lower, GOLD, false},
        {vec3_lerp(elbow, wrist, 0.95), 0.026, lower, GOLD, false},
    };
    surface_add_tube(surface, (sample_section){{0, 0, 1}, 1, 14, 3}, sleeve, COUNT_OF(sleeve));

    const sample_station palm[] = {
        {wrist, 0.020, hand, SKIN, false},
        {vec3_lerp(elbow, wrist, 1.25), 0.029, hand, SKIN, false},
        {vec3_lerp(elbow, wrist, 1.42), 0.027, hand, SKIN, false},
    };
    surface_add_tube(surface, (sample_section){{0, 0, 1}, 0.72, 12, 2}, palm, COUNT_OF(palm));
    vec3 knuckle = vec3_lerp(elbow, wrist, 1.2);
    const sample_station thumb[] = {
        {vec3_add(knuckle, (vec3){0, 0, 0.012}), 0.013, hand, SKIN, false},
        {vec3_add(knuckle, on_side(side, (vec3){-0.008, -0.014, 0.034})), 0.010, hand, SKIN, false},
    };
    surface_add_tube(surface, (sample_section){{1, 0, 0}, 1, 8, 1}, thumb, COUNT_OF(thumb));
}

void sample_model_body(sample_surface *surface, const sample_skeleton *skeleton) {
    add_torso(surface, skeleton);
    add_belt_and_scarf(surface, skeleton);
    for (int side = 0; side < SIDES; side++) add_arm(surface, skeleton, side);
}

static void add_leg(sample_surface *surface, const sample_skeleton *s, int side) {
    int thigh = s->thigh[side], shin = s->shin[side], foot = s->foot[side];
    vec3 hip = joint(s, thigh), knee = joint(s, shin), ankle = joint(s, foot);
    const sample_station leg[] = {
        {hip, 0.069, thigh, NAVY, false},
        {vec3_lerp(hip, knee, 0.38), 0.064, thigh, NAVY, false},
        {vec3_lerp(hip, knee, 0.74), 0.056, thigh, NAVY, false},
        {knee, 0.050, shin, NAVY, false},
        {vec3_lerp(knee, ankle, 0.28), 0.048, shin, NAVY, false},
        {vec3_lerp(knee, ankle, 0.56), 0.044, shin, LEATHER, false},
        {vec3_lerp(knee, ankle, 0.80), 0.042, shin, LEATHER, false},
        {ankle, 0.043, foot, LEATHER, false},
    };
    int hidden = s->garment->lacks_thighs ? 1 : 0;
    surface_add_tube(surface, (sample_section){{1, 0, 0}, 1, 18, 3}, leg + hidden,
                     COUNT_OF(leg) - hidden);
    add_band(surface, leg[5].center, (vec3){0.044, 0.021, 0.044}, 0.013, shin, CREAM);

    const sample_station boot[] = {
        {{ankle.x, 0.042, -0.010}, 0.046, foot, LEATHER, false},
        {{ankle.x, 0.042, 0.030}, 0.047, foot, LEATHER, false},
        {{ankle.x, 0.040, 0.072}, 0.046, foot, LEATHER, false},
    };
    surface_add_tube(surface, (sample_section){{1, 0, 0}, 0.85, 14, 2}, boot, COUNT_OF(boot));
    surface_add_ellipsoid(surface, (vec3){ankle.x, 0.012, 0.031}, (vec3){0.046, 0.012, 0.074}, foot,
                          INK);
}

void sample_model_legs(sample_surface *surface, const sample_skeleton *skeleton) {
    for (int side = 0; side < SIDES; side++) add_leg(surface, skeleton, side);
}

void sample_model_tail(sample_surface *surface, const sample_skeleton *skeleton) {
    if (skeleton->garment->lacks_tail) return;
    static const double radii[TAIL_BONES + 1] = {0.020, 0.038, 0.068, 0.088, 0.086, 0.058, 0.005};
    sample_station tail[TAIL_BONES + 1];
    sample_strand_stations(tail, skeleton, skeleton->tail, radii, COUNT_OF(tail), FUR);
    tail[4].tufted = true;
    tail[4].colour = tail[5].colour = tail[6].colour = CREAM;
    surface_add_tube(surface, (sample_section){{1, 0, 0}, 1, 20, 3}, tail, COUNT_OF(tail));
}
