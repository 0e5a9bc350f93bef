// Strands from the chains that are given or chosen, and the shape of every strand.
#include "solver/setup/figure.h"

#include <stdio.h>
#include <stdlib.h>

// The solver aims a last bone well enough if it is within about 35 degrees of the skin. Skin that
// lies beside or behind the last bone of several says nothing of its direction.
static const double aligned_cosine = 0.82, onward_cosine = 0.2;

void sinew_setup_add_strand(figure *it, int32_t start) {
    strand *own = &it->strands[it->strand_count];
    *own = (strand){.start = start,
                    .source = NONE,
                    .is_new = true,
                    .sheet = NONE,
                    .def = sinew_default_chain()};
    for (int32_t bone = start; bone != NONE; bone = it->bones[bone].next) {
        it->bones[bone].strand = (int32_t)it->strand_count;
        own->end = bone;
        own->count++;
    }
    it->strand_count++;
}

static bool refuse_taken(const figure *it, const char *path, int32_t bone) {
    return sinew_fail(it->error, SINEW_INVALID_PARAMS, "%s: bone '%s' is already in a chain", path,
                      it->bones[bone].name);
}

static bool trace_given_path(figure *it, const char *path, int32_t start, const char *end_name) {
    int32_t end = sinew_setup_find_bone(it, end_name, path);
    if (end == NONE) return false;
    if (!is_below(it, end, start))
        return sinew_fail(it->error, SINEW_INVALID_PARAMS,
                          "%s: bone '%s' does not descend from the start, '%s'", path, end_name,
                          it->bones[start].name);
    for (int32_t bone = end; bone != start; bone = it->bones[bone].parent) {
        if (it->bones[bone].strand != NONE) return refuse_taken(it, path, bone);
        it->bones[it->bones[bone].parent].next = bone;
    }
    return true;
}

// A chain without an end takes its whole subtree, and is measured along its first children.
static bool trace_given_subtree(figure *it, const char *path, int32_t start) {
    for (uint32_t rank = it->bones[start].rank; rank < it->bones[start].subtree_end; rank++) {
        figure_bone *bone = &it->bones[bone_at(it, rank)];
        if (bone->strand != NONE) return refuse_taken(it, path, bone_at(it, rank));
        bone->strand = (int32_t)it->strand_count;
        bone->next = bone->first_child;
    }
    return true;
}

static bool take_given(figure *it, uint32_t index) {
    const sinew_chain_def *chain = &it->given.chains[index];
    char path[48];
    (void)snprintf(path, sizeof path, "physics.chains[%u]", index);
    int32_t start = sinew_setup_find_bone(it, chain->start, path);
    if (start == NONE) return false;
    if (it->bones[start].strand != NONE) return refuse_taken(it, path, start);
    if (!(chain->end ? trace_given_path(it, path, start, chain->end)
                     : trace_given_subtree(it, path, start)))
        return false;
    sinew_setup_add_strand(it, start);
    strand *own = &it->strands[index];
    own->source = (int32_t)index;
    own->is_new = false;
    own->def = *chain;
    return true;
}

// NONE at a fork, so that each branch is a chain of its own and can be tuned and linked.
static int32_t only_chosen_child(const figure *it, const bool *is_chosen, int32_t bone) {
    int32_t only = NONE;
    FOR_CHILDREN(child, it, bone) {
        if (!is_chosen[child]) continue;
        if (only != NONE) return NONE;
        only = child;
    }
    return only;
}

static bool take_chosen(figure *it) {
    const sinew_names names = it->options->chain_bones;
    bool *is_chosen = NULL;
    if (!BORROW(it, is_chosen, it->bone_count)) return false;
    for (uint32_t i = 0; i < names.count; i++) {
        int32_t bone = sinew_setup_find_bone(it, names.names[i], "options.chain_bones");
        if (bone == NONE) return false;
        is_chosen[bone] = it->bones[bone].strand == NONE;
    }
    for (uint32_t rank = 0; rank < it->bone_count; rank++) {
        int32_t start = bone_at(it, rank);
        if (!is_chosen[start] || it->bones[start].strand != NONE) continue;
        for (int32_t bone = start; bone != NONE && !it->options->individual;
             bone = it->bones[bone].next)
            it->bones[bone].next = only_chosen_child(it, is_chosen, bone);
        sinew_setup_add_strand(it, start);
    }
    return true;
}

bool sinew_setup_take_chains(figure *it) {
    if (!BORROW(it, it->strands, it->bone_count)) return false;
    for (uint32_t i = 0; i < it->given.chain_count; i++)
        if (!take_given(it, i)) return false;
    return take_chosen(it);
}

// U, as the solver measures it over the first `count` bones.
static double median_length(const strand *own, uint32_t count, double *lengths) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        lengths[kept] = vec3_distance(own->joints[i], own->joints[i + 1]);
        kept += lengths[kept] > 0;
    }
    qsort(lengths, kept, sizeof *lengths, compare_numbers);
    return kept ? (lengths[(kept - 1) / 2] + lengths[kept / 2]) / 2 : 0;
}

// Where the last bone should aim: between the strands that hang from it, or at the end of its skin.
static bool wanted_end(const figure *it, const strand *own, vec3 *end) {
    vec3 sum = {0};
    double branches = 0;
    FOR_CHILDREN(child, it, own->end) {
        if (it->bones[child].strand == NONE) continue;
        sum = vec3_add(sum, origin_of(it, child));
        branches++;
    }
    if (branches == 0) return sinew_setup_skin_end(it, own->end, end);
    *end = vec3_scale(sum, 1 / branches);
    return vec3_distance(*end, origin_of(it, own->end)) > 1e-3 * it->size;
}

// The farthest skin of a broad panel is one of its corners, which says nothing of its direction.
static bool is_broad(const figure *it, int32_t index, double length) {
    const figure_bone *bone = &it->bones[index];
    vec3 way = vec3_unit(vec3_sub(bone->rest.origin, origin_of(it, bone->parent))), sum = {0};
    double squares = 0;
    for (uint32_t i = 0; i < bone->sample_count; i++) {
        const skin_sample *sample = &it->samples[bone->samples[i]];
        vec3 off = vec3_across(vec3_sub(sample->at, bone->rest.origin), way);
        double share = weight_in(sample, index) / bone->skin;
        sum = vec3_move(sum, off, share);
        squares += share * vec3_dot(off, off);
    }
    // Its spread about its own middle, against how far that middle is off the bone's line.
    return squares > 2 * vec3_dot(sum, sum) && squares > 0.04 * length * length;
}

static void find_far_end(const figure *it, strand *own, double *lengths) {
    const figure_bone *last = &it->bones[own->end];
    const skeleton_bone *source = &it->skeleton->bones[own->end];
    vec3 head = last->rest.origin, wanted = head, *end = &own->joints[own->count];
    vec3 arrival = last->parent == NONE ? (vec3){0} : vec3_sub(head, origin_of(it, last->parent));
    bool has_tip = !source->has_tail && last->first_child == NONE;
    *end = source->has_tail ? affine_point(last->rest, vec3_load(source->tail))
           : has_tip        ? vec3_add(head, arrival)
                            : origin_of(it, last->first_child);
    bool knows = own->is_new && wanted_end(it, own, &wanted);
    vec3 way = vec3_unit(vec3_sub(*end, head)), reach = vec3_sub(wanted, head);
    bool is_marked = !source->has_tail && !has_tip &&
                     it->bones[last->first_child].next_sibling == NONE && vec3_length(way) > 0;
    bool follows_on = (own->count > 1 || own->depth > 0) && vec3_length(arrival) > 0;
    knows =
        knows && !(follows_on && vec3_dot(vec3_unit(arrival), vec3_unit(reach)) < onward_cosine);
    bool is_told =
        is_marked || (follows_on && has_tip && is_broad(it, own->end, vec3_length(reach)));
    own->needs_tail = knows && !is_told && vec3_dot(way, vec3_unit(reach)) < aligned_cosine;
    if (own->needs_tail) *end = wanted;
    has_tip = has_tip && !own->needs_tail;
    own->unit = median_length(own, own->count - has_tip, lengths);
    if (!has_tip) return;
    if (own->unit == 0) own->unit = vec3_length(arrival);
    if (knows)
        own->def.tip_length =
            rounded(fmin(fmax(vec3_dot(reach, way) / own->unit, 0.1), 1000), 0.01);
    *end = vec3_move(head, way, own->def.tip_length * own->unit);
}

void sinew_setup_move_end(strand *own, vec3 end, double *lengths) {
    own->joints[own->count] = end;
    own->unit = median_length(own, own->count, lengths);
    own->length = 0;
    for (uint32_t i = 0; i < own->count; i++)
        own->length += vec3_distance(own->joints[i], own->joints[i + 1]);
}

static bool measure_strand(figure *it, strand *own, double *lengths) {
    if (!BORROW(it, own->bones, own->count) || !BORROW(it, own->joints, own->count + 1))
        return false;
    int32_t bone = own->start;
    for (uint32_t i = 0; i < own->count; i++, bone = it->bones[bone].next) {
        own->bones[i] = bone;
        own->joints[i] = origin_of(it, bone);
        own->skin += it->bones[bone].skin;
    }
    find_far_end(it, own, lengths);
    for (uint32_t i = 0; i < own->count; i++)
        own->length += vec3_distance(own->joints[i], own->joints[i + 1]);
    return true;
}

bool sinew_setup_measure_strands(figure *it) {
    double *lengths = NULL;
    if (!BORROW(it, lengths, it->bone_count)) return false;
    for (uint32_t rank = 0; rank < it->bone_count; rank++) {
        int32_t index = bone_at(it, rank);
        figure_bone *bone = &it->bones[index];
        int32_t above = bone->parent == NONE ? NONE : it->bones[bone->parent].mover;
        bone->mover = bone->strand != NONE ? bone->strand : above;
        it->helper_count += bone->mover == NONE && !bone->is_body && bone->skin >= 1;
        if (bone->strand == NONE || it->strands[bone->strand].start != index) continue;
        it->strands[bone->strand].depth = above == NONE ? 0 : it->strands[above].depth + 1;
        if (!measure_strand(it, &it->strands[bone->strand], lengths)) return false;
    }
    for (uint32_t rank = it->bone_count; rank-- > 0;) {
        strand *own = strand_starting_at(it, rank);
        if (!own) continue;
        own->reach = fmax(own->reach, own->length);
        strand *trunk = own->depth > 0 ? trunk_of(it, own) : NULL;
        if (trunk)
            trunk->reach =
                fmax(trunk->reach, vec3_distance(trunk->joints[0], own->joints[0]) + own->reach);
    }
    return true;
}
