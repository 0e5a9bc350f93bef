#include "sample/figure.h"

enum { CAP_SIDES = 32, CAP_RINGS = 10, LOCK_SIDES = 8, LOCK_RINGS = 14, BACK_LOCKS = 11 };

static const double crown = HALF_TURN / 2;

// Darker hair under the locks, so that no scalp shows between them.
static void add_cap(sample_surface *surface, int head) {
    surface_begin(surface);
    for (int ring = 0; ring <= CAP_RINGS; ring++) {
        for (int side = 0; side < (ring ? CAP_SIDES : 1); side++) {
            double yaw = FULL_TURN * ((double)side / CAP_SIDES - 0.5);
            double hairline = lerp(0.48, -1.0, smooth_step(0.75, 1.55, fabs(yaw)));
            double pitch = lerp(crown, hairline, (double)ring / CAP_RINGS);
            vec3 point = sample_head_point(yaw, pitch, ring < CAP_RINGS ? 0.010 : 0);
            surface_add_vertex(surface, point, bound_to(head));
        }
        surface_end_row(surface, RUST);
    }
}

// A lock that lies on the head from the crown to a point. Angles are in radians.
typedef struct {
    double yaw, tip_yaw, tip_pitch, half_width;
} lock;

static void add_lock(sample_surface *surface, int head, lock l) {
    surface_begin(surface);
    for (int ring = 0; ring <= LOCK_RINGS; ring++) {
        double t = sin(crown * ring / LOCK_RINGS);
        double fullness = 1 - pow(t, 6);
        double yaw = lerp(l.yaw, l.tip_yaw, t * t * t), pitch = lerp(crown, l.tip_pitch, t);
        for (int side = 0; side < (ring % LOCK_RINGS ? LOCK_SIDES : 1); side++) {
            double angle = FULL_TURN * side / LOCK_SIDES;
            double lift = 0.014 + 0.011 * fullness * cos(angle) * sqrt(saturate(3 * t));
            vec3 point = sample_head_point(yaw + l.half_width * fullness * sin(angle), pitch, lift);
            surface_add_vertex(surface, point, bound_to(head));
        }
        surface_end_row(surface, FUR);
    }
}

static void add_locks(sample_surface *surface, int head) {
    static const lock fringe[] = {
        {0.04, -0.04, 0.02, 0.27}, {0.42, 0.50, 0.20, 0.26},    {-0.36, -0.52, 0.17, 0.26},
        {0.78, 0.90, -0.14, 0.25}, {-0.76, -0.90, -0.14, 0.25},
    };
    for (int i = 0; i < COUNT_OF(fringe); i++) add_lock(surface, head, fringe[i]);
    for (int i = 0; i < BACK_LOCKS; i++) {
        double yaw = lerp(1.2, FULL_TURN - 1.2, (double)i / (BACK_LOCKS - 1));
        add_lock(surface, head, (lock){yaw, yaw, -0.86 + 0.2 * cos(yaw), 0.30});
    }
}

static void add_pigtail(sample_surface *surface, const sample_skeleton *s, int side) {
    static const double radii[PIGTAIL_BONES + 1] = {0.022, 0.046, 0.058, 0.052, 0.032, 0.003};
    sample_station stations[PIGTAIL_BONES + 1];
    sample_strand_stations(stations, s, s->pigtail[side], radii, COUNT_OF(stations), FUR);
    stations[4].tufted = true;
    stations[4].colour = stations[5].colour = CREAM;
    surface_add_tube(surface, (sample_section){{0, 0, 1}, 0.9, 14, 3}, stations,
                     COUNT_OF(stations));
    surface_add_ellipsoid(surface, stations[0].center, (vec3){0.026, 0.038, 0.038}, s->head, TEAL);
}

static void add_side_lock(sample_surface *surface, const sample_skeleton *s, int side) {
    static const double radii[LOCK_BONES + 1] = {0.018, 0.026, 0.020, 0.002};
    sample_station stations[LOCK_BONES + 1];
    sample_strand_stations(stations, s, s->lock[side], radii, COUNT_OF(stations), FUR);
    surface_add_tube(surface, (sample_section){on_side(side, (vec3){-0.7, 0, 1}), 0.6, 10, 3},
                     stations, COUNT_OF(stations));
}

static void add_ear(sample_surface *surface, const sample_skeleton *s, int side) {
    static const double radii[EAR_BONES + 1] = {0.060, 0.050, 0.006};
    const sample_section section = {on_side(side, (vec3){1, 0, -0.2}), 0.42, 14, 4};
    sample_station stations[EAR_BONES + 1];
    sample_strand_stations(stations, s, s->ear[side], radii, COUNT_OF(stations), FUR);
    surface_add_tube(surface, section, stations, COUNT_OF(stations));

    // The lining is a smaller ear that stands out of the front of the first.
    stations[2].center = vec3_lerp(stations[1].center, stations[2].center, 0.66);
    static const double forward[EAR_BONES + 1] = {0.014, 0.012, 0.009};
    for (int i = 0; i < COUNT_OF(stations); i++) {
        stations[i].center =
            vec3_move(stations[i].center, on_side(side, (vec3){0.2, 0, 1}), forward[i]);
        stations[i].radius *= 0.66;
        stations[i].colour = CREAM;
    }
    surface_add_tube(surface, section, stations, COUNT_OF(stations));
}

void sample_model_hair(sample_surface *surface, const sample_skeleton *skeleton) {
    add_cap(surface, skeleton->head);
    add_locks(surface, skeleton->head);
    for (int side = 0; side < SIDES; side++) {
        add_pigtail(surface, skeleton, side);
        add_side_lock(surface, skeleton, side);
        add_ear(surface, skeleton, side);
    }
    static const double radii[COWLICK_BONES + 1] = {0.007, 0.013, 0.002};
    sample_station cowlick[COWLICK_BONES + 1];
    sample_strand_stations(cowlick, skeleton, skeleton->cowlick, radii, COUNT_OF(cowlick), FUR);
    surface_add_tube(surface, (sample_section){{1, 0, 0}, 0.6, 8, 5}, cowlick, COUNT_OF(cowlick));
}
