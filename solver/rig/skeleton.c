#include "solver/rig/skeleton.h"

#include <stdlib.h>
#include <string.h>

uint64_t sinew_hash(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

// In several streams, whose multiplications the processor overlaps.
uint64_t sinew_hash_words(uint64_t hash, const void *words, size_t count) {
    enum { STREAMS = 4 };
    uint64_t streams[STREAMS] = {1, 2, 3, 4}, pair = 0;
    size_t at = 0;
    for (; at + 2 * STREAMS <= count; at += 2 * STREAMS)
#pragma GCC unroll 4
        for (size_t i = 0; i < STREAMS; i++) {
            memcpy(&pair, (const char *)words + 4 * at + 8 * i, sizeof pair);
            streams[i] = mix(streams[i], pair);
        }
    for (size_t i = 0; at && i < STREAMS; i++) hash = mix(hash, streams[i]);
    for (uint32_t word = 0; at < count; at++) {
        memcpy(&word, (const char *)words + 4 * at, sizeof word);
        hash = mix(hash, word);
    }
    return hash;
}

// Adding one to an exponent of all ones carries into the sign bit.
static uint32_t overflowed_exponent(const char *floats, size_t index) {
    uint32_t bits = 0;
    memcpy(&bits, floats + index * sizeof bits, sizeof bits);
    return (bits & 0x7f800000U) + 0x00800000U;
}

size_t sinew_first_not_finite(const void *floats, size_t count) {
    enum { BLOCK = 64 }; // a loop of fixed length without an exit vectorises
    size_t at = 0;
    for (; at + BLOCK <= count; at += BLOCK) {
        uint32_t seen = 0;
        for (size_t i = 0; i < BLOCK; i++) seen |= overflowed_exponent(floats, at + i);
        if (seen >> 31) break;
    }
    while (at < count && !(overflowed_exponent(floats, at) >> 31)) at++;
    return at;
}

static bool copy_bones(skeleton *bones, const sinew_rig_def *def, sinew_error *error) {
    size_t name_bytes = 0;
    for (uint32_t i = 0; i < def->bone_count; i++) name_bytes += strlen(def->bones[i].name) + 1;
    char *names = NULL;
    if (!TAKE(&bones->memory, names, name_bytes, error)) return false;
    bones->hash = HASH_START;
    for (uint32_t i = 0; i < def->bone_count; i++) {
        const sinew_bone_def *from = &def->bones[i];
        if (from->parent < NONE || from->parent >= (int32_t)def->bone_count)
            return sinew_fail(error, SINEW_INVALID_PARAMS,
                              "bones[%u].parent: %d is not a bone's index or -1 (bone '%s')", i,
                              from->parent, from->name);
        if (sinew_first_not_finite(&from->rest, 10) < 10 ||
            (from->has_tail && sinew_first_not_finite(from->tail, 3) < 3))
            return sinew_fail(error, SINEW_INVALID_PARAMS,
                              "bones[%u]: bone '%s' has a number that is not finite", i,
                              from->name);
        size_t size = strlen(from->name) + 1;
        skeleton_bone *bone = &bones->bones[i];
        *bone = (skeleton_bone){.name = memcpy(names, from->name, size),
                                .rest = from->rest,
                                .parent = from->parent,
                                .pose_slot = def->animated_count ? NONE : (int32_t)i,
                                .has_tail = from->has_tail};
        if (from->has_tail) memcpy(bone->tail, from->tail, sizeof bone->tail);
        names += size;
        bones->hash = sinew_hash(bones->hash, from->name, size);
        bones->hash = sinew_hash(bones->hash, &from->parent, sizeof from->parent);
    }
    return true;
}

static bool assign_pose_slots(skeleton *bones, const sinew_rig_def *def, sinew_error *error) {
    bones->pose_count = def->animated_count ? def->animated_count : def->bone_count;
    for (uint32_t i = 0; i < def->animated_count; i++) {
        uint32_t bone = def->animated[i];
        if (bone >= bones->count || (i > 0 && bone <= def->animated[i - 1]))
            return sinew_fail(error, SINEW_INVALID_PARAMS,
                              "animated[%u]: %u; the indices must ascend, and stay below %u", i,
                              bone, bones->count);
        bones->bones[bone].pose_slot = (int32_t)i;
    }
    return true;
}

// A bone that no walk from a root reaches hangs from a loop, or is in one.
static bool refuse_loop(const skeleton *bones, const bool *reached, sinew_error *error) {
    uint32_t bone = 0;
    while (reached[bone]) bone++;
    for (uint32_t i = 0; i < bones->count; i++) bone = (uint32_t)bones->bones[bone].parent;
    return sinew_fail(error, SINEW_INVALID_PARAMS,
                      "bones[%u].parent: bone '%s' is its own ancestor", bone,
                      bones->bones[bone].name);
}

static bool order_bones(skeleton *bones, sinew_arena *temporary, sinew_error *error) {
    int32_t *child = NULL, *sibling = NULL, first_root = NONE;
    bool *reached = NULL;
    if (!TAKE(temporary, child, bones->count, error) ||
        !TAKE(temporary, sibling, bones->count, error) ||
        !TAKE(temporary, reached, bones->count, error))
        return false;
    for (uint32_t i = 0; i < bones->count; i++) child[i] = NONE;
    for (int32_t i = (int32_t)bones->count - 1; i >= 0; i--) {
        int32_t *head =
            bones->bones[i].parent == NONE ? &first_root : &child[bones->bones[i].parent];
        sibling[i] = *head;
        *head = i;
    }
    uint32_t count = 0;
    for (int32_t bone = first_root; bone != NONE;) {
        bones->order[count++] = (uint32_t)bone;
        reached[bone] = true;
        int32_t next = child[bone];
        for (; next == NONE && bone != NONE; bone = bones->bones[bone].parent) next = sibling[bone];
        bone = next;
    }
    return count == bones->count || refuse_loop(bones, reached, error);
}

typedef struct {
    const char *name;
    uint32_t bone;
} named_bone;

static int compare_names(const void *a, const void *b) {
    const named_bone *left = a, *right = b;
    int order = strcmp(left->name, right->name);
    return order ? order : (left->bone > right->bone) - (left->bone < right->bone);
}

static bool index_names(skeleton *bones, sinew_arena *temporary, sinew_error *error) {
    named_bone *sorted = NULL;
    if (!TAKE(temporary, sorted, bones->count, error)) return false;
    for (uint32_t i = 0; i < bones->count; i++) sorted[i] = (named_bone){bones->bones[i].name, i};
    qsort(sorted, bones->count, sizeof *sorted, compare_names);
    for (uint32_t i = 0; i < bones->count; i++) bones->by_name[i] = sorted[i].bone;
    return true;
}

skeleton *sinew_skeleton_create(const sinew_rig_def *def, sinew_error *error) {
    if (def->bone_count == 0) {
        sinew_fail(error, SINEW_INVALID_PARAMS, "bones: a rig needs at least one bone");
        return NULL;
    }
    if (def->bone_count > def->limits.bones) {
        sinew_fail(error, SINEW_LIMIT_EXCEEDED, "bones: %u; the limit is %u a rig", def->bone_count,
                   def->limits.bones);
        return NULL;
    }
    sinew_arena memory = sinew_arena_within(def->limits.bytes, "the rig"), temporary = memory;
    skeleton *bones = NULL;
    if (!TAKE(&memory, bones, 1, error)) return NULL;
    bones->memory = memory;
    bones->count = def->bone_count;
    atomic_init(&bones->owners, 1);
    bool built = TAKE(&bones->memory, bones->bones, bones->count, error) &&
                 TAKE(&bones->memory, bones->order, bones->count, error) &&
                 TAKE(&bones->memory, bones->by_name, bones->count, error) &&
                 copy_bones(bones, def, error) && assign_pose_slots(bones, def, error) &&
                 order_bones(bones, &temporary, error) && index_names(bones, &temporary, error);
    sinew_arena_release(&temporary);
    if (built) return bones;
    sinew_skeleton_release(bones);
    return NULL;
}

void sinew_skeleton_release(skeleton *bones) {
    if (bones && atomic_fetch_sub(&bones->owners, 1) == 1) sinew_arena_release(&bones->memory);
}

static bool is_named(const skeleton *bones, uint32_t rank, const char *name) {
    return rank < bones->count && strcmp(bones->bones[bones->by_name[rank]].name, name) == 0;
}

int32_t sinew_skeleton_find(const skeleton *bones, const char *name, const char *path,
                            sinew_error *error) {
    uint32_t low = 0, high = bones->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (strcmp(bones->bones[bones->by_name[middle]].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (is_named(bones, low + 1, name)) {
        sinew_fail(error, SINEW_INVALID_PARAMS,
                   "%s: bones %u and %u are both named '%s'; rename one to tell them apart", path,
                   bones->by_name[low], bones->by_name[low + 1], name);
        return NONE;
    }
    if (is_named(bones, low, name)) return (int32_t)bones->by_name[low];
    sinew_spelling spelling = {.wanted = name};
    for (uint32_t i = 0; i < bones->count; i++)
        sinew_spelling_offer(&spelling, bones->bones[i].name);
    sinew_fail_unknown(error, path, "bone", &spelling);
    return NONE;
}
