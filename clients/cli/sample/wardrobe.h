// The garments that the sample can wear, each rigged as one kind of real avatar is.
#ifndef SINEW_CLI_SAMPLE_WARDROBE_H
#define SINEW_CLI_SAMPLE_WARDROBE_H

#include "sample/surface.h"

#define SAMPLE_GARMENTS "pleated|short|panels|gown|coat|cape|layered|thighs|shins"

enum { CLOTH_RINGS = 5, MOST_COLUMNS = 14, MOST_ROWS = 4, MOST_CLOTHS = 2 };

typedef enum {
    FROM_HIPS,
    FROM_CHEST,
    FROM_THIGHS, // but for the columns at the sides, which hang from the hips
    FROM_SHINS,  // the cloth above them follows the thighs
} cloth_anchor;

typedef struct {
    const char *name; // of its bones
    int columns, rows;
    double first_angle; // of its first column, in degrees from the front
    double span;        // in degrees, to its last column; 360 closes it
    // Half the width, the height and half the depth, at even steps from its top to its hem.
    vec3 rings[CLOTH_RINGS];
    cloth_anchor anchor;
    double fixed_share; // of its length, above its first bones
    double pleat_depth;
    sample_colour colour, fold_colour;
} sample_cloth;

typedef struct {
    const char *name;
    int cloth_count;
    sample_cloth cloths[MOST_CLOTHS];
    bool lacks_thighs; // their mesh is left out where the garment hides it
    bool lacks_tail;
} sample_garment;

// One of SAMPLE_GARMENTS; NULL gives the first.
const sample_garment *sample_find_garment(const char *name);

static inline bool cloth_is_closed(const sample_cloth *cloth) { return cloth->span == 360; }

// The cloth at rest. Whole numbers are its joints. Rows below 0 lie above its first bones.
vec3 sample_cloth_point(const sample_cloth *cloth, double column, double row);

#endif
