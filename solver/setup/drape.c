// Settings that vary down a garment's columns, with the part of the body that each bone covers.
#include "solver/setup/figure.h"

// The stiffness of a gown's hem, against that of its top.
static const double hem_softness = 0.22;

// How far a cape may sink towards the body, for each unit of its length.
static const double cape_inward_slope = 0.3;

// How far a skirt may sink into the hips, as a share of the figure's size.
static const double seat_slack = 0.003;

// In degrees a second. Cloth that hangs from a thigh would be whipped by the rest of a stride.
static const float fastest_felt_stride = 150;

// One list serves all the columns that it can, so that their group holds it.
static const strand *model_of(const figure *it, const strand *own) {
    if (own->sheet == NONE) return own;
    const strand *first = &it->strands[it->sheets[own->sheet].columns[0]];
    return first->count == own->count && first->unit > 0 ? first : own;
}

// 0 at the hip joint, 1 at the knee.
static double share_of_thigh(const figure *it, vec3 point) {
    double hip = hip_height(it), knee = height_of(it, origin_of(it, it->knees[0]));
    return hip > knee ? (hip - height_of(it, point)) / (hip - knee) : 0;
}

// Over the thighs a skirt must keep up with them. Past the knee it must fall, or a seated gown
// would stand out like a board.
static bool soften_past_knee(figure *it, strand *own) {
    const strand *model = model_of(it, own);
    float *values = NULL, firm = own->def.stiffness.value;
    if (!KEEP(it, values, own->count)) return false;
    for (uint32_t row = 0; row < own->count; row++) {
        vec3 middle = vec3_lerp(model->joints[row], model->joints[row + 1], 0.5);
        double fallen = smooth_step(0.6, 1.3, share_of_thigh(it, middle));
        values[row] = rounded(firm * lerp(1, hem_softness, fallen), 0.01);
    }
    own->def.stiffness = curve_of(values, own->count);
    return true;
}

// A capsule on the hips would press on the anchors, and make the cloth tremble. A backstop keeps it
// off them, and lets go below the seat.
static bool stop_at_hips(figure *it, strand *own) {
    const strand *model = model_of(it, own);
    float *values = NULL;
    if (!KEEP(it, values, own->count)) return false;
    double thigh = vec3_distance(origin_of(it, it->thighs[0]), origin_of(it, it->knees[0]));
    for (uint32_t row = 0; row < own->count; row++) {
        double below = fmax(share_of_thigh(it, model->joints[row + 1]) - 0.1, 0);
        values[row] =
            rounded(fmin((seat_slack * it->size + below * below * thigh) / model->unit, 100), 0.01);
    }
    own->def.backstop = curve_of(values, own->count);
    return true;
}

// Leaning forward would pour a cape round the sides.
static bool stop_at_back(figure *it, strand *own) {
    float *values = NULL;
    if (!KEEP(it, values, own->count)) return false;
    for (uint32_t row = 0; row < own->count; row++)
        values[row] = rounded(fmin(cape_inward_slope * (row + 1), 100), 0.01);
    own->def.backstop = curve_of(values, own->count);
    return true;
}

void sinew_setup_calm_stride(const figure *it, strand *own) {
    if (it->bones[own->start].region != REGION_THIGH) return;
    own->def.max_turn = fastest_felt_stride;
    if (own->is_new) own->def.turn_damping = (sinew_curve){.value = 1};
}

bool sinew_setup_drape(figure *it, strand *own) {
    if (own->kind == KIND_CAPE && !stop_at_back(it, own)) return false;
    bool is_skirt =
        own->kind != KIND_CAPE && own->covers_legs && it->thigh_count > 0 && own->unit > 0;
    if (is_skirt && it->bones[own->start].region != REGION_SHIN &&
        !(soften_past_knee(it, own) && stop_at_hips(it, own)))
        return false;
    own->common = own->def;
    if (is_skirt) sinew_setup_calm_stride(it, own);
    return true;
}
