// Finds each lane's data, and reads and writes bones: what both kinds of motion share.
#ifndef SINEW_KERNEL_LANES_H
#define SINEW_KERNEL_LANES_H

#include "solver/kernel/scratch.h"

enum { ROW_STATE_FLOATS = SEGMENT_STATE_FLOATS * BLOCK_LANES };

#define STATE_AT(sources, field) \
    ((sources).state + offsetof(segment_state, field) / sizeof(float) * BLOCK_LANES)
#define GET_STATE(sources, field) load_fields(STATE_AT(sources, field))
#define PUT_STATE(sources, field, value) store_fields(STATE_AT(sources, field), value)

// Strands that share their settings need no transposing.
#define TUNING(strands, sources, field)                                                         \
    ((strands)->one_tuning ? load4((const float *)((const char *)ADDRESS((sources).tuning, 0) + \
                                                   offsetof(segment_tuning, field)))            \
                           : READ((sources).tuning, segment_tuning, field))

INLINE quad load_fields(const float *at) {
    return (quad){{load_wide(at), load_wide(at + BLOCK_LANES), load_wide(at + 2 * BLOCK_LANES)},
                  load_wide(at + 3 * BLOCK_LANES)};
}

INLINE void store_fields(float *at, quad value) {
    store_wide(at, value.v.x);
    store_wide(at + BLOCK_LANES, value.v.y);
    store_wide(at + 2 * BLOCK_LANES, value.v.z);
    store_wide(at + 3 * BLOCK_LANES, value.w);
}

// For a pass that needs no other source.
typedef struct {
    float *state;
} row_state;

INLINE row_state state_of_row(const lane_set *strands, uint32_t index) {
    return (row_state){strands->state + (size_t)index * ROW_STATE_FLOATS};
}

static inline const strand *def_of(const lane_set *strands, unsigned lane) {
    return strands->def[lane];
}

static inline strand_state *state_of(const lane_set *strands, unsigned lane) {
    return &strands->lanes[lane].state->strands[strands->lanes[lane].strand];
}

// The lanes whose strands need any of these.
static wmask lanes_needing(const lane_set *strands, uint32_t needs) {
    unsigned lanes = 0;
    for (unsigned lane = 0; lane < WIDTH; lane++)
        lanes |= (unsigned)((def_of(strands, lane)->needs & needs) != 0) << lane;
    return lanes_of(lanes);
}

// For the strands of one state: where each one's contact with that collider of its rig begins.
INLINE wfloat contact_starts(const lane_set *strands, uint32_t index) {
    return gather(strands->contact_from, index * sizeof(float)).v.x;
}

// The lanes from `first` on that belong to its state, and lie next to it.
static inline unsigned end_of_run(const lane_set *strands, unsigned first) {
    unsigned end = strands->one_state ? strands->lane_count : first + 1;
    while (end < WIDTH && end < strands->lane_count &&
           strands->lanes[end].state == strands->lanes[first].state)
        end++;
    return end;
}

#define FOR_STATES(first, lanes, strands)                                                     \
    for (unsigned first = 0, first##_end = 0, lanes = 0;                                      \
         (first) < (strands)->lane_count && (first##_end = end_of_run(strands, first),        \
                                            (lanes) = (1U << first##_end) - (1U << (first))); \
         (first) = first##_end)

// Copies a row's state between the rigs' own storage and the vectors in scratch memory.
static void exchange_row(const lane_set *strands, uint32_t index, bool stores) {
    float *vectors = strands->state + (size_t)index * ROW_STATE_FLOATS, *own[WIDTH];
    float idle[SEGMENT_STATE_FLOATS] = {0};
    unsigned strided = 0;
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        const strand *def = def_of(strands, lane);
        own[lane] = idle;
        if (lane >= strands->lane_count || index >= def->count ||
            (stores && state_of(strands, lane)->plan == PLAN_SHOW))
            continue;
        if (def->stride == 1)
            own[lane] = SEGMENT_FIELD(strands->lanes[lane].state, def, index, edge);
        else
            strided |= 1U << lane;
    }
    for (size_t at = 0; at < SEGMENT_STATE_FLOATS; at += 4) {
        if (stores)
            scatter((void *const *)own, at * sizeof(float),
                    load_fields(vectors + at * BLOCK_LANES));
        else
            store_fields(vectors + at * BLOCK_LANES,
                         gather((const void *const *)own, at * sizeof(float)));
    }
    FOR_LANES (lane, lanes_of(strided)) {
        float *kept = SEGMENT_FIELD(strands->lanes[lane].state, def_of(strands, lane), index, edge);
        float *from = stores ? vectors + lane : kept, *to = stores ? kept : vectors + lane;
        for (size_t at = 0; at < ROW_STATE_FLOATS; at += BLOCK_LANES) to[at] = from[at];
    }
}

static void open_lanes(lane_set *strands, const lane_source *lanes, uint32_t count, bool in_place,
                       bump *memory) {
    const strand *first = &lanes->state->rig->strands[lanes->strand];
    uint32_t row_count = 0, needs = 0, even_rows = UINT32_MAX;
    bool one_state = true, one_tuning = true, watches_calm = false;
    float lengths[WIDTH];
    assert(count >= 1 && count <= WIDTH);
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        lane_source source = strands->lanes[lane] = lanes[lane < count ? lane : 0];
        const sinew_state *state = source.state;
        const strand *def = &state->rig->strands[source.strand];
        strands->def[lane] = def;
        strands->contact_from[lane] = def->contact_from;
        strands->kept[lane] = &state->strands[source.strand];
        strands->frame[lane] = &state->frame;
        strands->parent[lane] = &state->placements[def->parent];
        lengths[lane] = lane < count ? (float)def->count : 0;
        needs |= def->needs | (state->frame.presence < 1 ? NEEDS_BLEND : 0U);
        row_count = def->count > row_count ? def->count : row_count;
        even_rows = def->even_rows < even_rows ? def->even_rows : even_rows;
        one_state &= state == lanes->state;
        one_tuning &= def->tuning == first->tuning;
        watches_calm |= state->frame.repeats;
    }
    strands->lane_count = count;
    strands->row_count = row_count;
    strands->needs = needs;
    strands->even_rows = even_rows;
    strands->in_place = in_place;
    strands->one_state = one_state;
    strands->one_tuning = one_tuning;
    strands->watches_calm = watches_calm;
    strands->length = load_wide(lengths);
    strands->live = first_lanes(count);
    strands->collapsed = NO_LANES;
    strands->unit = GATHER(strands->def, strand, unit).v.x;
    strands->presence =
        needs & NEEDS_BLEND ? GATHER(strands->frame, frame_plan, step_seconds).v.z : WIDE(1.0f);
    strands->anchor = GATHER(strands->kept, strand_state, anchor_now).v;
    strands->parent_now = gather_columns(strands->parent, offsetof(placement, now));
    if (in_place) {
        assert(first->stride == BLOCK_LANES && first->storage % WIDTH == 0);
        strands->state = lanes->state->segments + first->storage;
        return;
    }
    strands->state = BUMP(memory, float, (size_t)row_count *ROW_STATE_FLOATS);
    for (uint32_t i = 0; i < row_count; i++) exchange_row(strands, i, false);
}

INLINE const void *reach_of(const sinew_state *state, const segment *def) {
    if (def->reach_slot == NONE) return def->reach;
    return state->frame.pose + (size_t)def->reach_slot * sizeof(sinew_transform);
}

static void list_sources(const lane_set *strands, uint32_t index, row_sources *at) {
    const void *(*listed)[WIDTH] = at->listed;
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        const strand *owner = def_of(strands, lane);
        const sinew_state *state = strands->lanes[lane].state;
        uint32_t read = index < owner->count ? index : owner->count - 1;
        const segment *def = &state->rig->segments[owner->first + read];
        listed[0][lane] = def;
        listed[1][lane] = &owner->tuning[read];
        listed[2][lane] = state->frame.transforms + (size_t)def->output * sizeof(sinew_transform);
        listed[3][lane] = reach_of(state, def);
    }
    at->segment = (address_set){listed[0], 0};
    at->tuning = (address_set){listed[1], 0};
    at->output = (address_set){listed[2], 0};
    at->reach = (address_set){listed[3], 0};
}

// `first` are the sources of row 0, which are found first. Until a row's rotation is written, its
// output holds its animated transform.
INLINE void find_sources(const lane_set *strands, uint32_t index, const row_sources *first,
                         row_sources *at) {
    at->state = state_of_row(strands, index).state;
    if (at == first || index >= strands->even_rows) {
        list_sources(strands, index, at);
        return;
    }
    at->segment = (address_set){first->segment.at, index * sizeof(segment)};
    at->tuning = (address_set){first->tuning.at, index * sizeof(segment_tuning)};
    at->output = (address_set){first->output.at, index * sizeof(sinew_transform)};
    at->reach = (address_set){first->output.at, (index + 1) * sizeof(sinew_transform)};
    if (index + 1 < strands->even_rows) return;
    for (unsigned lane = 0; lane < WIDTH; lane++)
        at->listed[0][lane] = reach_of(strands->lanes[lane].state, ADDRESS(at->segment, lane));
    at->reach = (address_set){at->listed[0], 0};
}

// Composes the bones that ride between a bone and the next simulated one.
static void load_riders(const lane_set *strands, const row_sources *at, bone_pose *pose) {
    int32_t bones[WIDTH];
    const void *locals[WIDTH];
    pose->riders = IDENTITY;
    for (unsigned lane = 0; lane < WIDTH; lane++)
        bones[lane] = ((const segment *)ADDRESS(at->segment, lane))->rider_of;
    for (bool farthest = true;; farthest = false) {
        unsigned riding = 0;
        for (unsigned lane = 0; lane < WIDTH; lane++) {
            const sinew_state *state = strands->lanes[lane].state;
            locals[lane] = ADDRESS(at->output, lane);
            if (bones[lane] == NONE ||
                bones[lane] == (int32_t)((const segment *)ADDRESS(at->segment, lane))->bone)
                continue;
            riding |= 1U << lane;
            locals[lane] =
                local_transform(state->rig->skeleton, (uint32_t)bones[lane], state->frame.pose);
            bones[lane] = state->rig->skeleton->bones[bones[lane]].parent;
        }
        if (!riding) return;
        vec3 reach = GATHER(locals, sinew_transform, translation).v;
        if (!farthest) {
            quad last = GATHER(locals, sinew_transform, rotation[3]);
            mat3 linear =
                scale_columns(turn_matrix(as_rotation(GATHER(locals, sinew_transform, rotation))),
                              (vec3){last.v.y, last.v.z, last.w});
            reach = add(reach, apply(linear, pose->reach));
            pose->riders =
                pick_matrix(lanes_of(riding), product(linear, pose->riders), pose->riders);
        }
        pose->reach = pick3(lanes_of(riding), reach, pose->reach);
    }
}

INLINE void load_pose(const lane_set *strands, const row_sources *at, bone_pose *pose) {
    quad last = READ(at->output, sinew_transform, rotation[3]);
    pose->rotation = as_rotation(READ(at->output, sinew_transform, rotation));
    pose->scale = (vec3){last.v.y, last.v.z, last.w};
    pose->reach = READ(at->reach, sinew_transform, translation).v;
    if (strands->needs & NEEDS_RIDERS) load_riders(strands, at, pose);
    pose->reach = each_times(pose->reach, pose->scale);
}

// From a bone's rotated frame to the one that the next simulated bone hangs from.
INLINE mat3 frame_beyond(const lane_set *strands, const bone_pose *pose, mat3 rotated) {
    mat3 frame = scale_columns(rotated, pose->scale);
    return strands->needs & NEEDS_RIDERS ? product(frame, pose->riders) : frame;
}

// Parts of a rotation that are smaller than this are stored as zero.
#define SMALLEST_TURN 1e-12f

INLINE quad snap4(quad q, wfloat tiny) { return (quad){snap3(q.v, tiny), snap(q.w, tiny)}; }

// Writes a bone's rotation in `lanes`, with the sign of the last one.
INLINE void output_rotation(const lane_set *strands, const row_sources *at, quad posed, quad turn,
                            wfloat influence, wmask laid, wmask lanes) {
    if (strands->needs & NEEDS_BLEND) {
        influence = influence * strands->presence;
        turn = pick4(less(influence, 1.0f), partial_turn(turn, influence), turn);
    }
    quad shown = compose(posed, turn);
    wmask flips = laid & less(quad_dot(shown, GET_STATE(*at, shown)), 0.0f);
    shown = snap4(quad_times(shown, pick(flips, -1.0f, 1.0f)), WIDE(SMALLEST_TURN));
    if (strands->needs & NEEDS_BLEND)
        shown = pick4(at_most(influence, 0.0f), READ(at->output, sinew_transform, rotation), shown);
    PUT_STATE(*at, shown, shown);
    size_t offset = at->output.offset + offsetof(sinew_transform, rotation);
    if (!any(~lanes)) {
        scatter((void *const *)at->output.at, offset, shown);
        return;
    }
    float4 records[WIDTH];
    store_records(records, shown);
    FOR_LANES (lane, lanes)
        memcpy((char *)at->output.at[lane] + offset, &records[record_of(lane)], sizeof *records);
}

// A strand is calm if its joints move by less than this many U a second, and its bones turn by less
// than this many radians.
#define CALM_SPEED 1e-3f

// The lanes that moved in that time. Call it before their state is written.
INLINE wmask has_stirred(const lane_set *strands, const row_sources *at, wfloat seconds, vec3 edge,
                         quad turn, wfloat size) {
    wfloat most = CALM_SPEED * seconds;
    wfloat furthest = most * strands->unit * size;
    return less(furthest * furthest, square(sub(edge, GET_STATE(*at, edge).v))) |
           less(most * most, square(sub(turn.v, GET_STATE(*at, turn).v)));
}

// `broken` lanes hold a number that is not finite.
static void close_lanes(const lane_set *strands, wmask broken, wmask stirred) {
    wmask failed = (broken | strands->collapsed) & strands->live;
    for (uint32_t i = 0; !strands->in_place && i < strands->row_count; i++)
        exchange_row(strands, i, true);
    FOR_LANES (lane, failed) {
        lane_source source = strands->lanes[lane];
        sinew_abandon_strand(source.state, source.strand);
        if (!has_lane(strands->collapsed, lane)) atomic_fetch_add(&source.state->recoveries, 1);
    }
    if (strands->watches_calm)
        FOR_LANES (lane, strands->live & ~stirred) state_of(strands, lane)->calm = true;
    if (!(strands->needs & (NEEDS_HEAD | NEEDS_STRETCH))) return;
    FOR_LANES (lane, strands->live & ~failed)
        sinew_output_translations(strands->lanes[lane].state, strands->lanes[lane].strand);
}

// A bone that an animation scaled to nothing, or out of a float's range, cannot be simulated.
INLINE wmask has_collapsed(mat3 frame, wfloat size, wfloat length) {
    return is_flat(frame, size) | ~(less(1e-9f, length) & less(length, 1e9f));
}

#endif
