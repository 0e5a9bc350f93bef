// The mesh of a garment.
#include "sample/figure.h"

enum { POINTS_PER_TIE = 8, PLEATS_PER_TIE = 2, MESH_ROWS = 16 };

// The share of its length at which the hem's stripe begins.
static const double stripe_start = 0.93;

// Cloth above the first bones follows the hips, and lower down the thigh on its side.
static void bind_to_body(sample_binding *binding, const sample_skeleton *s, vec3 point) {
    double on_legs = 1 - smooth_step(0.42, 0.68, point.y), left = smooth_step(-0.1, 0.1, point.x);
    binding_add(binding, s->hips, 1 - on_legs);
    binding_add(binding, s->thigh[LEFT], on_legs * left);
    binding_add(binding, s->thigh[RIGHT], on_legs * (1 - left));
}

// Each vertex follows the two columns beside it, in proportion to its place between them.
static sample_binding bind(const sample_skeleton *s, int layer, int point, double row) {
    const sample_cloth *cloth = &s->garment->cloths[layer];
    double across = (double)(point % POINTS_PER_TIE) / POINTS_PER_TIE;
    sample_binding binding = {0};
    if (row < -0.5 && cloth->anchor != FROM_SHINS) return bound_to(s->hips);
    if (row < -0.5) {
        bind_to_body(&binding, s, sample_cloth_point(cloth, (double)point / POINTS_PER_TIE, row));
        return binding;
    }
    int level = row < cloth->rows ? (int)row : cloth->rows - 1;
    for (int next = 0; next < 2; next++) {
        int first = s->columns[layer][(point / POINTS_PER_TIE + next) % cloth->columns];
        int bone = first + level, anchor = s->bones[first].parent;
        int above = level > 0                     ? bone - 1
                    : cloth->anchor == FROM_SHINS ? s->bones[anchor].parent
                    : cloth->anchor == FROM_CHEST ? anchor
                                                  : s->hips;
        binding_add_span(&binding, above, bone, level < cloth->rows - 1 ? bone + 1 : bone,
                         row - level, next ? across : 1 - across);
    }
    return binding;
}

// Pleats only stand outwards, and the top rounds over the hips.
static vec3 pleated(const sample_cloth *cloth, double column, double row, double share) {
    vec3 point = sample_cloth_point(cloth, column, row);
    double fold = fabs(portable_sin(HALF_TURN * column * PLEATS_PER_TIE));
    double over_hips = 0.009 * portable_sin(HALF_TURN * saturate(share * (CLOTH_RINGS - 1)));
    return vec3_move(point, vec3_unit((vec3){point.x, 0, point.z}),
                     fold * cloth->pleat_depth * sqrt(share) + over_hips);
}

static void model_cloth(sample_surface *surface, const sample_skeleton *s, int layer) {
    const sample_cloth *cloth = &s->garment->cloths[layer];
    bool is_open = !cloth_is_closed(cloth);
    int points = (cloth->columns - is_open) * POINTS_PER_TIE + is_open;
    int first_vertex = surface->vertex_count, first_triangle = surface->triangle_count;
    surface_begin(surface);
    surface->is_open = is_open;
    for (int i = 0; i <= MESH_ROWS; i++) {
        double share = i == MESH_ROWS - 1 ? stripe_start : (double)i / MESH_ROWS;
        double row = (share - cloth->fixed_share) / (1 - cloth->fixed_share) * cloth->rows;
        for (int point = 0; point < points; point++)
            surface_add_vertex(surface, pleated(cloth, (double)point / POINTS_PER_TIE, row, share),
                               bind(s, layer, point, row));
        surface_end_row(surface, i == MESH_ROWS - 1 ? CREAM : cloth->colour);
    }
    // One side of each fold is darker, so that the pleats show in any light.
    for (int i = first_triangle; i < surface->triangle_count; i++) {
        sample_triangle *triangle = &surface->triangles[i];
        int point = (triangle->corners[0] - first_vertex) % points;
        if (point % (POINTS_PER_TIE / PLEATS_PER_TIE) == 0 && triangle->colour == cloth->colour)
            triangle->colour = cloth->fold_colour;
    }
}

void sample_model_skirt(sample_surface *surface, const sample_skeleton *skeleton) {
    for (int layer = 0; layer < skeleton->garment->cloth_count; layer++)
        model_cloth(surface, skeleton, layer);
}
