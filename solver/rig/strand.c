// Cuts chains into strands, and their bones into segments.
#include "solver/rig/compiler.h"

enum { MAX_DUMMIES = 50, MAX_STRAND_SEGMENTS = 32768 };

// So that bones of equal length get equal counts, whatever their rounding.
#define COUNT_SLACK 0.001f

static uint32_t count_dummies(const sinew_chain_def *def, float place, float length, float radius) {
    float wanted = floorf(sinew_curve_at(def->subdivision, place) + 0.5f);
    if (def->motion == SINEW_MOTION_VRM || !(wanted >= 1)) return 0;
    float radii = length / greater(radius, 1e-6f * length);
    float count = def->densify ? greater(wanted, ceilf(radii / 2 - COUNT_SLACK) - 1)
                               : lesser(wanted, floorf(radii + COUNT_SLACK) - 1);
    return (uint32_t)clamp(count, 0.0f, (float)MAX_DUMMIES);
}

// The first bone with a length in a run, from `bone` on.
static int32_t with_a_length(const compiler *build, int32_t bone) {
    while (bone != NONE && build->bones[bone].length == 0) bone = build->bones[bone].next;
    return bone;
}

static uint32_t mark_strand_starts(compiler *build) {
    uint32_t count = 0;
    for (uint32_t bone = 0; bone < build->skeleton->count; bone++) {
        int32_t parent = parent_of(build, bone);
        if (build->bones[bone].chain == NONE) continue;
        if (parent != NONE && build->bones[parent].next == (int32_t)bone) continue;
        int32_t first = with_a_length(build, (int32_t)bone);
        if (first == NONE) continue;
        build->bones[first].starts_strand = true;
        count++;
    }
    return count;
}

static limb make_limb(const compiler *build, uint32_t bone) {
    const bone_facts *facts = &build->bones[bone];
    const chain_facts *chain = &build->chains[facts->chain];
    const sinew_chain_def *def = &build->physics->chains[facts->chain];
    limb made = {.bone = bone, .edge = apply(facts->rest.linear, facts->reach)};
    made.place = chain->deepest ? (float)facts->depth / (float)chain->deepest : 0;
    made.radius = sinew_curve_at(def->radius, made.place) * chain->unit;
    made.dummies = count_dummies(def, made.place, facts->length, made.radius);
    made.pieces = def->collision_only ? 1 : made.dummies + 1;
    return made;
}

static bool form_strand(compiler *build, uint32_t index, uint32_t first_bone,
                        uint32_t *limb_count) {
    sinew_rig *rig = build->rig;
    strand *made = &rig->strands[index];
    *made =
        (strand){.chain = (uint32_t)build->bones[first_bone].chain, .first = rig->segment_count};
    build->strands[index].first_limb = *limb_count;
    for (int32_t bone = (int32_t)first_bone; bone != NONE;
         bone = with_a_length(build, build->bones[bone].next)) {
        build->bones[bone].limb = (int32_t)*limb_count;
        limb *own = &build->limbs[(*limb_count)++];
        *own = make_limb(build, (uint32_t)bone);
        own->strand = index;
        own->row = made->count;
        made->count += own->pieces;
        made->has_tip = build->bones[bone].has_tip;
        rig->info.dummies.inter_bone += own->dummies;
        build->strands[index].limb_count++;
    }
    rig->segment_count += made->count;
    if (made->count <= MAX_STRAND_SEGMENTS) return true;
    return sinew_fail(build->error, SINEW_LIMIT_EXCEEDED,
                      "chains[%u]: %u bones and full dummies in a row; the limit is %d",
                      made->chain, made->count, MAX_STRAND_SEGMENTS);
}

static segment make_segment(const compiler *build, uint32_t bone) {
    const bone_facts *facts = &build->bones[bone];
    int32_t far = with_a_length(build, facts->next);
    if (far == NONE) far = facts->reach_bone;
    bool has_riders = far != NONE && parent_of(build, (uint32_t)far) != (int32_t)bone;
    segment made = {
        .inverse_size = 1 / size_of(facts->rest.linear),
        .bone = bone,
        .output = (uint32_t)facts->output,
        .next_output = facts->next == NONE ? 0 : (uint32_t)build->bones[facts->next].output,
        .reach_slot = far == NONE || has_riders ? NONE : build->skeleton->bones[far].pose_slot,
        .reach_output = far == NONE || has_riders ? NONE : build->bones[far].output,
        .trail = NONE,
        .rider_of = has_riders ? far : NONE,
    };
    store3(made.reach, facts->reach);
    return made;
}

static bool fill_segments(compiler *build, uint32_t limb_count) {
    sinew_rig *rig = build->rig;
    if (!KEEP(build, rig->segments, rig->segment_count)) return false;
    rig->layout = build->skeleton->hash;
    segment *next = rig->segments;
    for (const limb *own = build->limbs; own < build->limbs + limb_count; own++) {
        for (uint32_t piece = 0; piece < own->pieces; piece++)
            *next++ = make_segment(build, own->bone);
        const uint32_t matched[] = {own->bone, own->strand, own->dummies, own->pieces};
        rig->layout = sinew_hash(rig->layout, matched, sizeof matched);
    }
    return true;
}

static void count_even_rows(const sinew_rig *rig, strand *own) {
    const segment *first = rig->segments + own->first;
    for (const segment *next = first; next < first + own->count; next++, own->even_rows++) {
        uint32_t output = first->output + own->even_rows;
        if (next->output != output || (next > first && next[-1].reach_output != (int32_t)output))
            return;
    }
}

static void find_carriers(compiler *build) {
    for (uint32_t rank = 0; rank < build->skeleton->count; rank++) {
        uint32_t bone = build->skeleton->order[rank];
        bone_facts *facts = &build->bones[bone];
        int32_t parent = parent_of(build, bone);
        facts->carrier = parent == NONE ? NONE : build->bones[parent].carrier;
        if (facts->limb == NONE) continue;
        facts->carrier = (int32_t)build->limbs[facts->limb].strand;
        int32_t *main_strand = &build->chains[facts->chain].main_strand;
        if (*main_strand == NONE) *main_strand = facts->carrier;
    }
}

static bool continues_run(const compiler *build, uint32_t output) {
    if (output == 0) return false;
    const uint32_t *outputs = build->rig->info.outputs;
    int32_t before = build->skeleton->bones[outputs[output - 1]].pose_slot;
    return before != NONE && build->skeleton->bones[outputs[output]].pose_slot == before + 1;
}

static bool list_output_runs(compiler *build) {
    sinew_rig *rig = build->rig;
    uint32_t count = 0;
    for (uint32_t i = 0; i < rig->info.output_count; i++) count += !continues_run(build, i);
    if (!KEEP(build, rig->runs, count)) return false;
    for (uint32_t i = 0; i < rig->info.output_count; i++) {
        if (!continues_run(build, i)) rig->runs[rig->run_count++].output = i;
        rig->runs[rig->run_count - 1].count++;
    }
    return true;
}

bool sinew_form_strands(compiler *build) {
    sinew_rig *rig = build->rig;
    rig->strand_count = mark_strand_starts(build);
    if (!KEEP(build, rig->strands, rig->strand_count) ||
        !BORROW(build, build->strands, rig->strand_count) ||
        !BORROW(build, build->limbs, rig->info.output_count))
        return false;
    uint32_t formed = 0, limb_count = 0;
    for (uint32_t bone = 0; bone < build->skeleton->count; bone++)
        if (build->bones[bone].starts_strand && !form_strand(build, formed++, bone, &limb_count))
            return false;
    find_carriers(build);
    int32_t most = build->physics->warn.inter_bone_dummies;
    if (most > 0 && rig->info.dummies.inter_bone > (uint32_t)most &&
        !sinew_warn(build, "%u dummies along bones are more than warn.inter_bone_dummies, %d",
                    rig->info.dummies.inter_bone, most))
        return false;
    if (!fill_segments(build, limb_count)) return false;
    for (uint32_t i = 0; i < rig->strand_count; i++) count_even_rows(rig, &rig->strands[i]);
    return list_output_runs(build);
}
