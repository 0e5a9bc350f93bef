#include "server/model.h"

#include "protocol/physics.h"

#include <stdlib.h>
#include <string.h>

// Only the request that holds the rig touches its models, so a plain count is enough.
struct geometry {
    unsigned holders;
    size_t bytes;
    const char *name; // may be NULL
    sinew_mesh_def mesh;
    uint32_t words[];
};

static const void *append(char **cursor, const void *data, size_t size) {
    if (size == 0) return NULL;
    void *copy = memcpy(*cursor, data, size);
    *cursor += size;
    return copy;
}

static geometry *copy_geometry(const sinew_collider_def *collider) {
    const sinew_mesh_def *mesh = &collider->mesh;
    size_t name_size = collider->name ? strlen(collider->name) + 1 : 0;
    size_t words = (size_t)mesh->vertices_count + mesh->triangles_count + mesh->joints_count +
                   mesh->weights_count;
    size_t bytes = sizeof(geometry) + 4 * words + name_size;
    geometry *copy = malloc(bytes);
    if (!copy) return NULL;
    *copy = (geometry){.holders = 1, .bytes = bytes, .mesh = *mesh};
    char *cursor = (char *)copy->words;
    copy->mesh.vertices = append(&cursor, mesh->vertices, 4 * (size_t)mesh->vertices_count);
    copy->mesh.triangles = append(&cursor, mesh->triangles, 4 * (size_t)mesh->triangles_count);
    copy->mesh.joints = append(&cursor, mesh->joints, 4 * (size_t)mesh->joints_count);
    copy->mesh.weights = append(&cursor, mesh->weights, 4 * (size_t)mesh->weights_count);
    copy->name = append(&cursor, collider->name, name_size);
    return copy;
}

static int compare_name(const void *name, const void *item) {
    return strcmp(name, (*(geometry *const *)item)->name);
}

static int compare_geometries(const void *a, const void *b) {
    return compare_name((*(geometry *const *)a)->name, b);
}

static geometry *find_geometry(const model *self, const char *name) {
    if (!self || !name || self->named_count == 0) return NULL;
    geometry **slot =
        bsearch(name, self->named_meshes, self->named_count, sizeof(geometry *), compare_name);
    return slot ? *slot : NULL;
}

static bool record_meshes(model *self, const sinew_physics_def *physics, const model *previous) {
    const sinew_collider_def *end = physics->colliders + physics->collider_count;
    size_t count = 0;
    for (const sinew_collider_def *each = physics->colliders; each < end; each++)
        count += each->shape == SINEW_SHAPE_MESH;
    if (count == 0) return true;
    self->meshes = malloc(2 * count * sizeof(geometry *));
    if (!self->meshes) return false;
    self->named_meshes = self->meshes + count;
    for (const sinew_collider_def *each = physics->colliders; each < end; each++) {
        if (each->shape != SINEW_SHAPE_MESH) continue;
        geometry *kept = each->mesh.vertices ? NULL : find_geometry(previous, each->name);
        geometry *mesh = kept ? kept : copy_geometry(each);
        if (!mesh) return false;
        if (kept) kept->holders++;
        self->meshes[self->mesh_count++] = mesh;
        if (mesh->name) self->named_meshes[self->named_count++] = mesh;
        self->bytes += mesh->bytes + 2 * sizeof(geometry *);
    }
    qsort(self->named_meshes, self->named_count, sizeof(geometry *), compare_geometries);
    return true;
}

bool model_complete(model *self, const sinew_physics_def *physics, const model *previous,
                    budget *account, sinew_error *error) {
    sinew_pack_physics(&self->document, physics, SINEW_PACK_NO_GEOMETRY);
    if (self->document.failed || !record_meshes(self, physics, previous))
        return out_of_memory(error);
    self->bytes += sinew_rig_describe(self->compiled)->bytes + self->document.capacity;
    size_t paid = previous ? previous->charged : 0;
    size_t owed = self->bytes > paid ? self->bytes - paid : 0;
    if (!budget_take_to_keep(account, owed, error)) return false;
    self->charged = owed;
    return true;
}

void model_swap(model *current, model *revision) {
    model old = *current;
    old.charged = current->charged + revision->charged - revision->bytes;
    *current = *revision;
    current->charged = current->bytes;
    *revision = old;
}

void model_release(model *self, budget *account) {
    if (!self->compiled) return;
    sinew_rig_destroy(self->compiled);
    sinew_writer_release(&self->document);
    for (uint32_t i = 0; i < self->mesh_count; i++)
        if (--self->meshes[i]->holders == 0) free(self->meshes[i]);
    free(self->meshes);
    block_release(self->outputs_notice);
    budget_release(account, self->charged);
    *self = (model){0};
}

size_t model_vertex_bytes(const model *self, const char *name) {
    const geometry *found = find_geometry(self, name);
    return found ? sizeof(float) * found->mesh.vertices_count : 0;
}

static void restore_meshes(const model *self, const sinew_physics_def *physics) {
    // The colliders were decoded into the caller's arena a moment ago, so they may be changed.
    sinew_collider_def *colliders = (sinew_collider_def *)physics->colliders;
    for (uint32_t i = 0, mesh = 0; i < physics->collider_count; i++)
        if (colliders[i].shape == SINEW_SHAPE_MESH) colliders[i].mesh = self->meshes[mesh++]->mesh;
}

bool model_pack_physics(const model *self, sinew_writer *writer, sinew_arena *scratch,
                        sinew_error *error) {
    sinew_physics_def physics;
    if (!sinew_unpack_physics(&self->document, &physics, scratch, error)) return false;
    restore_meshes(self, &physics);
    sinew_pack_physics(writer, &physics, SINEW_PACK_DEFAULTS);
    return true;
}
