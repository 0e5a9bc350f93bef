// Finds the bones that hang free: they carry skin, are no part of the body, and do not merely help
// it deform. Names speak only where the skin cannot.
#include "solver/setup/figure.h"

// In samples. Less than this is a stray weight.
static const double least_skin = 2;

typedef struct {
    figure *it;
    bool *is_free;
    uint32_t segment_count;
    int32_t *segments; // the bones of the body, each standing for the line from its parent to it
} detector;

static bool is_skinned(const figure *it, int32_t bone) {
    return it->sample_count == 0 || it->bones[bone].skin_below >= least_skin;
}

static vec3 skin_center(const figure *it, int32_t index) {
    const figure_bone *bone = &it->bones[index];
    vec3 sum = {0};
    for (uint32_t i = 0; i < bone->sample_count; i++) {
        const skin_sample *sample = &it->samples[bone->samples[i]];
        sum = vec3_move(sum, sample->at, weight_in(sample, index) / bone->skin);
    }
    return sum;
}

// A head has no child in the body, so its line goes on upwards.
static capsule segment_of(const figure *it, int32_t bone) {
    capsule line = {.ends = {origin_of(it, it->bones[bone].parent), origin_of(it, bone)}};
    if (it->bones[bone].region == REGION_HEAD)
        line.ends[1] = vec3_move(line.ends[1], it->up, 0.08 * it->size);
    return line;
}

// The bone of the body round which this bone's skin lies, or NONE if it lies to one side of all.
static int32_t surrounded_bone(const detector *from, int32_t index) {
    const figure *it = from->it;
    const figure_bone *bone = &it->bones[index];
    if (bone->skin < least_skin) return NONE;
    vec3 center = skin_center(it, index), sum = {0};
    int32_t nearest = NONE;
    double least = INFINITY;
    for (uint32_t i = 0; i < from->segment_count; i++) {
        capsule line = segment_of(it, from->segments[i]);
        double distance = capsule_distance(&line, center);
        if (distance < least) nearest = from->segments[i];
        least = fmin(least, distance);
    }
    if (nearest == NONE) return NONE;
    capsule line = segment_of(it, nearest);
    for (uint32_t i = 0; i < bone->sample_count; i++) {
        const skin_sample *sample = &it->samples[bone->samples[i]];
        vec3 axis = vec3_lerp(line.ends[0], line.ends[1], capsule_share(&line, sample->at));
        sum = vec3_move(sum, vec3_unit(vec3_sub(sample->at, axis)), weight_in(sample, index));
    }
    if (vec3_length(sum) > 0.45 * bone->skin) return NONE;
    return it->bones[nearest].region == REGION_HEAD ? nearest : it->bones[nearest].parent;
}

// Rigs hide a part by scaling it away.
static bool is_flattened(affine frame) {
    double size = affine_size(frame);
    return !(fabs(affine_determinant(frame)) > 1e-4 * size * size * size);
}

static bool may_be_free(const figure *it, int32_t index) {
    const figure_bone *bone = &it->bones[index];
    if (!bone->is_eligible || bone->is_body || bone->strand != NONE || !is_skinned(it, index))
        return false;
    if (is_flattened(bone->rest)) return false;
    if (bone->naming == NAMED_SOFT) return true;
    if (bone->naming != NAMED_NOTHING || bone->parent == NONE) return false;
    // Fingers and toes that the map leaves out, and the further joints of a jaw or a wing.
    const figure_bone *parent = &it->bones[bone->parent];
    if (parent->naming == NAMED_SOFT) return true;
    if (bone->region == REGION_HAND || bone->region == REGION_FOOT) return false;
    return parent->is_body ? it->sample_count || bone->region <= REGION_HEAD
                           : parent->naming != NAMED_LIMB && parent->naming != NAMED_CONTROL;
}

// A hub such as "hair_root" holds its strands still, and so does a pivot without skin of its own.
static bool only_holds(const figure *it, int32_t index) {
    const figure_bone *bone = &it->bones[index];
    uint32_t children = 0, soft = 0;
    FOR_CHILDREN(child, it, index) {
        children += may_be_free(it, child);
        soft += it->bones[child].naming == NAMED_SOFT;
    }
    if (it->sample_count == 0) return children > 1 || (soft > 0 && bone->naming != NAMED_SOFT);
    if (children > 1) return bone->double_of != NONE || bone->skin < 0.02 * bone->skin_below;
    return bone->skin == 0 && bone->naming != NAMED_SOFT;
}

static void mark_free_bones(const detector *from) {
    figure *it = from->it;
    for (uint32_t rank = 0; rank < it->bone_count; rank++) {
        int32_t index = bone_at(it, rank);
        figure_bone *bone = &it->bones[index];
        if (bone->is_body || bone->strand != NONE) continue;
        bool hangs = bone->parent != NONE && from->is_free[bone->parent];
        if (!hangs) bone->double_of = surrounded_bone(from, index);
        if (!it->options->chains || !may_be_free(it, index)) continue;
        bool doubles =
            bone->double_of != NONE &&
            (bone->naming != NAMED_SOFT || it->bones[bone->double_of].region >= REGION_THIGH);
        bool is_marker = bone->first_child == NONE && sinew_name_marks_end(bone->name) &&
                         (hangs || it->sample_count == 0);
        from->is_free[index] = !is_marker && (hangs || (!doubles && !only_holds(it, index)));
    }
}

// At a fork the run goes on only into a child that outweighs the others. Equal branches become
// strands of one depth, which can be tied.
static int32_t main_child(const detector *from, int32_t bone) {
    const figure *it = from->it;
    int32_t best = NONE;
    double total = 0;
    FOR_CHILDREN(child, it, bone) {
        if (!from->is_free[child]) continue;
        total += it->bones[child].skin_below + 1;
        if (best == NONE || it->bones[child].skin_below > it->bones[best].skin_below) best = child;
    }
    return best != NONE && it->bones[best].skin_below + 1 > 0.7 * total ? best : NONE;
}

// A bone of the face, or one that shapes a muscle, ends in the body's own surface.
static bool ends_freely(const figure *it, int32_t start, int32_t last) {
    const figure_bone *bone = &it->bones[last];
    double reach = 0, body = 0, count = 0;
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; i < bone->sample_count; i++) {
            const skin_sample *sample = &it->samples[bone->samples[i]];
            double distance = vec3_distance(sample->at, origin_of(it, start));
            reach = fmax(reach, distance);
            if (pass == 0 || distance < 0.75 * reach) continue;
            count++;
            for (int slot = 0; slot < SAMPLE_BONES && sample->bones[slot] != NONE; slot++)
                if (it->bones[sample->bones[slot]].is_body) body += sample->weights[slot];
        }
    return body <= 0.6 * count;
}

static bool has_free_neighbour(const detector *from, int32_t index) {
    const figure *it = from->it;
    const figure_bone *bone = &it->bones[index];
    double shared = 0;
    for (const skin_bond *bond = bone->bonds; bond < bone->bonds + MOST_BONDS; bond++)
        if (bond->area > 0 && from->is_free[bond->bone] && !is_below(it, index, bond->bone) &&
            !is_below(it, bond->bone, index))
            shared += bond->area;
    return shared > 0.03 * bone->skin;
}

// A skirt may have columns of one bone each.
static bool is_lone_column(const detector *from, int32_t index) {
    const figure *it = from->it;
    const figure_bone *bone = &it->bones[index];
    vec3 end;
    return bone->region != REGION_HEAD && has_free_neighbour(from, index) &&
           sinew_setup_skin_end(it, index, &end) &&
           height_of(it, bone->rest.origin) - height_of(it, end) > 0.05 * it->size;
}

static bool is_garment_column(const detector *from, int32_t start, int32_t last) {
    const figure *it = from->it;
    vec3 end = origin_of(it, last);
    sinew_setup_skin_end(it, last, &end);
    bool is_sewn = false;
    for (int32_t bone = start; bone != NONE; bone = it->bones[bone].next)
        is_sewn |= has_free_neighbour(from, bone);
    return is_sewn && may_carry_garment(it->bones[start].region) &&
           height_of(it, end) < hip_height(it);
}

// The last bone takes its length from its tail, its child, its parent or its skin.
static bool has_length(const figure *it, int32_t start, int32_t last) {
    const figure_bone *bone = &it->bones[last];
    const skeleton_bone *source = &it->skeleton->bones[last];
    int32_t other = bone->first_child != NONE ? bone->first_child : bone->parent;
    vec3 end = source->has_tail ? affine_point(bone->rest, vec3_load(source->tail))
                                : origin_of(it, other == NONE ? last : other);
    return fmax(vec3_distance(end, bone->rest.origin), vec3_distance(end, origin_of(it, start))) >
               1e-5 * it->size ||
           sinew_setup_skin_end(it, last, &end);
}

static bool is_worth_a_chain(const detector *from, int32_t start, int32_t last) {
    const figure *it = from->it;
    const figure_bone *bone = &it->bones[start];
    if (!has_length(it, start, last)) return false;
    if (it->options->only_garments && !is_garment_column(from, start, last)) return false;
    if (bone->parent != NONE && it->bones[bone->parent].strand != NONE) return true;
    bool is_named = bone->naming == NAMED_SOFT, has_more = start != last;
    FOR_CHILDREN(child, it, last) has_more |= from->is_free[child];
    if (it->sample_count == 0) return has_more || it->options->single_bones;
    if (!is_named && !ends_freely(it, start, last)) return false;
    return has_more || it->options->single_bones || is_lone_column(from, start) ||
           (is_named && sinew_name_kind(bone->name) < KIND_JIGGLE);
}

static void trace_runs(const detector *from) {
    figure *it = from->it;
    for (uint32_t rank = 0; rank < it->bone_count; rank++) {
        int32_t start = bone_at(it, rank), last = start;
        if (!from->is_free[start] || it->bones[start].strand != NONE) continue;
        while ((it->bones[last].next = main_child(from, last)) != NONE) last = it->bones[last].next;
        if (is_worth_a_chain(from, start, last)) {
            sinew_setup_add_strand(it, start);
            continue;
        }
        for (int32_t bone = start; bone != NONE; bone = it->bones[bone].next)
            from->is_free[bone] = false;
    }
}

bool sinew_setup_detect_chains(figure *it) {
    enum { MOST_SEGMENTS = 256 };
    detector from = {.it = it};
    if (!BORROW(it, from.is_free, it->bone_count) || !BORROW(it, from.segments, MOST_SEGMENTS))
        return false;
    for (int32_t i = 0; i < (int32_t)it->bone_count && from.segment_count < MOST_SEGMENTS; i++) {
        const figure_bone *bone = &it->bones[i];
        // The bones above the hips run through the air, from the floor.
        if (bone->is_body && bone->parent != NONE && bone->region != REGION_HIPS)
            from.segments[from.segment_count++] = i;
    }
    mark_free_bones(&from);
    trace_runs(&from);
    return true;
}
