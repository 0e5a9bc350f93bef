#include "workload.h"

#include "reference.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_CHAINS = 400,
    MAX_BONES = 1 + 8 * MAX_CHAINS,
    MAX_COLLIDERS = 10 * REFERENCE_COLLIDERS + MAX_CHAINS,
};
enum {
    BODY_RINGS = 101,
    BODY_SPOKES = 100,
    BODY_VERTICES = BODY_RINGS * BODY_SPOKES,
    BODY_JOINTS = 4
};

static reference_character reference;
static sinew_rig_def def;
static sinew_bone_def bones[MAX_BONES];
static sinew_chain_def chains[MAX_CHAINS];
static sinew_collider_def colliders[MAX_COLLIDERS];
static char names[MAX_BONES][16];

static sinew_bone_def *add_bone(sinew_bone_def bone) {
    uint32_t index = def.bone_count++;
    (void)snprintf(names[index], sizeof *names, "b%u", index);
    bones[index] = bone;
    bones[index].name = index ? names[index] : bone.name;
    return &bones[index];
}

static void start(reference_settings settings) {
    reference_build(&reference, settings);
    def = sinew_default_rig();
    def.bones = bones;
    def.physics.chains = chains;
    def.physics.colliders = colliders;
    add_bone(reference.bones[0]);
}

// The first `length` bones of one of the reference's chains, turned about the body and moved aside.
static sinew_chain_def *add_chain(unsigned source, unsigned length, double turn, float aside) {
    const sinew_bone_def *from = &reference.bones[1 + source * REFERENCE_CHAIN_BONES];
    sinew_bone_def *first = &bones[def.bone_count], *last = NULL;
    for (unsigned i = 0; i < length; i++) {
        last = add_bone(from[i]);
        last->parent = i ? (int32_t)def.bone_count - 2 : 0;
    }
    if (length < REFERENCE_CHAIN_BONES)
        memcpy(last->tail, from[length].rest.translation, sizeof last->tail);
    last->has_tail = true;
    const float *t = from->rest.translation, *q = from->rest.rotation;
    float c = (float)cos(turn), s = (float)sin(turn), w = (float)cos(turn / 2),
          y = (float)sin(turn / 2);
    first->rest = (sinew_transform){
        {c * t[0] + s * t[2], t[1] + aside, c * t[2] - s * t[0]},
        {w * q[0] + y * q[2], w * q[1] + y * q[3], w * q[2] - y * q[0], w * q[3] - y * q[1]},
        {1, 1, 1}};
    sinew_chain_def *chain = &chains[def.physics.chain_count++];
    *chain = reference.chains[source];
    chain->name = chain->start = first->name;
    chain->end = last->name;
    return chain;
}

static void add_colliders(unsigned first, unsigned count, float aside) {
    for (unsigned i = first; i < first + count; i++) {
        sinew_collider_def *made = &colliders[def.physics.collider_count++];
        *made = reference.colliders[i];
        made->center[1] += aside;
        made->a[1] += aside;
        made->b[1] += aside;
    }
}

static void add_character(float aside) {
    for (unsigned i = 0; i < REFERENCE_CHAINS; i++) add_chain(i, REFERENCE_CHAIN_BONES, 0, aside);
    add_colliders(0, REFERENCE_COLLIDERS, aside);
}

static void build_full(void) {
    start(REFERENCE_FULL);
    add_character(0);
}

static void build_vrm(void) {
    start(REFERENCE_VRM);
    add_character(0);
}

// One tail of 6 bones, against the hips and both thighs.
static void build_tail(void) {
    start(REFERENCE_FULL);
    add_chain(24, 6, 0, 0);
    add_colliders(3, 1, 0);
    add_colliders(8, 2, 0);
}

// 2,000 bones: the same body, with 250 chains round it.
static void build_large(void) {
    start(REFERENCE_FULL);
    for (unsigned i = 0; i < 250; i++)
        add_chain(i < 125 ? 0 : 20, REFERENCE_CHAIN_BONES, i * 2 * M_PI / 125, 0);
    add_colliders(0, REFERENCE_COLLIDERS, 0);
}

// 16 columns of 6 bones, with 2 dummies a bone and 3 bridges a tie.
static void build_skirt(void) {
    static const char *columns[16];
    static sinew_link_def link;
    start(REFERENCE_FULL);
    for (unsigned i = 0; i < 16; i++) {
        sinew_chain_def *chain = add_chain(20, 6, i * M_PI / 8, 0);
        chain->radius.value = 0.2f;
        chain->subdivision.value = 2;
        columns[i] = chain->name;
    }
    add_colliders(0, REFERENCE_COLLIDERS, 0);
    link = sinew_default_link();
    link.chains = (sinew_names){16, columns};
    link.closed = true;
    link.subdivision = 3;
    def.physics.links = &link;
    def.physics.link_count = 1;
}

// 32 columns of 8 bones, closed into one surface that collides.
static void build_gown(void) {
    enum { COLUMNS = 32 };
    static const char *columns[COLUMNS];
    static sinew_link_def link;
    start(REFERENCE_FULL);
    for (unsigned i = 0; i < COLUMNS; i++) {
        sinew_chain_def *chain = add_chain(20, REFERENCE_CHAIN_BONES, i * 2 * M_PI / COLUMNS, 0);
        chain->radius.value = 0.2f;
        columns[i] = chain->name;
    }
    add_colliders(0, REFERENCE_COLLIDERS, 0);
    link = sinew_default_link();
    link.chains = (sinew_names){COLUMNS, columns};
    link.closed = link.surface = true;
    def.physics.links = &link;
    def.physics.link_count = 1;
}

// Ten characters in one rig, one above the other. No group tells a chain which colliders are near.
static void build_tenfold(void) {
    start(REFERENCE_FULL);
    for (int i = 0; i < 10; i++) add_character(2.0f * (float)i);
}

// A sphere on the last bone of every chain, which the other chains meet.
static void add_carried_colliders(void) {
    for (uint32_t i = 0; i < def.physics.chain_count; i++) {
        sinew_collider_def *made = &colliders[def.physics.collider_count++];
        *made = sinew_default_collider();
        made->shape = SINEW_SHAPE_SPHERE;
        made->bone = chains[i].end;
        made->radius = 0.02f;
    }
}

static void build_carriers(void) {
    build_full();
    add_carried_colliders();
}

static void build_carriers_tenfold(void) {
    build_tenfold();
    add_carried_colliders();
}

// The girth of a body of revolution that is about as wide as the reference's colliders.
static float girth_at(float height) {
    static const float girths[] = {0,     0.09f, 0.12f, 0.14f, 0.15f, 0.15f, 0.14f,
                                   0.11f, 0.12f, 0.11f, 0.1f,  0.1f,  0};
    float at = height * 12;
    int low = at < 11 ? (int)at : 11;
    return girths[low] + (girths[low + 1] - girths[low]) * (at - (float)low);
}

// A closed body of 20,000 triangles, each vertex skinned to four bones of a spine.
static void build_body(void) {
    static float vertices[BODY_VERTICES][3], weights[BODY_VERTICES][BODY_JOINTS];
    static uint32_t joints[BODY_VERTICES][BODY_JOINTS], triangles[BODY_VERTICES - BODY_SPOKES][6];
    build_full();
    uint32_t spine = def.bone_count;
    for (uint32_t i = 0; i < 4 * BODY_JOINTS; i++) {
        sinew_bone_def *bone = add_bone(sinew_default_bone());
        bone->parent = i ? (int32_t)(spine + i) - 1 : 0;
        bone->rest.translation[1] = 0.1f;
    }
    for (uint32_t i = 0; i < BODY_VERTICES; i++) {
        uint32_t ring = i / BODY_SPOKES, next = ring * BODY_SPOKES + (i + 1) % BODY_SPOKES;
        float height = (float)ring / (BODY_RINGS - 1),
              angle = (float)(i % BODY_SPOKES * 2 * M_PI / BODY_SPOKES);
        const float at[3] = {girth_at(height) * cosf(angle), 0.1f + 1.65f * height,
                             girth_at(height) * sinf(angle)};
        memcpy(vertices[i], at, sizeof at);
        for (uint32_t j = 0; j < BODY_JOINTS; j++) {
            joints[i][j] = spine + ring / 8 + j;
            weights[i][j] = 0.25f;
        }
        const uint32_t corners[6] = {i,    i + BODY_SPOKES, next,
                                     next, i + BODY_SPOKES, next + BODY_SPOKES};
        if (ring + 1 < BODY_RINGS) memcpy(triangles[i], corners, sizeof corners);
    }
    colliders[0] = sinew_default_collider();
    colliders[0].shape = SINEW_SHAPE_MESH;
    colliders[0].mesh =
        (sinew_mesh_def){3 * BODY_VERTICES,           6 * (BODY_VERTICES - BODY_SPOKES),
                         BODY_JOINTS * BODY_VERTICES, BODY_JOINTS * BODY_VERTICES,
                         (const float *)vertices,     (const uint32_t *)triangles,
                         (const uint32_t *)joints,    (const float *)weights};
    def.physics.collider_count = 1;
}

static void build_self(void) {
    build_full();
    def.physics.self_collision = true;
}

// Ten such characters in one rig, one above the other and each with its own colliders, so that each
// moves as the single one does.
static void build_self_tenfold(void) {
    static const char *const groups[10] = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"};
    build_tenfold();
    for (uint32_t i = 0; i < def.physics.chain_count; i++)
        chains[i].colliders = (sinew_names){1, &groups[i / REFERENCE_CHAINS]};
    for (uint32_t i = 0; i < def.physics.collider_count; i++)
        colliders[i].groups = (sinew_names){1, &groups[i / REFERENCE_COLLIDERS]};
    def.physics.self_collision = true;
}

static const struct {
    const char *name;
    void (*build)(void);
} workloads[] = {
    {"full", build_full},         {"vrm", build_vrm},
    {"tail", build_tail},         {"large", build_large},
    {"skirt", build_skirt},       {"body", build_body},
    {"self", build_self},         {"self-tenfold", build_self_tenfold},
    {"gown", build_gown},         {"tenfold", build_tenfold},
    {"carriers", build_carriers}, {"carriers-tenfold", build_carriers_tenfold},
    {WORKLOAD_STILL, build_full},
};

const char *workload_name(unsigned index) {
    return index < sizeof workloads / sizeof *workloads ? workloads[index].name : NULL;
}

const sinew_rig_def *workload_build(const char *name) {
    for (unsigned i = 0; workload_name(i); i++) {
        if (strcmp(workloads[i].name, name) != 0) continue;
        workloads[i].build();
        return &def;
    }
    return NULL;
}
