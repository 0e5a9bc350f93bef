// The connected pieces of the skin. Exporters split a vertex at every seam of its texture, so
// vertices in one place count as one.
#include "solver/math/sets.h"
#include "solver/setup/figure.h"

#include <string.h>

static uint64_t hash_place(const float *place) {
    uint64_t hash = 0;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t bits;
        memcpy(&bits, &(float){place[axis] + 0.0f}, sizeof bits); // the sum turns -0 into 0
        hash = (hash ^ hash >> 29 ^ bits) * UINT64_C(0x9E3779B97F4A7C15);
    }
    return hash >> 32;
}

// Open addressing. A slot holds a vertex plus 1. A long run is left unsearched, so that no mesh can
// make this slow.
static void weld(const sinew_mesh_def *mesh, uint32_t *slots, size_t slot_count, uint32_t *sets) {
    enum { MOST_PROBES = 32 };
    for (uint32_t vertex = 0; vertex < mesh->vertices_count / 3; vertex++) {
        const float *place = mesh->vertices + 3 * (size_t)vertex;
        sets[vertex] = vertex;
        uint64_t hash = hash_place(place);
        for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
            uint32_t *slot = &slots[(hash + probe) % slot_count];
            if (*slot == 0) *slot = vertex + 1;
            const float *other = mesh->vertices + 3 * (size_t)(*slot - 1);
            if (other[0] != place[0] || other[1] != place[1] || other[2] != place[2]) continue;
            sets[vertex] = *slot - 1;
            break;
        }
    }
}

uint32_t *sinew_setup_find_islands(figure *it, const sinew_mesh_def *mesh) {
    uint32_t count = mesh->vertices_count / 3, *sets = NULL, *slots = NULL;
    size_t slot_count = 2 * (size_t)count + 1;
    if (!BORROW(it, sets, count) || !BORROW(it, slots, slot_count)) return NULL;
    weld(mesh, slots, slot_count, sets);
    for (size_t corner = 0; corner < mesh->triangles_count; corner++)
        join_sets(sets, mesh->triangles[corner], mesh->triangles[corner - corner % 3]);
    // The slots now give each set its number, plus 1.
    memset(slots, 0, slot_count * sizeof *slots);
    uint32_t *islands = slots + count;
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        uint32_t *number = &slots[set_leader(sets, vertex)];
        if (*number == 0) *number = ++it->island_count;
        islands[vertex] = *number - 1;
    }
    return islands;
}

typedef struct {
    float skin, cloth, feet; // in samples
} island;

// The top of a gown is often weighted to the thighs, and must not be taken for them. A piece that
// has a foot is the body itself, with the garment modelled onto it.
bool sinew_setup_mark_garment_skin(figure *it) {
    island *islands = NULL;
    double feet = 0;
    if (it->sample_count == 0) return true;
    if (!BORROW(it, islands, it->island_count)) return false;
    for (const skin_sample *sample = it->samples; sample < it->samples + it->sample_count;
         sample++) {
        const figure_bone *bone = &it->bones[sample->bones[0]];
        bool is_foot = bone->mover == NONE && bone->region == REGION_FOOT;
        islands[sample->island].skin++;
        islands[sample->island].cloth +=
            bone->mover != NONE && it->strands[bone->mover].covers_legs;
        islands[sample->island].feet += is_foot;
        feet += is_foot;
    }
    for (skin_sample *sample = it->samples; sample < it->samples + it->sample_count; sample++) {
        const island *own = &islands[sample->island];
        sample->is_garment = own->cloth > 0.03 * own->skin && own->feet <= 0.2 * feet;
    }
    return true;
}
