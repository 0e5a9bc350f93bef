// Finds each lane's data, and reads and writes bones: what both kinds of motion share.
#ifndef SINEW_KERNEL_LANES_H
#define SINEW_KERNEL_LANES_H

#include "scratch.h"

// Idle lanes repeat the first, with no rows of their own.
static void open_pack(pack *vector, const lane_source *lanes, uint32_t count) {
    vector->lane_count = count;
    vector->row_count = vector->needs = 0;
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
    }
    memcpy(&vector->length, lengths, sizeof lengths);
    vector->live = first_lanes(count);
    vector->collapsed = NO_LANES;
}

// Where one lane's strand begins.
typedef struct {
    const segment *segments;
    const segment_tuning *tuning;
    segment_state *states, *kept;
    const skeleton_bone *bones;
    const char *pose;
    char *transforms;
    uint32_t last;
} lane_start;

INLINE lane_start start_of_lane(const pack *vector, unsigned lane) {
    const strand *def = vector->def[lane];
    sinew_state *state = vector->lanes[lane].state;
    bool keeps = ((const strand_state *)vector->kept[lane])->plan != PLAN_SHOW;
    return (lane_start){
        state->rig->segments + def->first, def->tuning,
        state->segments + def->first,      keeps ? state->segments + def->first : NULL,
        state->rig->skeleton->bones,       state->frame.pose,
        state->frame.transforms,           def->count - 1};
}

// Fills the sources of all rows, which lie `stride` bytes apart.
static void find_sources(pack *vector, row_sources *first, size_t stride) {
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        lane_start from = start_of_lane(vector, lane);
        row_sources *at = first;
        for (uint32_t index = 0; index < vector->row_count;
             index++, at = (row_sources *)((char *)at + stride)) {
            uint32_t own = index < from.last ? index : from.last;
            const segment *def = &from.segments[own];
            bool live = index < vector->lengths[lane];
            at->segment[lane] = def;
            at->tuning[lane] = &from.tuning[own];
            at->state[lane] = &from.states[own];
            at->local[lane] = def->pose_slot == NONE
                                  ? (const void *)&from.bones[def->bone].rest
                                  : from.pose + (size_t)def->pose_slot * sizeof(sinew_transform);
            at->reach[lane] = def->reach_slot == NONE
                                  ? (const void *)def->reach
                                  : from.pose + (size_t)def->reach_slot * sizeof(sinew_transform);
            at->kept[lane] = live && from.kept ? &from.kept[own] : &vector->sink;
            // A bone's later pieces write over its earlier ones.
            at->output[lane] = live
                                   ? from.transforms + (size_t)def->output * sizeof(sinew_transform)
                                   : (char *)&vector->sink;
        }
    }
}

// Composes the bones that ride between a bone and the next simulated one.
static void load_riders(const pack *vector, const row_sources *at, bone_pose *pose) {
    int32_t bones[WIDTH];
    const void *locals[WIDTH];
    pose->riders = IDENTITY;
    for (unsigned lane = 0; lane < WIDTH; lane++)
        bones[lane] = ((const segment *)at->segment[lane])->rider_of;
    for (bool farthest = true;; farthest = false) {
        wmask riding = NO_LANES;
        for (unsigned lane = 0; lane < WIDTH; lane++) {
            const sinew_state *state = vector->lanes[lane].state;
            locals[lane] = at->local[lane];
            if (bones[lane] == NONE ||
                bones[lane] == (int32_t)((const segment *)at->segment[lane])->bone)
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
    quad last = GATHER(at->local, sinew_transform, rotation[3]);
    pose->rotation = as_rotation(GATHER(at->local, sinew_transform, rotation));
    pose->scale = (vec3){last.v.y, last.v.z, last.w};
    pose->reach = gather(at->reach, 0).v;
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
        snap_turn(signed_like(shown, pick4(laid, GATHER(at->state, segment_state, shown), shown)));
    if (vector->needs & NEEDS_BLEND)
        shown =
            pick4(at_most(influence, 0.0f), GATHER(at->local, sinew_transform, rotation), shown);
    SCATTER(at->output, sinew_transform, rotation, shown);
    SCATTER(at->kept, segment_state, shown, shown);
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
