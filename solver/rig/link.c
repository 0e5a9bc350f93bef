// Turns links into ties, and gives the ties an order that no vector width affects.
#include "solver/math/angle.h"
#include "solver/math/sets.h"
#include "solver/rig/compiler.h"

#include <stdlib.h>

// Links are walked twice: to count the ties, so that the budget is checked first, then to make
// them.
typedef struct {
    compiler *build;
    uint32_t index;
    const sinew_link_def *def;
    int32_t *excluded;
    size_t count;
    tie *ties; // NULL while counting
} linker;

// The inverse of a spring's strength: that of 10 Hz at one half, rigid at 1.
static float give_of(float firmness) {
    float seconds = (1 - firmness) / (2 * PI * 10 * firmness);
    return firmness >= 1 ? 0 : firmness > 1e-6f ? seconds * seconds : FAR;
}

// Point 1 to `dummies` is a dummy; the one after is the far end.
static tie_end end_on(const limb *own, uint32_t point_index) {
    if (own->pieces > 1) return (tie_end){own->strand, own->row + point_index - 1, 1};
    return (tie_end){own->strand, own->row, (float)point_index / (float)(own->dummies + 1)};
}

static bool is_excluded(const linker *link, const limb *a, const limb *b) {
    for (uint32_t i = 0; i + 1 < link->def->exclude.count; i += 2) {
        uint32_t first = (uint32_t)link->excluded[i], second = (uint32_t)link->excluded[i + 1];
        if ((first == a->bone && second == b->bone) || (first == b->bone && second == a->bone))
            return true;
    }
    return false;
}

static void add_tie(linker *link, const limb *a, uint32_t on_a, const limb *b, uint32_t on_b) {
    const sinew_link_def *def = link->def;
    tie *made = &link->ties[link->count++];
    *made = (tie){
        .a = end_on(a, on_a),
        .b = end_on(b, on_b),
        .stretch_give = give_of(def->stiffness),
        .squeeze_give = give_of(def->compression),
        // Pushing further than resolves the contact would ring; it keeps a wider berth instead.
        .feedback_give = give_of(def->feedback),
        .clearance = greater(def->feedback, 1.0f),
    };
    made->along_a = made->a.along;
    made->along_b = made->b.along;
    made->length =
        norm(offset_from(rest_point(link->build, made->a), rest_point(link->build, made->b)));
    if (made->length <= a->radius + b->radius || is_excluded(link, a, b)) return;
    made->bridges = (float)def->subdivision;
    made->pushes = def->subdivision > 0 && made->feedback_give < FAR;
    link->build->rig->info.dummies.bridge += (uint32_t)def->subdivision;
}

static void tie_limbs(linker *link, const limb *a, const limb *b) {
    if (a->dummies < b->dummies) {
        const limb *held = a;
        a = b;
        b = held;
    }
    uint32_t dummies = b->dummies ? a->dummies : 0;
    if (!link->ties) {
        link->count += dummies + 1;
        return;
    }
    for (uint32_t on_a = 1; on_a <= dummies; on_a++) {
        uint32_t on_b = (2 * on_a * (b->dummies + 1) + a->dummies + 1) / (2 * (a->dummies + 1));
        add_tie(link, a, on_a, b, on_b < 1 ? 1 : on_b > b->dummies ? b->dummies : on_b);
    }
    add_tie(link, a, a->dummies + 1, b, b->dummies + 1);
}

static bool join(linker *link, uint32_t a, uint32_t b) {
    compiler *build = link->build;
    const strand *ends[2] = {&build->rig->strands[a], &build->rig->strands[b]};
    if (a == b)
        return REFUSE(build, "links[%u]: it ties chain '%s' to itself", link->index,
                      build->rig->chain_names[ends[0]->chain]);
    for (int i = 0; i < 2; i++)
        if (ends[i]->vrm)
            return REFUSE(build, "links[%u]: chain '%s' has `vrm` motion, which takes no links",
                          link->index, build->rig->chain_names[ends[i]->chain]);
    join_sets(build->groups, a, b);
    return true;
}

// The chain's first strand, or NONE with an error.
static int32_t find_column(linker *link, const char *name) {
    compiler *build = link->build;
    const char *path = sinew_path(build, "links", link->index, ".chains");
    int32_t found = NONE;
    for (uint32_t i = 0; i < build->rig->chain_count; i++) {
        if (strcmp(build->rig->chain_names[i], name) != 0) continue;
        if (found != NONE) {
            REFUSE(build, "%s: chains %d and %u are both named '%s'", path, found, i, name);
            return NONE;
        }
        found = (int32_t)i;
    }
    if (found == NONE) {
        sinew_spelling spelling = {.wanted = name};
        for (uint32_t i = 0; i < build->rig->chain_count; i++)
            sinew_spelling_offer(&spelling, build->rig->chain_names[i]);
        sinew_fail_unknown(build->error, path, "chain", &spelling);
        return NONE;
    }
    if (build->chains[found].main_strand == NONE)
        REFUSE(build, "%s: chain '%s' has no length", path, name);
    return build->chains[found].main_strand;
}

static bool link_chains(linker *link) {
    compiler *build = link->build;
    sinew_names names = link->def->chains;
    if (names.count < 2)
        return REFUSE(build, "links[%u].chains: a link needs two chains or more", link->index);
    int32_t a = find_column(link, names.names[0]);
    uint32_t pairs = names.count - !(link->def->closed && names.count > 2);
    for (uint32_t i = 1; a != NONE && i <= pairs; i++) {
        int32_t b = find_column(link, names.names[i % names.count]);
        if (b == NONE || !join(link, (uint32_t)a, (uint32_t)b)) return false;
        for (uint32_t j = 0; j < build->strands[a].limb_count && j < build->strands[b].limb_count;
             j++)
            tie_limbs(link, first_limb(build, (uint32_t)a) + j, first_limb(build, (uint32_t)b) + j);
        a = b;
    }
    return a != NONE;
}

static int32_t find_limb_bone(linker *link, const char *key, const char *name) {
    compiler *build = link->build;
    const char *path = sinew_path(build, "links", link->index, key);
    int32_t bone = sinew_skeleton_find(build->skeleton, name, path, build->error);
    if (bone == NONE || build->bones[bone].limb != NONE) return bone;
    REFUSE(build, "%s: bone '%s' is in no chain, or has no length", path, name);
    return NONE;
}

static bool link_bones(linker *link) {
    compiler *build = link->build;
    if (link->def->bones.count != 2 || link->def->chains.count)
        return REFUSE(build, "links[%u]: give either `chains`, or two `bones`", link->index);
    const limb *ends[2];
    for (int i = 0; i < 2; i++) {
        int32_t bone = find_limb_bone(link, ".bones", link->def->bones.names[i]);
        if (bone == NONE) return false;
        ends[i] = &build->limbs[build->bones[bone].limb];
    }
    if (!join(link, ends[0]->strand, ends[1]->strand)) return false;
    tie_limbs(link, ends[0], ends[1]);
    return true;
}

static bool walk_links(linker *link) {
    compiler *build = link->build;
    link->count = 0;
    for (link->index = 0; link->index < build->physics->link_count; link->index++) {
        const sinew_link_def *def = link->def = &build->physics->links[link->index];
        if (def->subdivision < 0 || def->subdivision > 10)
            return REFUSE(build, "links[%u].subdivision: %d; allowed is 0 to 10", link->index,
                          def->subdivision);
        if (def->exclude.count && !BORROW(build, link->excluded, def->exclude.count)) return false;
        for (uint32_t i = 0; i < def->exclude.count; i++) {
            link->excluded[i] = find_limb_bone(link, ".exclude", def->exclude.names[i]);
            if (link->excluded[i] == NONE) return false;
        }
        if (!(def->bones.count ? link_bones(link) : link_chains(link))) return false;
    }
    return true;
}

bool sinew_compile_links(compiler *build) {
    enum { MAX_TIES = 1 << 22 };
    sinew_rig *rig = build->rig;
    if (!BORROW(build, build->groups, rig->strand_count)) return false;
    for (uint32_t i = 0; i < rig->strand_count; i++) build->groups[i] = i;
    linker link = {.build = build};
    if (!walk_links(&link)) return false;
    if (link.count > MAX_TIES)
        return sinew_fail(build->error, SINEW_LIMIT_EXCEEDED,
                          "links: %zu ties; the limit is %d a rig", link.count, MAX_TIES);
    if (!KEEP(build, link.ties, link.count) || !walk_links(&link)) return false;
    rig->ties = link.ties;
    rig->tie_count = (uint32_t)link.count;
    int32_t most = build->physics->warn.bridge_dummies;
    return most <= 0 || rig->info.dummies.bridge <= (uint32_t)most ||
           sinew_warn(build, "%u bridge dummies are more than warn.bridge_dummies, %d",
                      rig->info.dummies.bridge, most);
}

typedef struct {
    uint64_t key; // island, then colour, then the order of definition
    tie made;
} keyed_tie;

static int compare_keys(const void *a, const void *b) {
    uint64_t left = ((const keyed_tie *)a)->key, right = ((const keyed_tie *)b)->key;
    return (left > right) - (left < right);
}

// The near joint of a tie's end; the far one follows it.
static uint32_t joint_of(const sinew_rig *rig, tie_end end) {
    return rig->strands[end.strand].first + end.strand + end.row;
}

// Greedy colouring brings together ties that share no joint.
static void colour_ties(const sinew_rig *rig, uint64_t *colours, keyed_tie *keyed) {
    for (uint32_t i = 0; i < rig->tie_count; i++) {
        const tie *own = &rig->ties[i];
        uint64_t *a = colours + joint_of(rig, own->a), *b = colours + joint_of(rig, own->b);
        uint64_t unused = ~(a[0] | a[1] | b[0] | b[1]), lowest = unused & -unused;
        uint64_t colour = unused ? (uint64_t)__builtin_ctzll(unused) : 64;
        for (int j = 0; j < 2; j++) {
            a[j] |= lowest;
            b[j] |= lowest;
        }
        keyed[i] = (keyed_tie){
            (uint64_t)rig->strands[own->a.strand].island << 40 | colour << 32 | i, *own};
    }
}

bool sinew_order_ties(compiler *build) {
    sinew_rig *rig = build->rig;
    uint64_t *colours = NULL;
    keyed_tie *keyed = NULL;
    if (rig->tie_count == 0) return true;
    if (!BORROW(build, colours, rig->segment_count + rig->strand_count) ||
        !BORROW(build, keyed, rig->tie_count))
        return false;
    colour_ties(rig, colours, keyed);
    qsort(keyed, rig->tie_count, sizeof *keyed, compare_keys);
    for (uint32_t i = 0, runs = 0; i < rig->tie_count; i++) {
        tie *own = &rig->ties[i];
        *own = keyed[i].made;
        island *home = &rig->islands[rig->strands[own->a.strand].island];
        if (home->tie_count++ == 0) {
            home->first_tie = i;
            runs = 0;
        }
        bool uncoloured = (keyed[i].key >> 32 & 0xff) == 64;
        own->starts_run = i == 0 || uncoloured || keyed[i].key >> 32 != keyed[i - 1].key >> 32;
        runs += own->starts_run;
        if (home->tie_count > rig->extent.ties) rig->extent.ties = home->tie_count;
        if (runs > rig->extent.tie_runs) rig->extent.tie_runs = runs;
    }
    return true;
}
