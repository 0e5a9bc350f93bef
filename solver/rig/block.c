// Packs each wave's islands and lone strands into blocks, and lays out their state.
#include "solver/base/minmax.h"
#include "solver/math/sets.h"
#include "solver/rig/compiler.h"

#include <stdlib.h>

// Fewer lone strands than this would leave too much of an interleaved block empty.
enum { FEWEST_INTERLEAVED = 6 };

// Impulses that a segment remembers: of contacts, and as many again of limits or of other strands.
enum { CONTACT_SLOTS = 4, TIE_SLOTS = 4 };

typedef struct {
    uint32_t size, longest;
    int32_t number; // within its block
    bool self_collides;
} island_facts;

typedef struct {
    uint64_t major, minor;
    uint32_t strand;
} keyed_strand;

static int compare_keys(const void *a, const void *b) {
    const keyed_strand *left = a, *right = b;
    if (left->major != right->major) return left->major < right->major ? -1 : 1;
    return (left->minor > right->minor) - (left->minor < right->minor);
}

// In a wave, all the strands that meet other strands are one island.
static bool form_islands(compiler *build, island_facts *islands) {
    const sinew_rig *rig = build->rig;
    uint32_t *first_of_wave = NULL;
    if (!BORROW(build, first_of_wave, rig->wave_count)) return false;
    for (uint32_t i = rig->strand_count; i-- > 0;)
        if (sinew_meets_strands(build, &rig->strands[i])) first_of_wave[rig->strands[i].wave] = i;
    for (uint32_t i = 0; i < rig->strand_count; i++)
        if (sinew_meets_strands(build, &rig->strands[i]))
            join_sets(build->groups, i, first_of_wave[rig->strands[i].wave]);
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        island_facts *own = &islands[set_leader(build->groups, i)];
        own->size++;
        own->number = NONE;
        own->longest = MAX(own->longest, rig->strands[i].count);
        own->self_collides |= sinew_meets_strands(build, &rig->strands[i]);
    }
    return true;
}

// Strands of one length lie together, so that few lanes idle. Large islands come first: they are
// the longest jobs.
static keyed_strand key_of(const compiler *build, const island_facts *islands, uint32_t index) {
    const strand *own = &build->rig->strands[index];
    uint32_t first = set_leader(build->groups, index);
    bool is_small = islands[first].size <= BLOCK_LANES / 2;
    uint32_t rank =
        (uint32_t)own->vrm << 31 | (uint32_t)is_small << 30 | ((1U << 24) - islands[first].longest);
    return (keyed_strand){(uint64_t)own->wave << 32 | rank, (uint64_t)first << 32 | index, index};
}

// A shorter strand may ride along in a block's spare lanes, but a longer one would add rows.
static bool fits(const sinew_rig *rig, const block *open, uint32_t rows, const strand *next,
                 const island_facts *island) {
    const strand *first = &rig->strands[rig->schedule[open->first]];
    return first->wave == next->wave && first->vrm == next->vrm && island->longest <= rows &&
           open->count + island->size <= BLOCK_LANES;
}

static void fill_blocks(compiler *build, island_facts *islands, keyed_strand *keys) {
    sinew_rig *rig = build->rig;
    block *open = NULL;
    for (uint32_t at = 0, rows = 0, numbered = 0; at < rig->strand_count; at++) {
        uint32_t index = rig->schedule[at] = keys[at].strand;
        strand *own = &rig->strands[index];
        island_facts *island = &islands[set_leader(build->groups, index)];
        if (island->number == NONE) {
            if (!open || !fits(rig, open, rows, own, island)) {
                open = &rig->blocks[rig->block_count++];
                *open = (block){.first = at, .loose = true};
                rows = island->longest;
                numbered = 0;
            }
            island->number = (int32_t)numbered++;
        }
        open->count++;
        open->self_collides |= island->self_collides;
        open->loose &=
            island->size == 1 && !island->self_collides && open->count < FEWEST_INTERLEAVED;
        own->island = (uint32_t)island->number;
        build->strands[index].block = rig->block_count - 1;
        rig->waves[own->wave + 1].first_scheduled = at + 1;
        rig->waves[own->wave + 1].first_block = rig->block_count;
        keys[at] = (keyed_strand){(uint64_t)rig->block_count << 32 | (UINT32_MAX - own->count),
                                  index, index};
    }
    qsort(keys, rig->strand_count, sizeof *keys, compare_keys);
    for (uint32_t at = 0; at < rig->strand_count; at++) rig->schedule[at] = keys[at].strand;
    rig->waves[rig->wave_count + 1].first_scheduled = rig->strand_count;
    rig->waves[rig->wave_count + 1].first_block = rig->block_count;
}

// Gives the floats that it takes from `at` on, which is a multiple of 16.
static size_t lay_out(sinew_rig *rig, const block *own, size_t at) {
    uint32_t rows = 0, segments = 0;
    for (uint32_t i = 0, group_start = 0; i < own->count; i++) {
        strand *member = &rig->strands[rig->schedule[own->first + i]];
        segments += member->count;
        member->stride = own->loose ? 1 : BLOCK_LANES;
        if (i % member->stride == 0) {
            group_start = rows;
            rows += member->count;
        }
        member->storage =
            (uint32_t)(at + (size_t)group_start * SEGMENT_STATE_FLOATS * member->stride +
                       i % member->stride);
    }
    size_t floats = (size_t)rows * SEGMENT_STATE_FLOATS * (own->loose ? 1 : BLOCK_LANES);
    if (!own->loose) {
        rig->extent.block_strands = MAX(rig->extent.block_strands, own->count);
        rig->extent.block_segments = MAX(rig->extent.block_segments, segments);
        rig->extent.block_rows = MAX(rig->extent.block_rows, rows);
    }
    return (floats + BLOCK_LANES - 1) / BLOCK_LANES * BLOCK_LANES;
}

static uint32_t count_slots(const sinew_rig *rig) {
    bool limited = false, paired = false;
    for (uint32_t i = 0; i < rig->strand_count; i++)
        limited |= (rig->strands[i].needs & (NEEDS_LIMITS | NEEDS_TETHER)) != 0;
    for (uint32_t i = 0; i < rig->block_count; i++) paired |= rig->blocks[i].self_collides;
    return CONTACT_SLOTS * (1U + limited + paired) + (rig->tie_count ? TIE_SLOTS : 0);
}

bool sinew_form_blocks(compiler *build) {
    sinew_rig *rig = build->rig;
    island_facts *islands = NULL;
    keyed_strand *keys = NULL;
    if (!BORROW(build, islands, rig->strand_count) || !BORROW(build, keys, rig->strand_count) ||
        !KEEP(build, rig->schedule, rig->strand_count) ||
        !KEEP(build, rig->blocks, rig->strand_count) ||
        !KEEP(build, rig->waves, rig->wave_count + 2) || !form_islands(build, islands))
        return false;
    for (uint32_t i = 0; i < rig->strand_count; i++) keys[i] = key_of(build, islands, i);
    qsort(keys, rig->strand_count, sizeof *keys, compare_keys);
    fill_blocks(build, islands, keys);
    size_t floats = 0;
    for (uint32_t i = 0; i < rig->block_count; i++) floats += lay_out(rig, &rig->blocks[i], floats);
    if (floats > INT32_MAX)
        return sinew_fail(build->error, SINEW_LIMIT_EXCEEDED,
                          "chains: too many bones and full dummies");
    rig->state_floats = (uint32_t)floats;
    rig->extent.strands = rig->strand_count;
    rig->extent.colliders = rig->collider_count;
    rig->slots = count_slots(rig);
    return true;
}
