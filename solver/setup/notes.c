// Says what was chosen, and why.
#include "solver/setup/figure.h"

#include <stdio.h>
#include <string.h>

#define NOTE(it, ...) add_note(it, sinew_arena_format((it)->kept, (it)->error, __VA_ARGS__))

typedef struct {
    const strand *first;
    uint32_t chains, bones, converted, replaced, following;
    unsigned reaches;
} tally;

static bool add_note(figure *it, const char *text) {
    return text && sinew_text_list_add(&it->notes, text, it->kept, it->error);
}

static const char *plural(uint32_t count) { return count == 1 ? "" : "s"; }

static bool note_kind(figure *it, part_kind kind, const tally *sum) {
    char met[128] = "nothing";
    size_t size = 0;
    for (int part = 0; part < REGION_COUNT; part++)
        if (sum->reaches >> part & 1)
            size += (size_t)snprintf(met + size, sizeof met - size, "%s%s", size ? ", " : "",
                                     sinew_setup_region_name((region)part));
    const char *first = it->bones[sum->first->start].name;
    const char *reason = sum->converted  ? "converted from springs"
                         : sum->replaced ? "in place of springs, to stay off the legs"
                         : sinew_name_kind(first) != KIND_NONE ? "by name"
                                                               : "by shape";
    return NOTE(it, "%s: %u chain%s, %u bone%s (%s%s), %s%s%s%s", sinew_setup_kind_name(kind),
                sum->chains, plural(sum->chains), sum->bones, plural(sum->bones), first,
                sum->chains > 1 ? ", ..." : "", reason,
                sum->following ? "; follows the thighs" : "", it->capsule_count ? "; meets " : "",
                it->capsule_count ? met : "");
}

static bool note_parts(figure *it) {
    tally sums[KIND_COUNT] = {0};
    uint32_t springs = 0;
    FOR_STRANDS(own, it) {
        springs += is_spring(own);
        if (!own->is_new && !own->is_converted) continue;
        tally *sum = &sums[own->kind];
        if (sum->chains++ == 0) sum->first = own;
        sum->bones += own->count;
        sum->converted += own->is_converted;
        sum->replaced += own->is_new && own->source != NONE;
        sum->following += own->def.follow_count;
        sum->reaches |= own->reaches;
    }
    for (int kind = 0; kind < KIND_COUNT; kind++)
        if (sums[kind].chains && !note_kind(it, (part_kind)kind, &sums[kind])) return false;
    return springs == 0 ||
           NOTE(it, "%u spring%s kept as the author tuned them", springs, plural(springs));
}

static bool note_link(figure *it, const sheet *cloth) {
    const strand *first = &it->strands[cloth->columns[0]],
                 *last = &it->strands[cloth->columns[cloth->count - 1]];
    char layer[24] = "";
    if (cloth->layer) (void)snprintf(layer, sizeof layer, ", layer %d", cloth->layer);
    return NOTE(it, "link: %u chains from %s to %s, %s%s, %s", cloth->count,
                it->bones[first->start].name, it->bones[last->start].name,
                cloth->is_closed ? "closed" : "open", layer,
                first->skin > 0 ? "as the skin joins them" : "by their spacing");
}

static bool note_links(figure *it) {
    uint32_t in_hair = 0;
    for (const sheet *cloth = it->sheets; cloth < it->sheets + it->sheet_count; cloth++) {
        bool is_hair = it->strands[cloth->columns[0]].kind == KIND_LONG_HAIR && !cloth->is_chosen;
        in_hair += cloth->is_linked && is_hair;
        if (cloth->is_linked && !is_hair && !note_link(it, cloth)) return false;
    }
    return in_hair == 0 ||
           NOTE(it, "%u link%s between locks of hair that share skin", in_hair, plural(in_hair));
}

bool sinew_setup_write_notes(figure *it, const sinew_physics_def *physics) {
    bool detects = it->options->chains && !it->options->only_garments;
    if (detects && it->sample_count == 0 &&
        !NOTE(it, "there is no skin, so names and the skeleton's shape decided; with the meshes, "
                  "sizes and seams are measured"))
        return false;
    if (!note_parts(it) || !note_links(it)) return false;
    if (it->capsule_count &&
        !NOTE(it, "body: %u capsule%s, %s", it->capsule_count, plural(it->capsule_count),
              it->def->role_count ? "on the bones of the humanoid map"
                                  : "on bones told by name and shape, for want of a humanoid map"))
        return false;
    if (detects && it->helper_count &&
        !NOTE(it, "%u other bone%s with skin left alone: hubs, helpers and the face",
              it->helper_count, plural(it->helper_count)))
        return false;
    return !detects || physics->chain_count > 0 ||
           NOTE(it, "no bones hang free; choose some yourself, or allow chains of a single bone");
}
