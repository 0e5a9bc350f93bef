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
    uint32_t tops[2]; // the joints of the last rung between the two strands at hand
    tie *ties;        // NULL while counting
} linker;

// The inverse of a spring's strength: that of 10 Hz at one half, rigid at 1.
static float compliance_of(float firmness) {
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

// The first end is on the strand that the link names first, so that all its quads face alike.
static void make_rung(linker *link, tie *made, bool swapped) {
    if (swapped) {
        tie_end held = made->a;
        made->a = made->b;
        made->b = held;
    }
    made->top_a = link->tops[0];
    made->top_b = link->tops[1];
    link->tops[0] = made->a.row + 1;
    link->tops[1] = made->b.row + 1;
    made->is_rung = true;
    link->build->rig->strands[made->a.strand].in_surface = true;
    link->build->rig->strands[made->b.strand].in_surface = true;
}

static void add_tie(linker *link, const limb *a, uint32_t on_a, const limb *b, uint32_t on_b,
                    bool swapped) {
    const sinew_link_def *def = link->def;
    tie *made = &link->ties[link->count++];
    *made = (tie){
        .a = end_on(a, on_a),
        .b = end_on(b, on_b),
        .stretch_compliance = compliance_of(def->stiffness),
        .squeeze_compliance = compliance_of(def->compression),
        // Pushing further than resolves the contact would ring; it keeps a wider berth instead.
        .feedback_compliance = compliance_of(def->feedback),
        .clearance = greater(def->feedback, 1.0f),
    };
    made->length =
        norm(offset_from(rest_point(link->build, made->a), rest_point(link->build, made->b)));
    bool pushes = made->feedback_compliance < FAR && !is_excluded(link, a, b);
    if (def->surface) {
        if (made->a.along < 1 || made->b.along < 1) return;
        make_rung(link, made, swapped);
        made->collides = pushes;
        return;
    }
    if (made->length <= a->radius + b->radius || is_excluded(link, a, b)) return;
    made->bridges = (float)def->subdivision;
    made->collides = def->subdivision > 0 && pushes;
    link->build->rig->info.dummies.bridge += (uint32_t)def->subdivision;
}

static void tie_limbs(linker *link, const limb *a, const limb *b) {
    bool swapped = a->dummies < b->dummies;
    if (swapped) {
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
        add_tie(link, a, on_a, b, on_b < 1 ? 1 : on_b > b->dummies ? b->dummies : on_b, swapped);
    }
    add_tie(link, a, a->dummies + 1, b, b->dummies + 1, swapped);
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
        link->tops[0] = link->tops[1] = 0;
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
    link->tops[0] = ends[0]->row;
    link->tops[1] = ends[1]->row;
    tie_limbs(link, ends[0], ends[1]);
    return true;
}

// The body is where the bones that the columns hang from are, on the whole.
static void face_outwards(const linker *link, size_t first) {
    const compiler *build = link->build;
    float outwards = 0;
    for (const tie *own = link->ties + first; own < link->ties + link->count; own++) {
        if (!own->is_rung) continue;
        vec3 corners[4];
        rest_quad(build, own, corners);
        uint32_t start = build->chains[build->rig->strands[own->a.strand].chain].start;
        point anchor = rest_point(build, joint_on(own->a.strand, 0));
        int32_t body = parent_of(build, start);
        // A column's own root may stand at its anchor, and says nothing.
        while (body != NONE &&
               norm(offset_from(build->bones[body].rest.origin, anchor)) < 0.1f * own->length)
            body = parent_of(build, (uint32_t)body);
        outwards += dot(quad_normal(corners),
                        offset_from(rest_point(build, own->b), rest_frame(build, body).origin));
    }
    for (tie *own = link->ties + first; own < link->ties + link->count; own++)
        own->facing = outwards < 0 ? -1 : 1;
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
        size_t first = link->count;
        if (!(def->bones.count ? link_bones(link) : link_chains(link))) return false;
        if (link->ties && def->surface) face_outwards(link, first);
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
    uint64_t key; // block, then colour, then the order of definition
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

// Greedy colouring brings together ties that share no joint. The processor overlaps those, and the
// solver favours no direction round a skirt.
static void colour_ties(const compiler *build, uint64_t *colours, keyed_tie *keyed) {
    const sinew_rig *rig = build->rig;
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
            (uint64_t)build->strands[own->a.strand].block << 40 | colour << 32 | i, *own};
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
    colour_ties(build, colours, keyed);
    qsort(keyed, rig->tie_count, sizeof *keyed, compare_keys);
    for (uint32_t i = 0; i < rig->tie_count; i++) {
        rig->ties[i] = keyed[i].made;
        rig->tie_layout = sinew_hash_words(rig->tie_layout, &rig->ties[i].a,
                                           2 * sizeof(tie_end) / sizeof(uint32_t));
        block *home = &rig->blocks[build->strands[rig->ties[i].a.strand].block];
        if (home->tie_count++ == 0) home->first_tie = i;
        if (home->tie_count > rig->extent.ties) rig->extent.ties = home->tie_count;
    }
    return true;
}
