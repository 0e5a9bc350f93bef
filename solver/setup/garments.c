// Tells which bones carry each garment and which it covers, for those who judge a result.
#include "solver/setup/figure.h"

#include <string.h>

static const char *garment_name(const strand *own) {
    return own->def.group ? own->def.group : sinew_setup_kind_name(own->kind);
}

// The last takes all that find no room.
static int32_t place_of(const char **names, uint32_t *count, const char *name) {
    uint32_t at = 0;
    while (at < *count && strcmp(names[at], name) != 0) at++;
    if (at == SINEW_MOST_GARMENTS) return SINEW_MOST_GARMENTS - 1;
    if (at == *count) names[(*count)++] = name;
    return (int32_t)at;
}

bool sinew_setup_list_garments(figure *it, sinew_garments *result) {
    const char **names = NULL;
    int32_t *worn = NULL, *of_strand = NULL;
    uint32_t *covered = NULL, count = 0, covering[REGION_COUNT] = {0};
    if (!KEEP(it, names, SINEW_MOST_GARMENTS) || !KEEP(it, worn, it->bone_count) ||
        !KEEP(it, covered, it->bone_count) || !BORROW(it, of_strand, it->strand_count))
        return false;
    for (uint32_t i = 0; i < it->strand_count; i++) {
        const strand *own = &it->strands[i];
        of_strand[i] = is_cloth(own->kind) && own->skin > 0
                           ? place_of(names, &count, garment_name(own))
                           : NONE;
        for (int part = 0; part < REGION_COUNT && of_strand[i] != NONE; part++)
            covering[part] |= (sinew_setup_covered_regions(own->kind) >> part & 1) << of_strand[i];
    }
    for (uint32_t i = 0; i < it->bone_count; i++) {
        const figure_bone *bone = &it->bones[i];
        worn[i] = bone->mover == NONE ? NONE : of_strand[bone->mover];
        if (bone->mover == NONE && bone->carrier != NONE)
            covered[i] =
                covering[it->bones[bone->double_of == NONE ? (int32_t)i : bone->double_of].region];
    }
    *result = (sinew_garments){{count, names}, worn, covered, (float)it->size};
    return true;
}
