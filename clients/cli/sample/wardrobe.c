#include "sample/wardrobe.h"

#include <string.h>

#define WAIST \
    { 0.104, 0.722, 0.086 }
#define KNEE_LENGTH                                                                   \
    {                                                                                 \
        WAIST, {0.156, 0.642, 0.112}, {0.177, 0.546, 0.119}, {0.189, 0.444, 0.122}, { \
            0.195, 0.340, 0.122                                                       \
        }                                                                             \
    }
#define THIGH_LENGTH                                                                  \
    {                                                                                 \
        WAIST, {0.146, 0.660, 0.108}, {0.170, 0.598, 0.122}, {0.186, 0.536, 0.134}, { \
            0.200, 0.474, 0.146                                                       \
        }                                                                             \
    }
#define ANKLE_LENGTH                                                                  \
    {                                                                                 \
        WAIST, {0.178, 0.600, 0.128}, {0.206, 0.432, 0.156}, {0.228, 0.262, 0.182}, { \
            0.248, 0.092, 0.206                                                       \
        }                                                                             \
    }
#define OVER_KNEE_LENGTH                                                     \
    {                                                                        \
        {0.112, 0.722, 0.094}, {0.164, 0.670, 0.126}, {0.196, 0.616, 0.146}, \
            {0.216, 0.560, 0.160}, {                                         \
            0.232, 0.502, 0.172                                              \
        }                                                                    \
    }
#define FROM_SHOULDERS                                                       \
    {                                                                        \
        {0.092, 0.935, 0.086}, {0.150, 0.820, 0.128}, {0.186, 0.690, 0.146}, \
            {0.208, 0.555, 0.160}, {                                         \
            0.226, 0.420, 0.172                                              \
        }                                                                    \
    }

static const sample_garment garments[] = {
    {"pleated",
     1,
     {{"skirt", 10, 4, 0, 360, KNEE_LENGTH, FROM_HIPS, 0, 0.012, TEAL, PINE}},
     false,
     false},
    {"short",
     1,
     {{"skirt", 14, 3, 0, 360, THIGH_LENGTH, FROM_HIPS, 0, 0.005, CORAL, CORAL}},
     false,
     false},
    {"panels",
     1,
     {{"skirt", 4, 1, 45, 360, THIGH_LENGTH, FROM_HIPS, 0.1, 0, GOLD, GOLD}},
     false,
     false},
    {"gown",
     1,
     {{"gown", 12, 4, 0, 360, ANKLE_LENGTH, FROM_HIPS, 0, 0.01, TEAL, PINE}},
     false,
     false},
    {"coat", 1, {{"coat", 7, 3, 25, 310, KNEE_LENGTH, FROM_HIPS, 0, 0, RUST, RUST}}, false, false},
    {"cape",
     1,
     {{"cape", 5, 4, 125, 110, FROM_SHOULDERS, FROM_CHEST, 0, 0.006, CORAL, CORAL}},
     false,
     true},
    {"layered",
     2,
     {{"skirt", 8, 3, 22.5, 360, KNEE_LENGTH, FROM_HIPS, 0, 0, TEAL, TEAL},
      {"overskirt", 8, 2, 0, 360, OVER_KNEE_LENGTH, FROM_HIPS, 0, 0, CORAL, CORAL}},
     false,
     false},
    {"thighs",
     1,
     {{"skirt", 6, 2, 30, 360, THIGH_LENGTH, FROM_THIGHS, 0.3, 0.005, PINE, PINE}},
     true,
     false},
    {"shins",
     1,
     {{"gown", 8, 2, 22.5, 360, ANKLE_LENGTH, FROM_SHINS, 0.6, 0, MINT, MINT}},
     false,
     false},
};

const sample_garment *sample_find_garment(const char *name) {
    for (size_t i = 0; name && i < sizeof garments / sizeof *garments; i++)
        if (strcmp(garments[i].name, name) == 0) return &garments[i];
    return garments;
}

vec3 sample_cloth_point(const sample_cloth *cloth, double column, double row) {
    double place = lerp(cloth->fixed_share, 1, row / cloth->rows) * (CLOTH_RINGS - 1);
    int above = (int)fmin(fmax(place, 0), CLOTH_RINGS - 2);
    vec3 ring = vec3_lerp(cloth->rings[above], cloth->rings[above + 1], place - above);
    double step = cloth->span / (cloth->columns - !cloth_is_closed(cloth));
    double angle = (cloth->first_angle + step * column) * DEGREE;
    return (vec3){ring.x * portable_sin(angle), ring.y, ring.z * portable_cos(angle)};
}
