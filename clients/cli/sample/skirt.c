#include "sample/figure.h"

enum { POINTS_PER_TIE = 8, PLEATS_PER_TIE = 2 };

// In bones from the waist. The closer rows at the hem bound its stripe.
static const double rows[] = {0,    0.25, 0.5,  0.75, 1,    1.25, 1.5,  1.75, 2,
                              2.25, 2.5,  2.75, 3,    3.25, 3.5,  3.72, 4};
static const double stripe_end = 3.72;

// Each vertex follows the two columns beside it, in proportion to its place along the tie between
// them. The cloth then lies on the grid of bones and ties that the solver keeps off the legs.
static sample_binding bind(const sample_skeleton *s, int point, double row) {
    int level = row < SKIRT_BONES ? (int)row : SKIRT_BONES - 1;
    double across = (double)(point % POINTS_PER_TIE) / POINTS_PER_TIE;
    sample_binding binding = {0};
    for (int next = 0; next < 2; next++) {
        int bone = s->skirt[(point / POINTS_PER_TIE + next) % SKIRT_COLUMNS] + level;
        binding_add_span(&binding, s->bones[bone].parent, bone,
                         level < SKIRT_BONES - 1 ? bone + 1 : bone, row - level,
                         next ? across : 1 - across);
    }
    return binding;
}

// Pleats only stand outwards, so that the cloth is never nearer a leg than its bones are.
static vec3 pleated(double column, double row) {
    vec3 point = sample_skirt_point(column, row);
    double fold = fabs(sin(HALF_TURN * column * PLEATS_PER_TIE));
    double depth = 0.012 * sqrt(row / SKIRT_BONES);
    double over_hips = 0.009 * sin(HALF_TURN * saturate(row));
    return vec3_move(point, vec3_unit((vec3){point.x, 0, point.z}), fold * depth + over_hips);
}

void sample_model_skirt(sample_surface *surface, const sample_skeleton *skeleton) {
    surface_begin(surface);
    for (int i = 0; i < COUNT_OF(rows); i++) {
        for (int point = 0; point < SKIRT_COLUMNS * POINTS_PER_TIE; point++)
            surface_add_vertex(surface, pleated((double)point / POINTS_PER_TIE, rows[i]),
                               bind(skeleton, point, rows[i]));
        surface_end_row(surface, rows[i] == stripe_end ? CREAM : TEAL);
    }
    // One side of each fold is darker, so that the pleats show in any light.
    for (int i = 0; i < surface->triangle_count; i++) {
        sample_triangle *triangle = &surface->triangles[i];
        bool in_fold = triangle->corners[0] % (POINTS_PER_TIE / PLEATS_PER_TIE) == 0;
        if (in_fold && triangle->colour == TEAL) triangle->colour = PINE;
    }
}
