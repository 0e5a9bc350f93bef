// Snapshots, version 1, little-endian throughout:
//
//     "SINS", version u32, layout u64, the clock
//     each strand by its first bone: its memory, then its segments
//     a count u32, then for each placed bone: a key u32, 9 floats, 3 doubles
//     a count u32, then for each streamed mesh: its name's hash u64, a vertex count u32, flags u32,
//         the vertices before, and the newer ones if there are any
//     a checksum u64 (FNV-1a) of all the above
#include "solver/math/affine.h"
#include "solver/step/frame.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "snapshots and poses are little-endian");
_Static_assert(sizeof(state_clock) == 80 && sizeof(strand_memory) == 64 &&
                   sizeof(segment_state) == 112,
               "a change to these is a new version of the snapshot");

enum { VERSION = 1, MESH_HAS_PAST = 1, MESH_HAS_NEWER = 2 };

typedef struct {
    char magic[4];
    uint32_t version;
    uint64_t layout;
    state_clock clock;
} header;

typedef struct {
    uint32_t key; // the placement of a pseudo-bone, or FIRST_BONE_PLACEMENT plus the bone
    float columns[9];
    double origin[3];
} saved_placement;

typedef struct {
    uint64_t name;
    uint32_t vertex_count, flags;
} saved_mesh;

// Without `bytes` it only counts.
typedef struct {
    char *bytes;
    size_t size;
} writer;

static void put(writer *out, const void *data, size_t size) {
    if (out->bytes) memcpy(out->bytes + out->size, data, size);
    out->size += size;
}

static uint32_t placement_key(const sinew_rig *rig, uint32_t index) {
    return index < FIRST_BONE_PLACEMENT
               ? index
               : FIRST_BONE_PLACEMENT + rig->tracked[index - FIRST_BONE_PLACEMENT].bone;
}

static uint64_t name_hash(const collider *def) {
    return sinew_hash(HASH_START, def->name, strlen(def->name));
}

static void put_placements(writer *out, const sinew_state *state) {
    uint32_t all = FIRST_BONE_PLACEMENT + state->rig->tracked_count, count = 0;
    for (uint32_t i = 0; i < all; i++) count += state->placements[i].has_past;
    put(out, &count, sizeof count);
    for (uint32_t i = 0; i < all; i++) {
        const placement *it = &state->placements[i];
        if (!it->has_past) continue;
        saved_placement saved = {.key = placement_key(state->rig, i)};
        for (size_t column = 0; column < 3; column++)
            store3(saved.columns + 3 * column, load3(it->before + 4 * column));
        memcpy(saved.origin, it->origin_before, sizeof saved.origin);
        put(out, &saved, sizeof saved);
    }
}

static void put_meshes(writer *out, const sinew_state *state) {
    const sinew_rig *rig = state->rig;
    uint32_t count = 0;
    for (uint32_t i = 0; i < rig->mesh_count; i++) count += state->meshes[i].streamed;
    put(out, &count, sizeof count);
    for (const collider *def = rig->colliders; def < rig->colliders + rig->collider_count; def++) {
        if (!def->mesh || !state->meshes[def->mesh_index].streamed) continue;
        const mesh_state *moving = &state->meshes[def->mesh_index];
        bool newer = moving->vertices_now != moving->vertices_before;
        saved_mesh saved = {name_hash(def), def->mesh->vertex_count,
                            (moving->has_past ? MESH_HAS_PAST : 0U) |
                                (newer ? MESH_HAS_NEWER : 0U)};
        put(out, &saved, sizeof saved);
        put(out, moving->vertices_before, saved.vertex_count * sizeof(float4));
        if (newer) put(out, moving->vertices_now, saved.vertex_count * sizeof(float4));
    }
}

static size_t write_snapshot(const sinew_state *state, char *bytes) {
    const sinew_rig *rig = state->rig;
    writer out = {bytes, 0};
    put(&out, &(header){{'S', 'I', 'N', 'S'}, VERSION, rig->layout, state->clock}, sizeof(header));
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        put(&out, &state->strands[i].kept, sizeof(strand_memory));
        put(&out, state->segments + rig->strands[i].first,
            rig->strands[i].count * sizeof(segment_state));
    }
    put_placements(&out, state);
    put_meshes(&out, state);
    uint64_t checksum = bytes ? sinew_hash(HASH_START, bytes, out.size) : 0;
    put(&out, &checksum, sizeof checksum);
    return out.size;
}

size_t sinew_state_save_size(const sinew_state *state) { return write_snapshot(state, NULL); }
void sinew_state_save(const sinew_state *state, void *snapshot) { write_snapshot(state, snapshot); }

// A snapshot is read twice: to check all of it, and then to apply it.
typedef struct {
    const char *at, *end;
    sinew_state *state;
    bool applies;
    uint32_t *placement_after; // by key: one more than its index
} reader;

static const char *take(reader *in, size_t size) {
    if (size > (size_t)(in->end - in->at)) return NULL;
    in->at += size;
    return in->at - size;
}

static bool get(reader *in, void *data, size_t size) {
    const char *found = take(in, size);
    return found && memcpy(data, found, size);
}

static bool get_floats(reader *in, void *data, size_t size) {
    const char *found = take(in, size);
    if (!found || sinew_first_not_finite(found, size / sizeof(float)) < size / sizeof(float))
        return false;
    return !in->applies || !data || memcpy(data, found, size);
}

static bool is_point(const double *at) {
    return isfinite(at[0]) && isfinite(at[1]) && isfinite(at[2]);
}

static bool get_strands(reader *in) {
    const sinew_rig *rig = in->state->rig;
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        strand_memory kept;
        if (!get(in, &kept, sizeof kept) || sinew_first_not_finite(&kept, 8) < 8 ||
            !is_point(kept.anchor) ||
            !get_floats(in, in->state->segments + rig->strands[i].first,
                        rig->strands[i].count * sizeof(segment_state)))
            return false;
        if (!in->applies) continue;
        in->state->strands[i].kept = kept;
        sinew_adapt_motion(in->state, i);
    }
    return true;
}

// Tuning may have changed which bones are tracked; those that no longer are get passed over.
static bool get_placements(reader *in) {
    uint32_t count = 0;
    if (!get(in, &count, sizeof count)) return false;
    for (uint32_t i = 0; i < count; i++) {
        saved_placement saved;
        if (!get(in, &saved, sizeof saved) || sinew_first_not_finite(saved.columns, 9) < 9 ||
            !is_point(saved.origin) ||
            saved.key >= FIRST_BONE_PLACEMENT + in->state->rig->skeleton->count)
            return false;
        if (!in->applies || !in->placement_after[saved.key]) continue;
        placement *it = &in->state->placements[in->placement_after[saved.key] - 1];
        store_columns(it->before, (mat3){load3(saved.columns), load3(saved.columns + 3),
                                         load3(saved.columns + 6)});
        memcpy(it->origin_before, saved.origin, sizeof saved.origin);
        it->has_past = true;
    }
    return true;
}

static mesh_state *find_stream(const sinew_state *state, saved_mesh saved) {
    for (const collider *def = state->rig->colliders;
         def < state->rig->colliders + state->rig->collider_count; def++)
        if (def->mesh && def->name && !def->joints &&
            def->mesh->vertex_count == saved.vertex_count && name_hash(def) == saved.name)
            return &state->meshes[def->mesh_index];
    return NULL;
}

static bool get_meshes(reader *in) {
    uint32_t count = 0;
    if (!get(in, &count, sizeof count)) return false;
    for (uint32_t i = 0; i < count; i++) {
        saved_mesh saved;
        if (!get(in, &saved, sizeof saved)) return false;
        mesh_state *moving = find_stream(in->state, saved);
        int newer = (saved.flags & MESH_HAS_NEWER) != 0;
        for (int buffer = 0; buffer <= newer; buffer++)
            if (!get_floats(in, moving ? moving->buffers[buffer] : NULL,
                            saved.vertex_count * sizeof(float4)))
                return false;
        if (!in->applies || !moving) continue;
        moving->vertices_before = moving->buffers[0];
        moving->vertices_now = moving->buffers[newer];
        moving->streamed = moving->changed = true;
        moving->has_past = saved.flags & MESH_HAS_PAST;
    }
    return true;
}

static bool is_clock(const state_clock *clock) {
    return clock->time >= 0 && clock->time < 1e15 && clock->vrm_leftover >= 0 &&
           clock->vrm_leftover < 1 && clock->vrm_lag >= 0 && clock->vrm_lag <= 1 &&
           is_point(clock->origin) && is_point(clock->base);
}

static bool get_body(reader in) {
    return get_strands(&in) && get_placements(&in) && get_meshes(&in) && in.at == in.end;
}

static bool check_header(reader *in, header *found, sinew_error *error) {
    const char *start = in->at;
    uint64_t checksum = 0;
    if (!get(in, found, sizeof *found) || memcmp(found->magic, "SINS", 4) != 0 ||
        in->end - in->at < 8)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "state: it is not a snapshot, or is cut short");
    if (found->version != VERSION)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "state: the snapshot has version %u; this Sinew reads %d", found->version,
                          VERSION);
    in->end -= sizeof checksum;
    memcpy(&checksum, in->end, sizeof checksum);
    if (checksum != sinew_hash(HASH_START, start, (size_t)(in->end - start)))
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "state: the snapshot is cut or damaged: its checksum is wrong");
    if (found->layout != in->state->rig->layout)
        return sinew_fail(
            error, SINEW_INVALID_PARAMS,
            "state: the snapshot is of another rig: its bones, chains or dummy counts differ");
    return (is_clock(&found->clock) && get_body(*in)) ||
           sinew_fail(error, SINEW_INVALID_PARAMS,
                      "state: the snapshot is damaged: it holds what no rig can");
}

bool sinew_state_restore(sinew_state *state, const void *snapshot, size_t size,
                         sinew_error *error) {
    const sinew_rig *rig = state->rig;
    if (size == 0) return sinew_fail(error, SINEW_INVALID_PARAMS, "state: it is empty");
    reader in = {.at = snapshot, .end = (const char *)snapshot + size, .state = state};
    sinew_arena temporary = {0};
    header found;
    if (!check_header(&in, &found, error) ||
        !TAKE(&temporary, in.placement_after, FIRST_BONE_PLACEMENT + rig->skeleton->count, error))
        return false;
    for (uint32_t i = 0; i < FIRST_BONE_PLACEMENT + rig->tracked_count; i++)
        in.placement_after[placement_key(rig, i)] = i + 1;
    sinew_state_reset(state);
    // A mesh that was never streamed had its own vertices all along.
    for (const collider *def = rig->colliders; def < rig->colliders + rig->collider_count; def++)
        if (def->mesh && !def->joints)
            state->meshes[def->mesh_index].has_past = found.clock.frame > 0;
    state->clock = found.clock;
    state->stale = in.applies = true;
    get_body(in);
    sinew_arena_release(&temporary);
    return true;
}
