#include "plain_vrm.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    float x, y, z;
} vector;

typedef struct {
    vector v;
    float w;
} rotation;

typedef struct {
    int parent;
    vector position;
    rotation turn;
    const sinew_chain_def *chain; // NULL unless it is a joint
    vector axis, tail, previous_tail;
    float length;
} node;

typedef struct {
    int bone;
    vector own_a, own_b, a, b;
    float radius;
} capsule;

struct plain_vrm {
    uint32_t node_count, capsule_count;
    node *nodes;
    capsule *capsules;
    bool started;
};

static vector read3(const float *at) { return (vector){at[0], at[1], at[2]}; }
static vector plus(vector a, vector b) { return (vector){a.x + b.x, a.y + b.y, a.z + b.z}; }
static vector minus(vector a, vector b) { return (vector){a.x - b.x, a.y - b.y, a.z - b.z}; }
static vector scaled(vector a, float s) { return (vector){a.x * s, a.y * s, a.z * s}; }
static float inner(vector a, vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static float magnitude(vector a) { return sqrtf(inner(a, a)); }
static vector normalized(vector a) { return scaled(a, 1 / magnitude(a)); }

static vector outer(vector a, vector b) {
    return (vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static rotation then(rotation a, rotation b) {
    return (rotation){plus(plus(scaled(b.v, a.w), scaled(a.v, b.w)), outer(a.v, b.v)),
                      a.w * b.w - inner(a.v, b.v)};
}

static vector turned(rotation q, vector a) {
    vector twice = scaled(outer(q.v, a), 2);
    return plus(plus(a, scaled(twice, q.w)), outer(q.v, twice));
}

static rotation from_to(vector from, vector to) {
    rotation q = {outer(from, to), 1 + inner(from, to)};
    float size = sqrtf(inner(q.v, q.v) + q.w * q.w);
    return (rotation){scaled(q.v, 1 / size), q.w / size};
}

static int find(const sinew_rig_def *def, const char *name) {
    for (uint32_t i = 0; name && i < def->bone_count; i++)
        if (strcmp(def->bones[i].name, name) == 0) return (int)i;
    return -1;
}

static void add_joints(plain_vrm *springs, const sinew_rig_def *def, const sinew_chain_def *chain) {
    int bone = find(def, chain->end), above = def->bones[find(def, chain->start)].parent;
    for (vector reach = read3(def->bones[bone].tail); bone != above;
         bone = def->bones[bone].parent) {
        springs->nodes[bone] =
            (node){.chain = chain, .axis = normalized(reach), .length = magnitude(reach)};
        reach = read3(def->bones[bone].rest.translation);
    }
}

plain_vrm *plain_vrm_create(const sinew_rig_def *def) {
    plain_vrm *springs = malloc(sizeof *springs);
    if (!springs) return NULL;
    *springs = (plain_vrm){.node_count = def->bone_count,
                           .capsule_count = def->physics.collider_count,
                           .nodes = calloc(def->bone_count, sizeof(node)),
                           .capsules = calloc(def->physics.collider_count + 1, sizeof(capsule))};
    if (!springs->nodes || !springs->capsules) {
        plain_vrm_destroy(springs);
        return NULL;
    }
    for (uint32_t i = 0; i < def->physics.chain_count; i++)
        add_joints(springs, def, &def->physics.chains[i]);
    for (uint32_t i = 0; i < def->bone_count; i++) springs->nodes[i].parent = def->bones[i].parent;
    for (uint32_t i = 0; i < springs->capsule_count; i++) {
        const sinew_collider_def *given = &def->physics.colliders[i];
        bool sphere = given->shape == SINEW_SHAPE_SPHERE;
        springs->capsules[i] = (capsule){.bone = find(def, given->bone),
                                         .own_a = read3(sphere ? given->center : given->a),
                                         .own_b = read3(sphere ? given->center : given->b),
                                         .radius = given->radius};
    }
    return springs;
}

void plain_vrm_destroy(plain_vrm *springs) {
    if (!springs) return;
    free(springs->nodes);
    free(springs->capsules);
    free(springs);
}

static void place_node(plain_vrm *springs, node *own, const sinew_transform *local) {
    own->position = read3(local->translation);
    own->turn = (rotation){read3(local->rotation), local->rotation[3]};
    if (own->parent < 0) return;
    const node *parent = &springs->nodes[own->parent];
    own->position = plus(parent->position, turned(parent->turn, own->position));
    own->turn = then(parent->turn, own->turn);
}

static vector in_world(const plain_vrm *springs, int bone, vector at) {
    return bone < 0 ? at
                    : plus(springs->nodes[bone].position, turned(springs->nodes[bone].turn, at));
}

static vector on_sphere(const node *joint, vector tail) {
    return plus(joint->position, scaled(normalized(minus(tail, joint->position)), joint->length));
}

static vector collide(const plain_vrm *springs, const node *joint, vector tail) {
    for (const capsule *it = springs->capsules; it < springs->capsules + springs->capsule_count;
         it++) {
        vector axis = minus(it->b, it->a), delta = minus(tail, it->a);
        float along = inner(axis, delta), square = inner(axis, axis);
        if (along > 0) delta = minus(delta, along >= square ? axis : scaled(axis, along / square));
        float distance = magnitude(delta) - it->radius - joint->chain->vrm.hit_radius.value;
        if (distance < 0) tail = on_sphere(joint, minus(tail, scaled(normalized(delta), distance)));
    }
    return tail;
}

// Gives the turn from the animated rotation.
static rotation update_joint(const plain_vrm *springs, node *joint) {
    const float dt = 1.0f / 60;
    const sinew_chain_def *chain = joint->chain;
    vector inertia = scaled(minus(joint->tail, joint->previous_tail), 1 - chain->vrm.drag.value);
    vector stiffness = scaled(turned(joint->turn, joint->axis), chain->vrm.stiffness.value * dt);
    vector external =
        scaled(read3(chain->vrm.gravity_dir.value), chain->vrm.gravity_power.value * dt);
    vector next = on_sphere(joint, plus(plus(joint->tail, inertia), plus(stiffness, external)));
    joint->previous_tail = joint->tail;
    joint->tail = collide(springs, joint, next);
    rotation undo = {scaled(joint->turn.v, -1), joint->turn.w};
    return from_to(joint->axis, normalized(turned(undo, minus(joint->tail, joint->position))));
}

void plain_vrm_step(plain_vrm *springs, const sinew_transform *pose, sinew_transform *result) {
    for (uint32_t i = 0; i < springs->node_count; i++) {
        node *own = &springs->nodes[i];
        if (own->chain && springs->started) continue;
        place_node(springs, own, &pose[i]);
        own->tail = own->previous_tail = in_world(springs, (int)i, scaled(own->axis, own->length));
    }
    springs->started = true;
    for (capsule *it = springs->capsules; it < springs->capsules + springs->capsule_count; it++) {
        it->a = in_world(springs, it->bone, it->own_a);
        it->b = in_world(springs, it->bone, it->own_b);
    }
    for (uint32_t i = 0; i < springs->node_count; i++) {
        node *joint = &springs->nodes[i];
        result[i] = pose[i];
        if (!joint->chain) continue;
        place_node(springs, joint, &pose[i]);
        rotation swing = update_joint(springs, joint);
        rotation local = then((rotation){read3(pose[i].rotation), pose[i].rotation[3]}, swing);
        joint->turn = then(joint->turn, swing);
        memcpy(result[i].rotation, &local, sizeof result[i].rotation);
    }
}
