// Snapshots, version 2, little-endian throughout:
//
//     "SINS", version u32, layout u64, the clock
//     each strand by its first bone: its memory, then its segments
//     a count u32, then for each placed bone: a key u32, 9 floats, 3 doubles
//     a count u32, then for each streamed mesh: its name's hash u64, a vertex count u32, flags u32,
//         the vertices before, and the newer ones if there are any
//     the pins that the clock counts
//     the ties' layout u64, and their count u32
//     each segment, then each tie: a count u8, and as many impulses
//     a checksum u64 (FNV-1a) of all the above
//
// Version 1 ends its body after the meshes, and has only the start of the clock and of a strand's
// memory. What it lacks is as in a new state.
#include "solver/base/minmax.h"
#include "solver/step/frame.h"

enum { VERSION = 2, MESH_HAS_PAST = 1, MESH_HAS_NEWER = 2 };
enum { FIRST_CLOCK_BYTES = 80, FIRST_MEMORY_BYTES = 64 };

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "snapshots and poses are little-endian");
_Static_assert(sizeof(state_clock) == 128 && sizeof(strand_memory) == 96 &&
                   sizeof(segment_state) == 112 && sizeof(held_pin) == 56 &&
                   sizeof(cached_impulse) == 32 &&
                   offsetof(state_clock, sample_hash) == FIRST_CLOCK_BYTES &&
                   offsetof(strand_memory, swing) == FIRST_MEMORY_BYTES,
               "a change to these is a new version of the snapshot");

typedef struct {
    char magic[4];
    uint32_t version;
    uint64_t layout;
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
        bool newer = moving->view.vertices != moving->vertices_before;
        saved_mesh saved = {name_hash(def), def->mesh->vertex_count,
                            (moving->has_past ? MESH_HAS_PAST : 0U) |
                                (newer ? MESH_HAS_NEWER : 0U)};
        put(out, &saved, sizeof saved);
        put(out, moving->vertices_before, saved.vertex_count * sizeof(float4));
        if (newer) put(out, moving->view.vertices, saved.vertex_count * sizeof(float4));
    }
}

static void put_impulses(writer *out, const sinew_state *state) {
    const sinew_rig *rig = state->rig;
    put(out, &rig->tie_layout, sizeof rig->tie_layout);
    put(out, &rig->tie_count, sizeof rig->tie_count);
    for (size_t bar = 0; bar < (size_t)rig->segment_count + rig->tie_count; bar++) {
        put(out, &state->impulse_counts[bar], 1);
        put(out, state->impulses + bar * rig->slots,
            state->impulse_counts[bar] * sizeof(cached_impulse));
    }
}

static size_t write_snapshot(const sinew_state *state, char *bytes) {
    const sinew_rig *rig = state->rig;
    writer out = {bytes, 0};
    put(&out, &(header){{'S', 'I', 'N', 'S'}, VERSION, rig->layout}, sizeof(header));
    put(&out, &state->clock, sizeof state->clock);
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        put(&out, &state->strands[i].kept, sizeof(strand_memory));
        for (uint32_t row = 0; row < rig->strands[i].count; row++) {
            segment_state own;
            if (bytes) own = sinew_get_segment(state, &rig->strands[i], row);
            put(&out, &own, sizeof own);
        }
    }
    put_placements(&out, state);
    put_meshes(&out, state);
    put(&out, state->pins, state->clock.pin_count * sizeof(held_pin));
    put_impulses(&out, state);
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
    uint32_t version;
    state_clock clock;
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
        strand_memory kept = {0};
        if (!get(in, &kept, in->version == 1 ? FIRST_MEMORY_BYTES : sizeof kept) ||
            sinew_first_not_finite(&kept, 8) < 8 || sinew_first_not_finite(kept.swing, 3) < 3 ||
            !(kept.hum >= 0 && kept.hum <= 1) || !is_point(kept.anchor))
            return false;
        for (uint32_t row = 0; row < rig->strands[i].count; row++) {
            segment_state own;
            if (!get_floats(in, &own, sizeof own)) return false;
            if (in->applies) sinew_put_segment(in->state, &rig->strands[i], row, &own);
        }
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
        moving->view.vertices = moving->buffers[newer];
        moving->streamed = moving->changed = true;
        moving->has_past = saved.flags & MESH_HAS_PAST;
    }
    return true;
}

static bool get_pins(reader *in) {
    for (uint32_t i = 0; i < in->clock.pin_count; i++) {
        held_pin saved;
        if (!get(in, &saved, sizeof saved) || !(saved.strength >= 0 && saved.strength <= 1) ||
            !is_point(saved.target) || !is_point(saved.target_before))
            return false;
        if (in->applies) in->state->pins[i] = saved;
    }
    return true;
}

static bool get_impulses_of(reader *in, size_t bar, bool keeps) {
    sinew_state *state = in->state;
    uint8_t count = 0;
    if (!get(in, &count, sizeof count)) return false;
    for (uint32_t i = 0; i < count; i++) {
        cached_impulse saved;
        if (!get(in, &saved, sizeof saved) || sinew_first_not_finite(saved.force, 3) < 3 ||
            sinew_first_not_finite(saved.normal, 3) < 3 || !isfinite(saved.rebound))
            return false;
        if (keeps && i < state->rig->slots)
            state->impulses[bar * state->rig->slots + state->impulse_counts[bar]++] = saved;
    }
    return true;
}

// Tuning may have changed the links. Their ties then start afresh.
static bool get_impulses(reader *in) {
    const sinew_rig *rig = in->state->rig;
    uint64_t tie_layout = 0;
    uint32_t tie_count = 0;
    if (!get(in, &tie_layout, sizeof tie_layout) || !get(in, &tie_count, sizeof tie_count))
        return false;
    bool same_ties = tie_layout == rig->tie_layout && tie_count == rig->tie_count;
    for (uint64_t bar = 0; bar < (uint64_t)rig->segment_count + tie_count; bar++)
        if (!get_impulses_of(in, (size_t)bar,
                             in->applies && (bar < rig->segment_count || same_ties)))
            return false;
    return true;
}

static bool get_clock(reader *in) {
    state_clock *clock = &in->clock;
    *clock = (state_clock){.detail = 1, .presence = 1};
    return get(in, clock, in->version == 1 ? FIRST_CLOCK_BYTES : sizeof *clock) &&
           clock->time >= 0 && clock->time < 1e15 && clock->vrm_leftover >= 0 &&
           clock->vrm_leftover < 1 && clock->vrm_lag >= 0 && clock->vrm_lag <= 1 &&
           is_point(clock->origin) && is_point(clock->base) &&
           isfinite(clock->calm_seconds + clock->still_seconds) && clock->detail >= 0 &&
           clock->detail <= 1 && clock->presence >= 0 && clock->presence <= 1 &&
           clock->pin_count <= SINEW_MAX_PINS;
}

static bool get_body(reader in) {
    return get_strands(&in) && get_placements(&in) && get_meshes(&in) &&
           (in.version == 1 || (get_pins(&in) && get_impulses(&in))) && in.at == in.end;
}

static bool check_header(reader *in, sinew_error *error) {
    const char *start = in->at;
    uint64_t checksum = 0;
    header found;
    if (!get(in, &found, sizeof found) || memcmp(found.magic, "SINS", 4) != 0 ||
        in->end - in->at < 8)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "state: it is not a snapshot, or is cut short");
    if (found.version < 1 || found.version > VERSION)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "state: the snapshot has version %u; this Sinew reads 1 to %d",
                          found.version, VERSION);
    in->version = found.version;
    in->end -= sizeof checksum;
    memcpy(&checksum, in->end, sizeof checksum);
    if (checksum != sinew_hash(HASH_START, start, (size_t)(in->end - start)))
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "state: the snapshot is cut or damaged: its checksum is wrong");
    if (found.layout != in->state->rig->layout)
        return sinew_fail(
            error, SINEW_INVALID_PARAMS,
            "state: the snapshot is of another rig: its bones, chains or dummy counts differ");
    return (get_clock(in) && get_body(*in)) ||
           sinew_fail(error, SINEW_INVALID_PARAMS,
                      "state: the snapshot is damaged: it holds what no rig can");
}

bool sinew_state_restore(sinew_state *state, const void *snapshot, size_t size,
                         sinew_error *error) {
    const sinew_rig *rig = state->rig;
    if (size == 0) return sinew_fail(error, SINEW_INVALID_PARAMS, "state: it is empty");
    reader in = {.at = snapshot, .end = (const char *)snapshot + size, .state = state};
    sinew_arena temporary = {0};
    if (!check_header(&in, error) ||
        !TAKE(&temporary, in.placement_after, FIRST_BONE_PLACEMENT + rig->skeleton->count, error))
        return false;
    for (uint32_t i = 0; i < FIRST_BONE_PLACEMENT + rig->tracked_count; i++)
        in.placement_after[placement_key(rig, i)] = i + 1;
    sinew_state_reset(state);
    // A mesh that was never streamed had its own vertices all along.
    for (const collider *def = rig->colliders; def < rig->colliders + rig->collider_count; def++)
        if (def->mesh && !def->joints)
            state->meshes[def->mesh_index].has_past = in.clock.frame > 0 && in.clock.presence > 0;
    state->clock = in.clock;
    state->stale = in.applies = true;
    get_body(in);
    sinew_locate_pins(state);
    sinew_arena_release(&temporary);
    return true;
}
