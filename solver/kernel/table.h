// Fills the one table of constraints. An entry that the last substep had under the same key starts
// from its impulse.
#ifndef SINEW_KERNEL_TABLE_H
#define SINEW_KERNEL_TABLE_H

#include "solver/kernel/workspace.h"

// What a constraint is to its bar. With the collider, or the other strand's body, it makes the key.
typedef enum {
    FEATURE_END,         // the sphere at the far joint
    FEATURE_MIDDLE,      // the nearest point between the ends
    FEATURE_FAR_MIDDLE,  // the other end of a stretch that lies flat
    FEATURE_QUAD,        // the cloth above a rung, where a collider's first end is nearest
    FEATURE_SECOND_QUAD, // and its second
    FEATURE_PAIR,
    FEATURE_STRETCH,
    FEATURE_SQUEEZE,
    FEATURE_CONE,
    FEATURE_BEND,
    FEATURE_AXIS, // four: the least and the most about X, then Z
    FEATURE_DISTANCE = FEATURE_AXIS + 4,
    FEATURE_BACKSTOP,
    FEATURE_PROBE,       // the first of the spheres between a bar's ends
    FEATURE_MESH = 0x80, // and how far along the bar it is, in steps
} feature;

enum { MESH_STEPS = 0x7f };

enum { FEATURE_BITS = 8 };

// Beside its contacts, a segment has up to eight limits, and a tie two lengths.
enum { CONSTRAINTS_PER_BAR = MAX_CONTACTS + 8 };

// The share of an overlap that a substep turns into speed, and the share of its impulse that a
// constraint loses in a pass. The passes may be far from converged, so an impulse lags behind its
// gap; it swings up unless it leaks faster than the gap winds it.
#define BIAS 0.02f
#define LEAK 0.03f

// Normals whose cosine is above this are those of one contact.
#define SAME_NORMAL 0.9f

// The likeness above which a contact with a mesh takes up an earlier one's impulse.
#define SAME_MESH_CONTACT 0.97f

static inline uint32_t key_of(uint32_t source, unsigned part) {
    return source << FEATURE_BITS | part;
}
static inline uint32_t source_of(uint32_t key) { return key >> FEATURE_BITS; }

// What the last substep left under the key, if no other constraint has taken it up.
static inline const cached_impulse *find_cached(const bar *own, uint32_t key) {
    for (uint32_t i = 0; i < *own->cached; i++)
        if (own->cache[i].key == key) return &own->cache[i];
    return NULL;
}

// How like an earlier contact with the same mesh this one is, or 0. Such contacts pass from
// triangle to triangle, so they are told apart by their normals and their places on the bar.
static inline float mesh_likeness(uint32_t key, float4 normal, uint32_t earlier_key,
                                  float4 earlier) {
    float likeness = dot_float4(normal, earlier);
    if ((key | MESH_STEPS) != (earlier_key | MESH_STEPS) || !(likeness > SAME_NORMAL)) return 0;
    return likeness - 0.5f / MESH_STEPS * fabsf((float)((int32_t)key - (int32_t)earlier_key));
}

// A bar across several ridges has several contacts with one normal. Each takes up only an impulse
// that was near it.
static const cached_impulse *claim_from_mesh(bar *own, uint32_t key, float4 normal) {
    const cached_impulse *found = NULL;
    float best = SAME_MESH_CONTACT;
    for (uint32_t i = 0; i < *own->cached; i++) {
        float likeness =
            mesh_likeness(key, normal, own->cache[i].key, load_float4(own->cache[i].normal));
        if (own->claimed >> i & 1 || !(likeness > best)) continue;
        best = likeness;
        found = &own->cache[i];
    }
    if (found) own->claimed |= 1U << (found - own->cache);
    return found;
}

static void clear_table(workspace *work) {
    for (const constraint *it = work->table; it < work->table + work->count; it++) {
        bar *own = it->owner;
        own->last = NONE;
        own->claimed = own->contact_count = 0;
        if (own->touch) *own->touch = 0;
    }
    work->count = 0;
}

// A bar with no room left gives up its shallowest contact, if that is shallower than `gap`.
static constraint *evict(const workspace *work, const bar *own, float gap) {
    constraint *found = NULL;
    for (int32_t i = own->last; i != NONE; i = work->table[i].previous) {
        constraint *it = &work->table[i];
        if (it->kind < CONSTRAINT_PAIR || !(it->gap > gap)) continue;
        gap = it->gap;
        found = it;
    }
    return found;
}

// The caller sets the joints, their weights and any friction. NULL if there is no room.
INLINE constraint *add_constraint(workspace *work, bar *own, constraint_kind kind, uint32_t key,
                                  float4 normal, float gap, const cached_impulse *cached) {
    unsigned most = work->disabled & WITHOUT_SEVERAL_CONTACTS ? 1 : MAX_CONTACTS;
    constraint *it = NULL;
    if (kind < CONSTRAINT_PAIR || own->contact_count < most) {
        assert(work->count < work->room);
        it = &work->table[work->count];
        it->previous = own->last;
        own->last = (int32_t)work->count++;
        own->contact_count += kind >= CONSTRAINT_PAIR;
    } else if (work->second_look || !(it = evict(work, own, gap))) {
        return NULL;
    }
    it->owner = own;
    it->island = own->seats[0]->island;
    it->kind = (uint8_t)kind;
    it->key = key;
    it->normal = normal;
    it->gap = gap;
    it->compliance = it->friction = it->normal_impulse = it->rebound = 0;
    it->surface = it->friction_impulse = splat_float4(0);
    if (cached && !(work->disabled & WITHOUT_WARM_START)) {
        float seconds = it->island->seconds;
        float4 impulse = load_float4(cached->force) * (seconds * seconds);
        float along = dot_float4(impulse, normal);
        it->normal_impulse = along > 0 ? along : 0;
        if (kind >= CONSTRAINT_PAIR && along > 0) it->friction_impulse = impulse - normal * along;
    }
    if (cached) it->rebound = cached->rebound;
    return it;
}

static inline void join_two(constraint *it, uint32_t a, float of_a, uint32_t b, float of_b) {
    it->joint_count = 2;
    it->joints[0] = it->joints[2] = a;
    it->joints[1] = it->joints[3] = b;
    it->weights = (float4){of_a, of_b, 0, 0};
}

static inline void join_four(constraint *it, const uint32_t joints[4], float4 weights) {
    it->joint_count = 4;
    memcpy(it->joints, joints, sizeof it->joints);
    it->weights = weights;
}

// Gives a bar's two ends these weights.
static inline void join_ends(constraint *it, const bar *own, float of_near, float of_far) {
    if (own->between_joints)
        join_four(it, own->joints,
                  (float4){of_near * (1 - own->along_near), of_near * own->along_near,
                           of_far * (1 - own->along_far), of_far * own->along_far});
    else
        join_two(it, own->joints[1], of_near, own->joints[3], of_far);
}

// The constraint's weighted sum of the joints' records.
static inline float4 weighted_sum(const constraint *it, const float4 *records) {
    float4 sum = records[it->joints[0]] * it->weights[0] + records[it->joints[1]] * it->weights[1];
    if (it->joint_count > 2)
        sum += records[it->joints[2]] * it->weights[2] + records[it->joints[3]] * it->weights[3];
    return xyz(sum);
}

// A constraint with no friction, whose gap would end as `predicted` if the joints coasted.
static inline void predict_gap(const workspace *work, constraint *it, float predicted) {
    float coasting = dot_float4(it->normal, weighted_sum(it, work->moves));
    it->surface = it->normal * (it->gap + coasting - predicted);
}

// On a second look, only what is new counts, and only for an island that strayed.
static bool is_known(const workspace *work, const bar *own, uint32_t key, float4 normal) {
    for (int32_t i = own->last; i != NONE; i = work->table[i].previous)
        if (key & FEATURE_MESH ? mesh_likeness(key, normal, work->table[i].key,
                                               work->table[i].normal) > SAME_NORMAL
                               : work->table[i].key == key &&
                                     dot_float4(work->table[i].normal, normal) > SAME_NORMAL)
            return true;
    return !own->seats[0]->island->strayed;
}

#endif
