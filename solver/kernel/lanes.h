// Finds each lane's data, and reads and writes bones: what both kinds of motion share.
#ifndef SINEW_KERNEL_LANES_H
#define SINEW_KERNEL_LANES_H

#include "solver/kernel/scratch.h"

// Idle lanes repeat the first, with no rows of their own.
static void open_pack(pack *vector, const lane_source *lanes, uint32_t count) {
    vector->lane_count = count;
    vector->row_count = vector->needs = 0;
    vector->even_rows = count == WIDTH ? UINT32_MAX : 0;
    float lengths[WIDTH];
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        lane_source source = vector->lanes[lane] = lanes[lane < count ? lane : 0];
        const strand *def = &source.state->rig->strands[source.strand];
        vector->def[lane] = def;
        vector->kept[lane] = &source.state->strands[source.strand];
        vector->rig[lane] = source.state->rig;
        vector->frame[lane] = &source.state->frame;
        vector->parent[lane] = &source.state->placements[def->parent];
        vector->lengths[lane] = lane < count ? def->count : 0;
        lengths[lane] = (float)vector->lengths[lane];
        vector->needs |= def->needs;
        if (def->count > vector->row_count) vector->row_count = def->count;
        if (def->even_rows < vector->even_rows) vector->even_rows = def->even_rows;
        if (source.state->strands[source.strand].plan == PLAN_SHOW) vector->even_rows = 0;
    }
    memcpy(&vector->length, lengths, sizeof lengths);
    vector->live = first_lanes(count);
    vector->collapsed = NO_LANES;
}

INLINE const void *reach_of(const sinew_state *state, const segment *def) {
    if (def->reach_slot == NONE) return def->reach;
    return state->frame.pose + (size_t)def->reach_slot * sizeof(sinew_transform);
}

static void list_sources(pack *vector, uint32_t index, row_sources *at) {
    const void *(*own)[WIDTH] = at->own;
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        const strand *owner = vector->def[lane];
        const sinew_state *state = vector->lanes[lane].state;
        uint32_t read = index < owner->count ? index : owner->count - 1;
        const segment *def = &state->rig->segments[owner->first + read];
        bool live = index < vector->lengths[lane],
             keeps = live && ((const strand_state *)vector->kept[lane])->plan != PLAN_SHOW;
        own[0][lane] = def;
        own[1][lane] = &owner->tuning[read];
        own[2][lane] = &state->segments[owner->first + read];
        own[3][lane] = def->pose_slot == NONE
                           ? (const void *)&state->rig->skeleton->bones[def->bone].rest
                           : state->frame.pose + (size_t)def->pose_slot * sizeof(sinew_transform);
        own[4][lane] = reach_of(state, def);
        own[5][lane] = keeps ? own[2][lane] : &vector->sink;
        // A bone's later pieces write over its earlier ones.
        own[6][lane] = live ? (const void *)(state->frame.transforms +
                                             (size_t)def->output * sizeof(sinew_transform))
                            : &vector->sink;
    }
    place_set *sets[] = {&at->segment, &at->tuning, &at->state, &at->local,
                         &at->reach,   &at->kept,   &at->output};
    for (size_t i = 0; i < sizeof at->own / sizeof *at->own; i++) *sets[i] = (place_set){own[i], 0};
}

// `first` are the sources of row 0, which are found first.
INLINE void find_sources(pack *vector, uint32_t index, const row_sources *first, row_sources *at) {
    if (index == 0 || index >= vector->even_rows) {
        list_sources(vector, index, at);
        return;
    }
    at->segment = (place_set){first->segment.at, index * sizeof(segment)};
    at->tuning = (place_set){first->tuning.at, index * sizeof(segment_tuning)};
    at->state = at->kept = (place_set){first->state.at, index * sizeof(segment_state)};
    at->local = (place_set){first->local.at, index * sizeof(sinew_transform)};
    at->output = (place_set){first->output.at, index * sizeof(sinew_transform)};
    at->reach = (place_set){first->local.at, (index + 1) * sizeof(sinew_transform)};
    if (index + 1 < vector->even_rows) return;
    for (unsigned lane = 0; lane < WIDTH; lane++)
        at->own[0][lane] = reach_of(vector->lanes[lane].state, ADDRESS(at->segment, lane));
    at->reach = (place_set){at->own[0], 0};
}

// Composes the bones that ride between a bone and the next simulated one.
static void load_riders(const pack *vector, const row_sources *at, bone_pose *pose) {
    int32_t bones[WIDTH];
    const void *locals[WIDTH];
    pose->riders = IDENTITY;
    for (unsigned lane = 0; lane < WIDTH; lane++)
        bones[lane] = ((const segment *)ADDRESS(at->segment, lane))->rider_of;
    for (bool farthest = true;; farthest = false) {
        wmask riding = NO_LANES;
        for (unsigned lane = 0; lane < WIDTH; lane++) {
            const sinew_state *state = vector->lanes[lane].state;
            locals[lane] = ADDRESS(at->local, lane);
            if (bones[lane] == NONE ||
                bones[lane] == (int32_t)((const segment *)ADDRESS(at->segment, lane))->bone)
                continue;
            LANE(riding, lane) = -1;
            locals[lane] =
                local_transform(state->rig->skeleton, (uint32_t)bones[lane], state->frame.pose);
            bones[lane] = state->rig->skeleton->bones[bones[lane]].parent;
        }
        if (!any(riding)) return;
        vec3 reach = GATHER(locals, sinew_transform, translation).v;
        if (!farthest) {
            quad last = GATHER(locals, sinew_transform, rotation[3]);
            mat3 linear =
                scale_columns(turn_matrix(as_rotation(GATHER(locals, sinew_transform, rotation))),
                              (vec3){last.v.y, last.v.z, last.w});
            reach = add(reach, apply(linear, pose->reach));
            pose->riders = pick_matrix(riding, product(linear, pose->riders), pose->riders);
        }
        pose->reach = pick3(riding, reach, pose->reach);
    }
}

INLINE void load_pose(const pack *vector, const row_sources *at, bone_pose *pose) {
    quad last = READ(at->local, sinew_transform, rotation[3]);
    pose->rotation = as_rotation(READ(at->local, sinew_transform, rotation));
    pose->scale = (vec3){last.v.y, last.v.z, last.w};
    pose->reach = READ(at->reach, sinew_transform, translation).v;
    if (vector->needs & NEEDS_RIDERS) load_riders(vector, at, pose);
    pose->reach = each_times(pose->reach, pose->scale);
}

// From a bone's rotated frame to the one that the next simulated bone hangs from.
INLINE mat3 frame_beyond(const pack *vector, const bone_pose *pose, mat3 rotated) {
    mat3 frame = scale_columns(rotated, pose->scale);
    return vector->needs & NEEDS_RIDERS ? product(frame, pose->riders) : frame;
}

INLINE quad snap_turn(quad q) { return (quad){snap3(q.v, WIDE(1e-12f)), snap(q.w, WIDE(1e-12f))}; }

// Writes a bone's rotation, with the sign of the last one. Gives a sum that is finite if it is.
INLINE wfloat output_rotation(const pack *vector, const row_sources *at, quad posed, quad turn,
                              wfloat influence, wmask laid) {
    if (vector->needs & NEEDS_BLEND)
        turn = pick4(less(influence, 1.0f), partial_turn(turn, influence), turn);
    quad shown = compose(posed, turn);
    shown =
        snap_turn(signed_like(shown, pick4(laid, READ(at->state, segment_state, shown), shown)));
    if (vector->needs & NEEDS_BLEND)
        shown = pick4(at_most(influence, 0.0f), READ(at->local, sinew_transform, rotation), shown);
    WRITE(at->output, sinew_transform, rotation, shown);
    WRITE(at->kept, segment_state, shown, shown);
    return quad_dot(turn, turn);
}

// `broken` lanes hold a number that is not finite.
static void close_pack(const pack *vector, wmask broken) {
    wmask failed = (broken | vector->collapsed) & vector->live;
    FOR_LANES(lane, failed) {
        lane_source source = vector->lanes[lane];
        sinew_abandon_strand(source.state, source.strand);
        if (!LANE(vector->collapsed, lane)) atomic_fetch_add(&source.state->recoveries, 1);
    }
    if (!(vector->needs & (NEEDS_HEAD | NEEDS_STRETCH))) return;
    FOR_LANES(lane, vector->live & ~failed)
    sinew_output_translations(vector->lanes[lane].state, vector->lanes[lane].strand);
}

// A bone that an animation scaled to nothing, or out of a float's range, cannot be simulated.
INLINE wmask has_collapsed(mat3 frame, wfloat size, wfloat length) {
    return is_flat(frame, size) | ~(less(1e-9f, length) & less(length, 1e9f));
}

// How a `center` bone moves over part of the frame: a point p moves by change (p - pivot) + shift.
typedef struct {
    mat3 change;
    vec3 pivot, shift;
} center_motion;

static center_motion center_between(const pack *vector, wmask swept, wfloat left_before,
                                    wfloat left_after) {
    const void *centers[WIDTH];
    for (unsigned lane = 0; lane < WIDTH; lane++)
        centers[lane] =
            &vector->lanes[lane].state->placements[((const strand *)vector->def[lane])->center];
    wide_affine now = gather_affine(centers, offsetof(placement, now));
    wide_affine past = gather_affine(centers, offsetof(placement, before));
    wide_affine from = rewind_affine(now, past, left_before),
                to = rewind_affine(now, past, left_after);
    mat3 difference = {sub(to.linear.x, from.linear.x), sub(to.linear.y, from.linear.y),
                       sub(to.linear.z, from.linear.z)};
    wmask moves = swept & ~is_flat(from.linear, size_of(from.linear)) &
                  ~is_flat(to.linear, size_of(to.linear));
    return (center_motion){
        pick_matrix(moves, product(difference, inverse(from.linear)), (mat3){ZERO3, ZERO3, ZERO3}),
        only3(moves, from.origin), only3(moves, sub(to.origin, from.origin))};
}

INLINE vec3 center_move(const center_motion *center, vec3 at) {
    return add(apply(center->change, sub(at, center->pivot)), center->shift);
}

#endif
