#include "scene.h"

#include "internals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct allocation {
    _Alignas(max_align_t) struct allocation *next;
    void (*close)(void *data);
} allocation;

static allocation *blocks;

static void *keep_until(size_t bytes, void (*close)(void *data)) {
    allocation *made = calloc(1, sizeof *made + bytes);
    if (!made) abort();
    *made = (allocation){blocks, close};
    blocks = made;
    return made + 1;
}

void *keep(size_t bytes) { return keep_until(bytes, NULL); }
void *keep_copy(const void *data, size_t bytes) { return memcpy(keep(bytes), data, bytes); }

void free_scenes(void) {
    for (allocation *next = NULL; blocks; blocks = next) {
        next = blocks->next;
        if (blocks->close) blocks->close(blocks + 1);
        free(blocks);
    }
}

void require(bool holds, const sinew_error *error) {
    if (holds) return;
    (void)fprintf(stderr, "a scene failed: %s\n", error ? error->message : "it is too large");
    abort();
}

static void close_scene(void *data) {
    scene *it = data;
    sinew_team_destroy(it->team);
    sinew_state_destroy(it->state);
    sinew_rig_destroy(it->rig);
}

scene *new_scene(void) {
    scene *it = keep_until(sizeof *it, close_scene);
    it->def = sinew_default_rig();
    it->def.bones = it->bones;
    it->physics = &it->def.physics;
    it->physics->chains = it->chains;
    it->physics->colliders = it->colliders;
    it->physics->links = it->links;
    it->measures = true;
    it->dt = 1.0 / 60;
    add_bone(it, "root", -1, ORIGIN);
    return it;
}

uint32_t add_bone(scene *it, const char *name, int32_t parent, vec translation) {
    require(it->def.bone_count < SCENE_BONES, NULL);
    sinew_bone_def *bone = &it->bones[it->def.bone_count];
    *bone = sinew_default_bone();
    bone->name = keep_copy(name, strlen(name) + 1);
    bone->parent = parent;
    set(bone->rest.translation, translation);
    it->pose[it->def.bone_count] = bone->rest;
    return it->def.bone_count++;
}

void set_tail(scene *it, uint32_t bone, vec tail) {
    it->bones[bone].has_tail = true;
    set(it->bones[bone].tail, tail);
}

sinew_chain_def *name_chain(scene *it, const char *start) {
    require(it->physics->chain_count < SCENE_CHAINS, NULL);
    char name[16];
    (void)snprintf(name, sizeof name, "c%u", it->physics->chain_count);
    sinew_chain_def *chain = &it->chains[it->physics->chain_count++];
    *chain = sinew_default_chain();
    chain->name = keep_copy(name, sizeof name);
    chain->start = start;
    return chain;
}

sinew_chain_def *add_chain(scene *it, int32_t parent, vec anchor, vec each, uint32_t bones) {
    uint32_t index = it->physics->chain_count;
    sinew_chain_def *chain = name_chain(it, NULL);
    it->first_bone[index] = it->def.bone_count;
    it->bone_count[index] = bones;
    for (uint32_t i = 0; i < bones; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "c%u.%u", index, i);
        parent = (int32_t)add_bone(it, name, parent, i ? each : anchor);
    }
    set_tail(it, (uint32_t)parent, each);
    chain->start = it->bones[it->first_bone[index]].name;
    chain->end = it->bones[parent].name;
    return chain;
}

sinew_link_def *link_all(scene *it) {
    const char **names = keep(SCENE_CHAINS * sizeof *names);
    for (uint32_t i = 0; i < it->physics->chain_count; i++) names[i] = it->chains[i].name;
    sinew_link_def *link = &it->links[it->physics->link_count++];
    *link = sinew_default_link();
    link->chains = (sinew_names){it->physics->chain_count, names};
    return link;
}

scene *chain_scene(vec each, uint32_t bones) {
    scene *it = new_scene();
    add_chain(it, ROOT, ORIGIN, each, bones);
    return it;
}

scene *rope(vec each, uint32_t bones) {
    scene *it = chain_scene(each, bones);
    it->chains->stiffness.value = 0;
    return it;
}

void add_ring(scene *it, uint32_t columns, uint32_t bones, double radius, double flare) {
    for (uint32_t i = 0; i < columns; i++) {
        vec out = V(cos(2 * M_PI * i / columns), 0, sin(2 * M_PI * i / columns));
        vec each = scaled(direction(plus(V(0, -1, 0), scaled(out, flare))), BONE);
        add_chain(it, ROOT, scaled(out, radius), each, bones);
    }
}

void slacken(sinew_chain_def *chain) {
    chain->stiffness.value = chain->damping.value = chain->drag.value = 0;
}

sinew_collider_def *add_collider(scene *it, sinew_shape shape) {
    require(it->physics->collider_count < SCENE_COLLIDERS, NULL);
    sinew_collider_def *made = &it->colliders[it->physics->collider_count++];
    *made = sinew_default_collider();
    made->shape = shape;
    return made;
}

sinew_collider_def *add_sphere(scene *it, vec center, double radius) {
    sinew_collider_def *made = add_collider(it, SINEW_SHAPE_SPHERE);
    set(made->center, center);
    made->radius = (float)radius;
    return made;
}

sinew_collider_def *add_rod(scene *it, sinew_shape shape, vec a, vec b, double radius) {
    sinew_collider_def *made = add_collider(it, shape);
    set(made->a, a);
    set(made->b, b);
    made->radius = (float)radius;
    return made;
}

sinew_collider_def *add_box(scene *it, vec center, vec half_extents) {
    sinew_collider_def *made = add_collider(it, SINEW_SHAPE_BOX);
    set(made->center, center);
    set(made->half_extents, half_extents);
    return made;
}

sinew_collider_def *add_plane(scene *it, vec point, vec normal) {
    sinew_collider_def *made = add_collider(it, SINEW_SHAPE_PLANE);
    set(made->point, point);
    set(made->normal, normal);
    return made;
}

static sinew_collider_def *add_mesh(scene *it, uint32_t sheets, uint32_t cells) {
    sinew_collider_def *made = add_collider(it, SINEW_SHAPE_MESH);
    made->mesh.vertices = keep(sizeof(float) * 3 * sheets * (cells + 1) * (cells + 1));
    made->mesh.triangles = keep(sizeof(uint32_t) * 6 * sheets * cells * cells);
    return made;
}

// Its triangles face along u x v.
static void append_sheet(sinew_mesh_def *into, vec center, vec u, vec v, uint32_t cells) {
    for (uint32_t i = 0; i <= cells; i++)
        for (uint32_t j = 0; j <= cells; j++) {
            uint32_t here = into->vertices_count / 3, beside = here + cells + 1;
            vec offset =
                plus(scaled(u, (2.0 * i - cells) / cells), scaled(v, (2.0 * j - cells) / cells));
            set((float *)into->vertices + into->vertices_count, plus(center, offset));
            into->vertices_count += 3;
            if (i == cells || j == cells) continue;
            const uint32_t corners[6] = {here, beside, beside + 1, here, beside + 1, here + 1};
            memcpy((uint32_t *)into->triangles + into->triangles_count, corners, sizeof corners);
            into->triangles_count += 6;
        }
}

sinew_collider_def *add_sheet(scene *it, vec center, vec u, vec v, uint32_t cells) {
    sinew_collider_def *made = add_mesh(it, 1, cells);
    append_sheet(&made->mesh, center, u, v, cells);
    return made;
}

sinew_collider_def *add_ball(scene *it, vec center, double radius, uint32_t cells) {
    sinew_collider_def *made = add_mesh(it, 6, cells);
    const vec axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (int side = 0; side < 6; side++) {
        vec u = axes[(side + 1 + side / 3) % 3], v = axes[(side + 2 - side / 3) % 3];
        append_sheet(&made->mesh, outer(u, v), u, v, cells);
    }
    float *vertices = (float *)made->mesh.vertices;
    for (uint32_t i = 0; i < made->mesh.vertices_count; i += 3)
        set(vertices + i, plus(center, scaled(direction(get(vertices + i)), radius)));
    return made;
}

void skin_to(sinew_collider_def *surface, uint32_t bone) {
    uint32_t count = surface->mesh.vertices_count / 3, *joints = keep(count * sizeof *joints);
    float *weights = keep(count * sizeof *weights);
    for (uint32_t i = 0; i < count; i++) {
        joints[i] = bone;
        weights[i] = 1;
    }
    surface->mesh.joints_count = surface->mesh.weights_count = count;
    surface->mesh.joints = joints;
    surface->mesh.weights = weights;
}

void reload_state(const sinew_rig *rig, sinew_state **state) {
    sinew_error error;
    size_t size = sinew_state_save_size(*state);
    void *snapshot = malloc(size);
    sinew_state_save(*state, snapshot);
    sinew_state_destroy(*state);
    *state = sinew_state_create(rig, &error);
    require(*state && sinew_state_restore(*state, snapshot, size, &error), &error);
    free(snapshot);
}

void reload(scene *it) { reload_state(it->rig, &it->state); }

static space space_of(const scene *it, int32_t bone) {
    if (bone < 0) return world_space();
    return child_space(space_of(it, it->bones[bone].parent), &it->shown[bone]);
}

void place_bones(scene *it) {
    for (int32_t bone = 0; bone < (int32_t)it->def.bone_count; bone++) {
        int32_t parent = it->bones[bone].parent;
        it->placed[bone] = parent >= 0 && parent < bone
                               ? child_space(it->placed[parent], &it->shown[bone])
                               : space_of(it, bone);
    }
}

const sinew_rig_info *start(scene *it) {
    if (it->rig) return sinew_rig_describe(it->rig);
    sinew_error error;
    it->rig = sinew_rig_create(&it->def, &error);
    require(it->rig, &error);
    it->state = sinew_state_create(it->rig, &error);
    require(it->state, &error);
    it->team = sinew_team_create(1, SINEW_SIMD_AUTO, &error);
    require(it->team, &error);
    require(sinew_team_reserve(it->team, it->rig, &error), &error);
    sinew_team_disable(it->team, it->disabled);
    memcpy(it->shown, it->pose, sizeof it->shown);
    place_bones(it);
    return sinew_rig_describe(it->rig);
}

void update(scene *it) {
    sinew_error error;
    sinew_rig *revision = sinew_rig_revise(it->rig, it->physics, it->def.limits, &error);
    require(revision && sinew_team_reserve(it->team, revision, &error) &&
                sinew_state_rebind(it->state, revision, &error),
            &error);
    sinew_rig_destroy(it->rig);
    it->rig = revision;
}

static sinew_step begin_frame(scene *it, sinew_transform *outputs) {
    start(it);
    it->time += it->dt;
    if (it->animate) it->animate(it);
    sinew_step frame = it->extras;
    it->extras = (sinew_step){0};
    frame.state = it->state;
    frame.dt = (float)it->dt;
    frame.frame_count = frame.origin_count = 1;
    frame.pose = it->pose;
    frame.transforms = outputs;
    frame.origins = it->origin;
    frame.mesh_count = it->stream.name != NULL;
    frame.meshes = &it->stream;
    frame.penetration = it->measures ? &it->penetration : NULL;
    sinew_error error;
    require(sinew_step_check(it->rig, &frame, &error), &error);
    return frame;
}

static void end_frame(scene *it, const sinew_step *frame) {
    const sinew_rig_info *info = start(it);
    const sinew_transform *outputs = frame->transforms;
    it->teleports += frame->teleports;
    it->recoveries += frame->recoveries;
    memcpy(it->shown, it->pose, it->def.bone_count * sizeof *it->shown);
    for (uint32_t i = 0; i < info->output_count; i++) it->shown[info->outputs[i]] = outputs[i];
    place_bones(it);
}

void step(scene *it) {
    sinew_transform outputs[SCENE_BONES];
    sinew_step frame = begin_frame(it, outputs);
    sinew_team_step(it->team, &(sinew_step *){&frame}, 1);
    end_frame(it, &frame);
}

void step_together(sinew_world *world, scene *const *all, uint32_t count) {
    sinew_transform outputs[SCENES_TOGETHER][SCENE_BONES];
    sinew_step frames[SCENES_TOGETHER], *listed[SCENES_TOGETHER] = {0};
    sinew_error error;
    for (uint32_t i = 0; i < count; i++)
        *(listed[i] = &frames[i]) = begin_frame(all[i], outputs[i]);
    require(sinew_world_step(all[0]->team, world, listed, count, &error), &error);
    for (uint32_t i = 0; i < count; i++) end_frame(all[i], &frames[i]);
}

void run(scene *it, double seconds) {
    for (long frames = lround(seconds / it->dt); frames > 0; frames--) step(it);
}

void kick(scene *it, vec velocity) {
    float given[3];
    set(given, velocity);
    start(it);
    sinew_state_kick(it->state, given);
}

static void close_inspection(void *data) { sinew_inspection_destroy(*(sinew_inspection **)data); }

const sinew_inspection *inspect(scene *it) {
    sinew_error error;
    sinew_inspection **kept = keep_until(sizeof(sinew_inspection *), close_inspection);
    start(it);
    *kept = sinew_inspect(it->state, &error);
    require(*kept, &error);
    return *kept;
}

vec joint(const scene *it, uint32_t chain, uint32_t index) {
    uint32_t bone = it->first_bone[chain] + index;
    if (index < it->bone_count[chain]) return it->placed[bone].origin;
    return point_from(it->placed[bone - 1], get(it->bones[bone - 1].tail));
}

vec tip(const scene *it, uint32_t chain) { return joint(it, chain, it->bone_count[chain]); }

vec bone_vector(const scene *it, uint32_t chain, uint32_t index) {
    return minus(joint(it, chain, index + 1), joint(it, chain, index));
}
