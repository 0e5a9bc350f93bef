#include "reference.h"

#include <math.h>
#include <stdio.h>

static const double bone_length = 0.06;

static const struct {
    float center[3], radius;
} spheres[] = {
    {{0, 1.6f, 0}, 0.1f},
    {{0.07f, 1.32f, 0.06f}, 0.07f},
    {{-0.07f, 1.32f, 0.06f}, 0.07f},
    {{0, 0.98f, 0}, 0.14f},
};

static const struct {
    float a[2], b[2], radius;
} capsules[] = {
    {{0, 1.05f}, {0, 1.42f}, 0.11f},        {{-0.2f, 1.43f}, {0.2f, 1.43f}, 0.05f},
    {{0.2f, 1.43f}, {0.3f, 1.15f}, 0.045f}, {{-0.2f, 1.43f}, {-0.3f, 1.15f}, 0.045f},
    {{0.09f, 0.92f}, {0.1f, 0.5f}, 0.08f},  {{-0.09f, 0.92f}, {-0.1f, 0.5f}, 0.08f},
    {{0.1f, 0.5f}, {0.1f, 0.08f}, 0.055f},  {{-0.1f, 0.5f}, {-0.1f, 0.08f}, 0.055f},
};

typedef struct {
    double x, y, z, w;
} quaternion;

static quaternion multiply(quaternion a, quaternion b) {
    return (quaternion){a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                        a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z,
                        a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x,
                        a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z};
}

static quaternion inverse(quaternion q) { return (quaternion){-q.x, -q.y, -q.z, q.w}; }

static void store_in_frame(quaternion frame, const double world[3], float local[3]) {
    quaternion vector = {world[0], world[1], world[2], 0};
    vector = multiply(multiply(inverse(frame), vector), frame);
    local[0] = (float)vector.x;
    local[1] = (float)vector.y;
    local[2] = (float)vector.z;
}

static double next_signed(uint32_t *seed) {
    *seed = *seed * 1664525u + 1013904223u;
    return *seed / 2147483648.0 - 1;
}

// Bones get arbitrary axes, as on a rig imported from another tool.
static quaternion random_rotation(uint32_t *seed) {
    double v[4];
    for (int i = 0; i < 4; i++) v[i] = next_signed(seed);
    double length = sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2] + v[3] * v[3]);
    return (quaternion){v[0] / length, v[1] / length, v[2] / length, v[3] / length};
}

static void place_chain(reference_character *character, unsigned chain, uint32_t *seed) {
    bool hair = chain < REFERENCE_CHAINS / 2;
    double angle = (chain % 20 + 0.5) * M_PI / 10, x = cos(angle), z = -sin(angle);
    double ring = hair ? 0.125 : 0.17, scale = bone_length / sqrt(0.2 * 0.2 + 1);
    const double anchor[3] = {ring * x, hair ? 1.62 : 1, ring * z};
    const double stride[3] = {0.2 * x * scale, -scale, 0.2 * z * scale};

    quaternion parent = {0, 0, 0, 1};
    for (unsigned depth = 0; depth < REFERENCE_CHAIN_BONES; depth++) {
        unsigned index = 1 + chain * REFERENCE_CHAIN_BONES + depth;
        sinew_bone_def *bone = &character->bones[index];
        *bone = sinew_default_bone();
        snprintf(character->bone_names[index], sizeof *character->bone_names, "c%u.%u", chain,
                 depth);
        bone->name = character->bone_names[index];
        bone->parent = depth ? (int32_t)index - 1 : 0;

        quaternion world = random_rotation(seed), local = multiply(inverse(parent), world);
        store_in_frame(parent, depth ? stride : anchor, bone->rest.translation);
        const double rotation[4] = {local.x, local.y, local.z, local.w};
        for (int i = 0; i < 4; i++) bone->rest.rotation[i] = (float)rotation[i];
        bone->has_tail = depth == REFERENCE_CHAIN_BONES - 1;
        if (bone->has_tail) store_in_frame(world, stride, bone->tail);
        parent = world;
    }
}

static void define_chain(reference_character *character, unsigned index,
                         reference_settings settings) {
    sinew_chain_def *chain = &character->chains[index];
    *chain = sinew_default_chain();
    snprintf(character->chain_names[index], sizeof *character->chain_names, "c%u", index);
    chain->name = character->chain_names[index];
    chain->start = character->bone_names[1 + index * REFERENCE_CHAIN_BONES];
    chain->end = character->bone_names[(index + 1) * REFERENCE_CHAIN_BONES];
    if (settings == REFERENCE_FULL) {
        chain->radius.value = 1.0f / 3;
        return;
    }
    chain->motion = SINEW_MOTION_VRM;
    chain->vrm.stiffness.value = 1;
    chain->vrm.drag.value = 0.4f;
    chain->vrm.gravity_power.value = 0.3f;
    chain->vrm.hit_radius.value = 0.02f;
}

static void define_colliders(sinew_collider_def *collider) {
    sinew_collider_def on_root = sinew_default_collider();
    on_root.bone = "root";
    for (size_t i = 0; i < sizeof spheres / sizeof *spheres; i++, collider++) {
        *collider = on_root;
        collider->shape = SINEW_SHAPE_SPHERE;
        collider->radius = spheres[i].radius;
        for (int axis = 0; axis < 3; axis++) collider->center[axis] = spheres[i].center[axis];
    }
    for (size_t i = 0; i < sizeof capsules / sizeof *capsules; i++, collider++) {
        *collider = on_root;
        collider->shape = SINEW_SHAPE_CAPSULE;
        collider->radius = capsules[i].radius;
        for (int axis = 0; axis < 2; axis++) {
            collider->a[axis] = capsules[i].a[axis];
            collider->b[axis] = capsules[i].b[axis];
        }
    }
}

void reference_build(reference_character *character, reference_settings settings) {
    character->bones[0] = sinew_default_bone();
    character->bones[0].name = "root";
    uint32_t seed = 1;
    for (unsigned chain = 0; chain < REFERENCE_CHAINS; chain++) {
        place_chain(character, chain, &seed);
        define_chain(character, chain, settings);
    }
    define_colliders(character->colliders);

    sinew_rig_def *def = &character->def;
    *def = sinew_default_rig();
    def->bone_count = REFERENCE_BONES;
    def->bones = character->bones;
    def->physics.chain_count = REFERENCE_CHAINS;
    def->physics.chains = character->chains;
    def->physics.collider_count = REFERENCE_COLLIDERS;
    def->physics.colliders = character->colliders;
}

sinew_transform reference_root(uint32_t frame) {
    double time = (double)frame / REFERENCE_FPS, share = fmin(time, 1);
    double ease = share * share * (3 - 2 * share);
    double half_yaw = 20 * M_PI / 180 * ease * sin(M_PI * time);
    return (sinew_transform){.translation = {(float)(0.25 * ease * sin(1.6 * M_PI * time))},
                             .rotation = {0, (float)sin(half_yaw), 0, (float)cos(half_yaw)},
                             .scale = {1, 1, 1}};
}

void reference_pose(const reference_character *character, uint32_t frame, sinew_transform *pose) {
    pose[0] = reference_root(frame);
    for (int bone = 1; bone < REFERENCE_BONES; bone++) pose[bone] = character->bones[bone].rest;
}
