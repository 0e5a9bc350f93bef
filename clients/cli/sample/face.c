// The head, and features that lie on it in thin layers.
#include "sample/figure.h"

enum { HEAD_SIDES = 32, HEAD_RINGS = 22, SPOT_SIDES = 20, SPOT_RINGS = 2, STROKE_STEPS = 12 };

static const double layer_height = 0.0007;

vec3 sample_head_point(double yaw, double pitch, double lift) {
    double below_eyes = (pitch + 0.55) / 0.40;
    double cheeks = 1 + 0.065 * exp(-below_eyes * below_eyes);
    return (vec3){(0.158 * cheeks + lift) * cos(pitch) * sin(yaw),
                  1.120 + (0.148 + lift) * sin(pitch),
                  (0.148 * cheeks + lift) * cos(pitch) * cos(yaw)};
}

static void add_skull(sample_surface *surface, int head) {
    surface_begin(surface);
    for (int ring = 0; ring <= HEAD_RINGS; ring++) {
        double pitch = HALF_TURN * (0.5 - (double)ring / HEAD_RINGS);
        for (int side = 0; side < (ring % HEAD_RINGS ? HEAD_SIDES : 1); side++)
            surface_add_vertex(surface, sample_head_point(FULL_TURN * side / HEAD_SIDES, pitch, 0),
                               bound_to(head));
        surface_end_row(surface, SKIN);
    }
}

// An oval on the left of the face, in radians.
typedef struct {
    double yaw, pitch, half_width, half_height;
    int layer;
    sample_colour colour;
} spot;

static void add_spot(sample_surface *surface, int head, spot s) {
    surface_begin(surface);
    for (int ring = 0; ring <= SPOT_RINGS; ring++) {
        double reach = (double)ring / SPOT_RINGS;
        for (int side = 0; side < (ring ? SPOT_SIDES : 1); side++) {
            double angle = FULL_TURN * side / SPOT_SIDES;
            vec3 point = sample_head_point(s.yaw + s.half_width * reach * cos(angle),
                                           s.pitch + s.half_height * reach * sin(angle),
                                           (double)s.layer * layer_height);
            surface_add_vertex(surface, point, bound_to(head));
        }
        surface_end_row(surface, s.colour);
    }
}

// A brush stroke along the rim of an oval, between two angles in degrees.
static void add_stroke(sample_surface *surface, int head, spot oval, double from, double to,
                       double radius) {
    sample_station stations[STROKE_STEPS + 1];
    for (int i = 0; i <= STROKE_STEPS; i++) {
        double t = (double)i / STROKE_STEPS, angle = lerp(from, to, t) * DEGREE;
        vec3 point = sample_head_point(oval.yaw + oval.half_width * cos(angle),
                                       oval.pitch + oval.half_height * sin(angle),
                                       (double)oval.layer * layer_height);
        stations[i] = (sample_station){point, radius * (0.4 + 0.6 * sin(HALF_TURN * t)), head,
                                       oval.colour, false};
    }
    surface_add_tube(surface, (sample_section){{0, 0, 1}, 1, 6, 1}, stations, COUNT_OF(stations));
}

static void add_eye(sample_surface *surface, int head, double side) {
    double yaw = 0.42 * side, iris = 0.405 * side, pitch = -0.17;
    // Both eyes catch the light from the same side.
    const spot spots[] = {
        {yaw, pitch, 0.190, 0.205, 1, WHITE},
        {iris, pitch, 0.150, 0.198, 2, INK},
        {iris, pitch - 0.020, 0.130, 0.164, 3, TEAL},
        {iris, pitch - 0.105, 0.092, 0.068, 4, MINT},
        {iris, pitch + 0.025, 0.080, 0.112, 5, INK},
        {iris - 0.058, pitch + 0.082, 0.050, 0.054, 6, WHITE},
        {iris + 0.062, pitch - 0.070, 0.023, 0.024, 6, WHITE},
        {0.66 * side, -0.45, 0.135, 0.066, 1, BLUSH},
    };
    for (int i = 0; i < COUNT_OF(spots); i++) add_spot(surface, head, spots[i]);
    add_stroke(surface, head, (spot){yaw, pitch, 0.198 * side, 0.200, 2, INK}, -5, 155, 0.0052);
    add_stroke(surface, head, (spot){yaw, 0.06, 0.19 * side, 0.11, 1, RUST}, 45, 130, 0.0032);
}

void sample_model_face(sample_surface *surface, const sample_skeleton *skeleton) {
    int head = skeleton->head;
    add_skull(surface, head);
    add_eye(surface, head, 1);
    add_eye(surface, head, -1);
    add_spot(surface, head, (spot){0, -0.36, 0.026, 0.018, 2, BLUSH});
    add_stroke(surface, head, (spot){0, -0.45, 0.125, 0.10, 1, INK}, 205, 335, 0.0027);
    // Normals that lean forward and up keep the chin out of a shadow that would read as a beard.
    for (int i = 0; i < surface->vertex_count; i++) surface->vertices[i].lean = (vec3){0, 0.3, 0.6};
}
