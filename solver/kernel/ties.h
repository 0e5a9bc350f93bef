// Ties between strands, and the bridges along them.
#ifndef SINEW_KERNEL_TIES_H
#define SINEW_KERNEL_TIES_H

#include "solver/kernel/joints.h"

// A rigid tie that is off its length from before takes this many lengths a second to return.
#define TIE_RECOVERY 10.0f

// A vector of ties that share no joint.
typedef struct {
    point_pairs pairs;
    const tie *defs[WIDTH];
    wfloat length, longest, shortest, tension;
    wfloat stretch_give, squeeze_give, feedback_give;
    wfloat friction_a, friction_b;
    wmask live;
    bar span;
    watch near;
    contact_set contacts;
} tie_batch;

typedef struct {
    tie_batch *batches;
    uint32_t count;
    scene around;
} weave;

typedef struct {
    float radius, friction, size;
} end_traits;

static end_traits seat_end(const crowd *all, tie_end end, tie_batch *batch, int first,
                           unsigned lane) {
    const seat *place = &all->seats[end.strand];
    const row *own = &place->vector->rows[end.row];
    batch->pairs.at[first][lane] = joint_at(all, end.strand, end.row);
    batch->pairs.at[first + 1][lane] = joint_at(all, end.strand, end.row + 1);
    return (end_traits){LANE(own->radius, place->lane), LANE(own->friction, place->lane),
                        LANE(own->size, place->lane)};
}

static void close_batch(const crowd *all, tie_batch *batch, unsigned count) {
    const void *defs[WIDTH];
    bar *span = &batch->span;
    wfloat size = WIDE(0.0f);
    *span = (bar){.spheres = ALL_LANES, .horizon = 1, .is_tie = true};
    batch->friction_a = batch->friction_b = size;
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        const tie *def = batch->defs[lane] = batch->defs[lane < count ? lane : 0];
        defs[lane] = def;
        for (int i = 0; i < 4; i++) batch->pairs.at[i][lane] = all->idle;
        if (lane >= count) continue;
        end_traits a = seat_end(all, def->a, batch, 0, lane),
                   b = seat_end(all, def->b, batch, 2, lane);
        LANE(span->radius, lane) = a.radius * def->clearance;
        LANE(span->end_radius, lane) = b.radius * def->clearance;
        LANE(span->live, lane) = -(int32_t)def->pushes;
        LANE(batch->friction_a, lane) = a.friction;
        LANE(batch->friction_b, lane) = b.friction;
        LANE(size, lane) = 0.5f * (a.size + b.size);
    }
    quad shape_of = GATHER(defs, tie, along_a), gives = GATHER(defs, tie, stretch_give);
    wfloat per_square = 1.0f / (all->step_seconds * all->step_seconds);
    batch->live = first_lanes(count);
    batch->pairs.along_a = shape_of.v.x;
    batch->pairs.along_b = shape_of.v.y;
    batch->length = shape_of.v.z * size;
    batch->stretch_give = lesser(gives.v.x * per_square, FAR);
    batch->squeeze_give = lesser(gives.v.y * per_square, FAR);
    batch->feedback_give = lesser(gives.v.z * per_square, FAR);
    span->probes = shape_of.w;
    span->bound = greater(span->radius, span->end_radius);
    // Nothing re-checks a bridge, so it looks further ahead than a bone.
    span->slack = 2 * SLACK * span->bound + 0.01f * batch->length;
    batch->contacts.count = 0;
}

static void batch_ties(const crowd *all, weave *cloth, bump *memory) {
    const tie *ties = all->state->rig->ties + all->def->first_tie;
    unsigned filled = 0;
    for (uint32_t i = 0; i <= all->def->tie_count; i++) {
        if (filled && (i == all->def->tie_count || ties[i].starts_run || filled == WIDTH)) {
            close_batch(all, &cloth->batches[cloth->count++], filled);
            filled = 0;
        }
        if (i < all->def->tie_count && all->seats[ties[i].a.strand].first &&
            all->seats[ties[i].b.strand].first)
            cloth->batches[cloth->count].defs[filled++] = &ties[i];
    }
    BUMP(memory, tie_batch, cloth->count);
}

INLINE void place_span(tie_batch *batch) {
    vec3 starts[4];
    for (int i = 0; i < 4; i++)
        starts[i] = gather_joint(&batch->pairs, i, offsetof(joint, start)).v;
    batch->span.start = lerp(starts[0], starts[1], batch->pairs.along_a);
    batch->span.edge = sub(lerp(starts[2], starts[3], batch->pairs.along_b), batch->span.start);
}

// A bridge meets the colliders that both its ends meet.
static void watch_bridges(const crowd *all, const scene *around, tie_batch *batch) {
    const void *from_a[WIDTH], *from_b[WIDTH];
    wfloat place_a = batch->pairs.along_a, place_b = batch->pairs.along_b;
    for (unsigned lane = 0; lane < WIDTH; lane++) {
        const tie *def = batch->defs[lane];
        from_a[lane] = all->state->rig->strands[def->a.strand].contact_from;
        from_b[lane] = all->state->rig->strands[def->b.strand].contact_from;
        LANE(place_a, lane) += (float)def->a.row;
        LANE(place_b, lane) += (float)def->b.row;
    }
    vec3 middle = add_times(batch->span.start, batch->span.edge, 0.5f);
    wfloat reach = 0.5f * norm(batch->span.edge) + batch->span.bound;
    for (uint32_t i = 0; i < around->count; i++) {
        size_t offset = around->obstacles[i].source * sizeof(float);
        wmask meets = at_most(gather(from_a, offset).v.x, place_a) &
                      at_most(gather(from_b, offset).v.x, place_b);
        start_watching(&batch->near, around, i, meets & batch->span.live, middle, reach);
    }
}

// Needs the joints' starts to be shared.
static void open_weave(const crowd *all, weave *cloth, bump *memory) {
    const scene *first = &all->packs->around;
    scene *around = &cloth->around;
    *around = (scene){.drift = spread3(first->drift, 0),
                      .swept = lanes_if(LANE(first->swept, 0)),
                      .substeps = first->substeps,
                      .disabled = first->disabled};
    cloth->batches = (tie_batch *)memory->next;
    cloth->count = 0;
    if (all->def->tie_count == 0) return;
    batch_ties(all, cloth, memory);
    lane_source lanes[WIDTH];
    for (unsigned lane = 0; lane < WIDTH; lane++) lanes[lane] = all->packs->lanes[0];
    open_scene(around, memory, lanes, ALL_LANES, false);
    start_scene(around);
    for (tie_batch *batch = cloth->batches; batch < cloth->batches + cloth->count; batch++) {
        place_span(batch);
        open_watch(&batch->near, around, memory);
        if (any(batch->span.live)) watch_bridges(all, around, batch);
    }
}

static void weigh_bridges(tie_batch *batch, const pair_moves *moves) {
    prepare_contacts(&batch->contacts);
    for (contact *it = batch->contacts.slots; it < batch->contacts.slots + batch->contacts.count;
         it++) {
        wfloat give =
            give_between((quad){.w = moves->give_a}, (quad){.w = moves->give_b}, it->at.along);
        set_give(it, sym_diagonal(give), batch->feedback_give + TINY);
        // With a feedback under 1 the contact is a spring, which overlap winds up.
        it->allowance = pick(less(0.0f, batch->feedback_give), it->at.gap, it->allowance);
    }
}

static void search_bridges(const scene *around, tie_batch *batch, vec3 last_start, vec3 last_end) {
    bar *span = &batch->span;
    if (around->substep > 0)
        batch->near.travel =
            batch->near.travel +
            root(greater(square(sub(sub(span->start, last_start), around->drift)),
                         square(sub(sub(add(span->start, span->edge), last_end), around->drift))));
    pair_moves moves = gather_moves(&batch->pairs);
    span->move_start = moves.a;
    span->move_end = moves.b;
    wfloat stride =
        root(greater(square(sub(moves.a, around->drift)), square(sub(moves.b, around->drift))));
    batch->contacts.count = 0;

    find_contacts(around, span, &batch->near, stride, &batch->contacts);
    if (batch->contacts.count) weigh_bridges(batch, &moves);
}

static void prepare_ties(const crowd *all, weave *cloth, uint32_t substep) {
    move_scene(&cloth->around, substep);
    for (tie_batch *batch = cloth->batches; batch < cloth->batches + cloth->count; batch++) {
        vec3 last_start = batch->span.start, last_end = add(last_start, batch->span.edge);
        place_span(batch);
        wfloat present = norm(batch->span.edge),
               recovery = TIE_RECOVERY * batch->length * all->step_seconds;
        batch->longest =
            greater(only(equal(batch->stretch_give, 0.0f), present - recovery), batch->length);
        batch->shortest =
            lesser(pick(equal(batch->squeeze_give, 0.0f), present + recovery, FAR), batch->length);
        batch->tension = WIDE(0.0f);
        if (cloth->around.count && any(batch->span.live))
            search_bridges(&cloth->around, batch, last_start, last_end);
    }
}

// Extended position-based dynamics, with one give for stretching and another for squeezing.
INLINE bool pull_ties(tie_batch *batch, pair_moves *moves) {
    vec3 span = add(batch->span.edge, sub(moves->b, moves->a));
    wfloat length = root(square(span) + TINY), give = moves->give_a + moves->give_b + TINY;
    wfloat unloaded = length + give * batch->tension;
    wmask stretched = less(batch->length, unloaded);
    wfloat error = unloaded - clamp(unloaded, batch->shortest, batch->longest);
    wfloat own_give = pick(stretched, batch->stretch_give, batch->squeeze_give);
    wfloat tension = only(batch->live & less(own_give, FAR), error / (give + own_give));
    wmask changes = ~equal(tension, batch->tension);
    if (!any(changes)) return false;
    vec3 impulse = only3(changes, times(span, (tension - batch->tension) / length));
    batch->tension = tension;
    push_pair(moves, impulse, negate(impulse));
    return true;
}

INLINE void push_along(pair_moves *moves, vec3 impulse, wfloat along, wmask lanes) {
    push_pair(moves, only3(lanes, times(impulse, 1.0f - along)),
              only3(lanes, times(impulse, along)));
}

INLINE bool push_bridges(tie_batch *batch, pair_moves *moves, pass_kind kind) {
    bool pushed = false;
    for (contact *it = batch->contacts.slots; it < batch->contacts.slots + batch->contacts.count;
         it++) {
        vec3 relative = sub(lerp(moves->a, moves->b, it->at.along), it->at.surface);
        wfloat gap = it->allowance + dot(it->at.normal, relative) + batch->feedback_give * it->push;
        wmask lanes = is_engaged(it, gap);
        if (!any(lanes)) continue;
        wfloat friction =
            batch->friction_a + (batch->friction_b - batch->friction_a) * it->at.along;
        vec3 impulse = only3(lanes, resolve(it, relative, gap,
                                            kind == PASS_LAST ? WIDE(1.0f) : it->vigour, friction));
        record(it, impulse);
        push_along(moves, impulse, it->at.along, lanes);
        pushed = true;
    }
    return pushed;
}

static bool push_ties(weave *cloth, pass_kind kind) {
    bool pushed = false;
    for (tie_batch *batch = cloth->batches; batch < cloth->batches + cloth->count; batch++) {
        pair_moves moves = gather_moves(&batch->pairs);
        bool pulled = pull_ties(batch, &moves), bridged = push_bridges(batch, &moves, kind);
        if (!pulled && !bridged) continue;
        scatter_moves(&batch->pairs, &moves);
        pushed = true;
    }
    return pushed;
}

// Turns each bridge's allowance into what overlap the passes left. Needs the final moves shared.
static bool measure_bridges(weave *cloth) {
    bool overlaps = false;
    for (tie_batch *batch = cloth->batches; batch < cloth->batches + cloth->count; batch++) {
        if (batch->contacts.count == 0) continue;
        pair_moves moves = gather_moves(&batch->pairs);
        for (contact *it = batch->contacts.slots;
             it < batch->contacts.slots + batch->contacts.count; it++) {
            wfloat gap = it->at.gap + dot(it->at.normal, sub(lerp(moves.a, moves.b, it->at.along),
                                                             it->at.surface));
            it->allowance = greater(gap, -batch->span.bound);
            it->at.live &= equal(batch->feedback_give, 0.0f);
            overlaps |= any(it->at.live & less(gap, 0.0f));
        }
    }
    return overlaps;
}

// Removes that overlap without adding speed. Needs the joints shared with no moves.
static void lift_bridges(weave *cloth) {
    for (tie_batch *batch = cloth->batches; batch < cloth->batches + cloth->count; batch++) {
        if (batch->contacts.count == 0) continue;
        pair_moves moves = gather_moves(&batch->pairs);
        for (contact *it = batch->contacts.slots;
             it < batch->contacts.slots + batch->contacts.count; it++) {
            wfloat gap = it->allowance + dot(it->at.normal, lerp(moves.a, moves.b, it->at.along));
            push_along(&moves, times(it->at.normal, -gap * it->inverse_give), it->at.along,
                       it->at.live & less(gap, 0.0f));
        }
        scatter_moves(&batch->pairs, &moves);
    }
}

#endif
