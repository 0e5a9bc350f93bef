// Puts the strands that are one piece of cloth in order. The skin tells which are neighbours, and
// so where a garment is open or slit. Without skin, the nearest are taken for neighbours.
#include "solver/math/sets.h"
#include "solver/setup/figure.h"

#include <stdlib.h>
#include <string.h>

enum { SEAMS_PER_STRAND = 4, MOST_GUESSED = 512 };

// Strands are sewn together if they share this much of the smaller one's skin, and this much of
// what either shares with its best neighbour.
static const double least_seam = 0.015, least_against_best = 0.2;

// Without skin, a gap this many times as wide as any other is an opening.
static const double opening_ratio = 1.5;

typedef struct {
    uint32_t a, b;
    double strength; // the skin that they share; where that is unknown, minus their distance
} seam;

typedef struct {
    figure *it;
    int32_t
        *family; // by strand: only those of one family are joined. Below 0, by the user's choice
    uint32_t seam_count;
    seam *seams;
    int32_t (*neighbours)[2];
    uint32_t *sets;
    double *span, *widest;         // by set: the gaps within it, summed, and the widest of them
    double *shared, *reach, *best; // by strand
} tailor;

enum { UNLINKED = 0, BY_SKIN = 1, BY_NAME = 2 };

static double gap_between(const figure *it, uint32_t a, uint32_t b) {
    return vec3_distance(strand_point(&it->strands[a], 0.6), strand_point(&it->strands[b], 0.6));
}

// Keeps the strongest few, strongest first.
static void offer_seam(seam *few, uint32_t *count, seam offered) {
    uint32_t at = *count < SEAMS_PER_STRAND ? (*count)++ : SEAMS_PER_STRAND;
    for (; at > 0 && few[at - 1].strength < offered.strength; at--)
        if (at < SEAMS_PER_STRAND) few[at] = few[at - 1];
    if (at < SEAMS_PER_STRAND) few[at] = offered;
}

static bool may_join(const tailor *t, uint32_t a, int32_t b) {
    const strand *strands = t->it->strands;
    if (b == NONE || b == (int32_t)a || t->family[b] != t->family[a]) return false;
    const figure_bone *first = &t->it->bones[strands[a].start],
                      *second = &t->it->bones[strands[b].start];
    return t->family[a] < 0 || (strands[b].depth == strands[a].depth &&
                                (first->region == REGION_HEAD) == (second->region == REGION_HEAD));
}

// A seam that ends in the upper half is a slit.
static uint32_t find_sewn(tailor *t, uint32_t index, seam *few) {
    const figure *it = t->it;
    const strand *own = &it->strands[index];
    uint32_t count = 0;
    double passed = 0;
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t row = 0; row < own->count; row++) {
            const figure_bone *bone = &it->bones[own->bones[row]];
            if (pass == 0) passed += bone->skin / fmax(own->skin, 1);
            for (const skin_bond *bond = bone->bonds; bond < bone->bonds + MOST_BONDS; bond++) {
                int32_t other = bond->area > 0 ? it->bones[bond->bone].strand : NONE;
                if (!may_join(t, index, other)) continue;
                if (pass == 0) {
                    t->shared[other] += bond->area;
                    if (bond->area > least_seam * bone->skin) t->reach[other] = passed;
                    continue;
                }
                double smaller = fmin(own->skin, it->strands[other].skin);
                if (t->shared[other] > least_seam * smaller &&
                    t->reach[other] * own->skin > 0.55 * smaller)
                    offer_seam(few, &count, (seam){index, (uint32_t)other, t->shared[other]});
                t->shared[other] = t->reach[other] = 0;
            }
        }
    return count;
}

static void add_sewn_seams(tailor *t) {
    for (uint32_t i = 0; i < t->it->strand_count; i++) {
        seam *few = t->seams + t->seam_count;
        uint32_t count = t->family[i] == UNLINKED ? 0 : find_sewn(t, i, few);
        t->best[i] = count ? few[0].strength : 0;
        t->seam_count += count;
    }
}

static bool add_guessed_seams(tailor *t, int32_t family) {
    uint32_t members[MOST_GUESSED], count = 0;
    for (uint32_t i = 0; i < t->it->strand_count; i++) {
        if (t->family[i] != family) continue;
        if (t->best[i] > 0) return true;
        if (count == MOST_GUESSED)
            return sinew_fail(t->it->error, SINEW_LIMIT_EXCEEDED,
                              "a link without skin may have %d chains at most", MOST_GUESSED);
        members[count++] = i;
    }
    for (const uint32_t *a = members; a < members + count; a++) {
        uint32_t found = 0;
        for (const uint32_t *b = members; b < members + count; b++)
            if (may_join(t, *a, (int32_t)*b))
                offer_seam(t->seams + t->seam_count, &found,
                           (seam){*a, *b, -gap_between(t->it, *a, *b)});
        t->seam_count += found;
    }
    return true;
}

static int compare_seams(const void *first, const void *second) {
    const seam *x = first, *y = second;
    if (x->strength != y->strength) return x->strength < y->strength ? 1 : -1;
    return x->a != y->a ? (x->a > y->a) - (x->a < y->a) : (x->b > y->b) - (x->b < y->b);
}

// Each strand gets two neighbours at most, so the seams make rows and rings.
static void sew(tailor *t, seam own) {
    int32_t *a = t->neighbours[own.a], *b = t->neighbours[own.b];
    if (a[1] != NONE || b[1] != NONE || a[0] == (int32_t)own.b) return;
    bool is_sewn = own.strength > 0;
    if (is_sewn && own.strength < least_against_best * fmin(t->best[own.a], t->best[own.b])) return;
    uint32_t set_a = set_leader(t->sets, own.a), set_b = set_leader(t->sets, own.b);
    double gap = gap_between(t->it, own.a, own.b);
    if (set_a == set_b) {
        if (gap > 0.7 * t->span[set_a] || (!is_sewn && gap > opening_ratio * t->widest[set_a]))
            return;
    } else {
        join_sets(t->sets, set_a, set_b);
        uint32_t set = set_leader(t->sets, set_a);
        t->span[set] = t->span[set_a] + t->span[set_b] + gap;
        t->widest[set] = fmax(gap, fmax(t->widest[set_a], t->widest[set_b]));
    }
    a[a[0] != NONE] = (int32_t)own.b;
    b[b[0] != NONE] = (int32_t)own.a;
}

// Rows are walked from an end, so all that is left for the second pass is rings.
static bool list_sheets(tailor *t) {
    figure *it = t->it;
    int32_t *room = NULL;
    if (!BORROW(it, room, it->strand_count) || !BORROW(it, it->sheets, it->strand_count))
        return false;
    for (int rings = 0; rings < 2; rings++)
        for (int32_t first = 0; first < (int32_t)it->strand_count; first++) {
            const int32_t *ends = t->neighbours[first];
            if (it->strands[first].sheet != NONE || ends[0] == NONE || (ends[1] != NONE) != rings)
                continue;
            sheet *made = &it->sheets[it->sheet_count];
            *made = (sheet){.columns = room, .is_closed = rings, .is_chosen = t->family[first] < 0};
            for (int32_t at = first; at != NONE && it->strands[at].sheet == NONE;) {
                it->strands[at].sheet = (int32_t)it->sheet_count;
                made->columns[made->count++] = at;
                const int32_t *next = t->neighbours[at];
                at = next[it->strands[next[0]].sheet != NONE];
            }
            room += made->count;
            it->sheet_count++;
        }
    return true;
}

static bool mark_chosen(const tailor *t, uint32_t index) {
    const figure *it = t->it;
    sinew_names names = it->options->link_bones[index];
    uint32_t count = 0;
    for (uint32_t i = 0; i < names.count; i++) {
        int32_t bone = sinew_setup_find_bone(it, names.names[i], "options.link_bones");
        if (bone == NONE) return false;
        int32_t column = it->bones[bone].strand;
        if (column == NONE || it->strands[column].length == 0) continue;
        if (is_spring(&it->strands[column]) && it->options->springs != SINEW_SPRINGS_CONVERT)
            return sinew_fail(
                it->error, SINEW_INVALID_PARAMS,
                "options.link_bones[%u]: the chain of bone '%s' has vrm motion, which "
                "takes no links; convert it first",
                index, names.names[i]);
        count += t->family[column] != -1 - (int32_t)index;
        t->family[column] = -1 - (int32_t)index;
    }
    return count >= 2 ||
           sinew_fail(it->error, SINEW_INVALID_PARAMS,
                      "options.link_bones[%u]: a link needs two chains, and %s of the %u matches",
                      index, count ? "only one" : "none", it->strand_count);
}

static bool sort_into_families(const tailor *t) {
    const figure *it = t->it;
    for (uint32_t i = 0; i < it->strand_count; i++) {
        part_kind kind = sinew_name_kind(it->bones[it->strands[i].start].name);
        bool is_garment = kind >= KIND_SKIRT && kind <= KIND_CAPE;
        if (it->strands[i].length == 0 || is_bare(it, &it->strands[i])) continue;
        t->family[i] = it->strands[i].skin > 0 ? BY_SKIN
                       : is_garment            ? BY_NAME + (int32_t)kind
                                               : UNLINKED;
    }
    for (uint32_t i = 0; i < it->options->link_count; i++)
        if (!mark_chosen(t, i)) return false;
    return true;
}

bool sinew_setup_find_sheets(figure *it) {
    size_t count = it->strand_count;
    tailor t = {.it = it};
    if (it->options->link_count > count / 2 + 1)
        return sinew_fail(it->error, SINEW_INVALID_PARAMS,
                          "options.link_bones: %u links, and there are only %u chains",
                          it->options->link_count, it->strand_count);
    if (!BORROW(it, t.family, count) || !BORROW(it, t.seams, count * SEAMS_PER_STRAND) ||
        !BORROW(it, t.neighbours, count) || !BORROW(it, t.sets, count) ||
        !BORROW(it, t.span, count) || !BORROW(it, t.widest, count) ||
        !BORROW(it, t.shared, count) || !BORROW(it, t.reach, count) || !BORROW(it, t.best, count) ||
        !sort_into_families(&t))
        return false;
    add_sewn_seams(&t);
    for (int32_t family = -(int32_t)it->options->link_count; family <= BY_NAME + KIND_CAPE;
         family++)
        if ((family < 0 || family > BY_NAME) && !add_guessed_seams(&t, family)) return false;
    for (uint32_t i = 0; i < count; i++) {
        t.sets[i] = i;
        t.neighbours[i][0] = t.neighbours[i][1] = NONE;
    }
    qsort(t.seams, t.seam_count, sizeof *t.seams, compare_seams);
    for (uint32_t i = 0; i < t.seam_count; i++) sew(&t, t.seams[i]);
    return list_sheets(&t);
}

// Where the strand passes a height, if it does.
static bool point_at_height(const figure *it, const strand *own, double height, vec3 *point) {
    for (uint32_t i = 0; i < own->count; i++) {
        double top = height_of(it, own->joints[i]), bottom = height_of(it, own->joints[i + 1]);
        if (height > top || height < bottom || top == bottom) continue;
        *point = vec3_lerp(own->joints[i], own->joints[i + 1], (top - height) / (top - bottom));
        return true;
    }
    return false;
}

bool sinew_setup_offset_from_sheet(const figure *it, const sheet *cloth, vec3 point,
                                   double *offset) {
    vec3 axis = {0};
    for (uint32_t i = 0; i < it->thigh_count; i++)
        axis = vec3_move(axis, origin_of(it, it->thighs[i]), 1.0 / it->thigh_count);
    vec3 out = vec3_across(vec3_sub(point, axis), it->up), ray = vec3_unit(out);
    vec3 across = vec3_cross(ray, it->up), before = {0};
    bool has_before = false;
    for (uint32_t i = 0; i < cloth->count + cloth->is_closed; i++) {
        vec3 at = axis;
        bool passes = point_at_height(it, &it->strands[cloth->columns[i % cloth->count]],
                                      height_of(it, point), &at);
        at = vec3_sub(at, axis);
        double from = vec3_dot(before, across), to = vec3_dot(at, across);
        if (passes && has_before && from * to <= 0 && from != to) {
            double reach = vec3_dot(vec3_lerp(before, at, from / (from - to)), ray);
            *offset = vec3_length(out) - reach;
            if (reach > 0) return true;
        }
        before = at;
        has_before = passes;
    }
    return false;
}
