// The solver in Godot's own process.
#include "clients/godot/stage/backend.h"
#include "sinew/document.h"
#include "sinew/world.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    backend base;
    sinew_team *team;
    sinew_world *world;
} embedded;

static void close_embedded(backend *base) {
    embedded *self = (embedded *)base;
    sinew_world_destroy(self->world);
    sinew_team_destroy(self->team);
    free(self);
}

static bool is_always_ready(backend *base) {
    (void)base;
    return true;
}

static void set_scenery(backend *base, const sinew_document *scenery) {
    base->fault.code = SINEW_OK;
    base->lacks_scenery = false;
    sinew_world_def *def = sinew_world_def_decode(scenery, &base->fault);
    base->has_scenery = def && sinew_world_update(((embedded *)base)->world, def, &base->fault);
    sinew_world_def_destroy(def);
}

static void unload(backend *base, actor *who) {
    (void)base;
    sinew_state_destroy(who->state);
    sinew_rig_destroy(who->rig);
    who->state = NULL;
    who->rig = NULL;
}

static bool move_to_rig(embedded *self, actor *who, sinew_rig *rig, sinew_error *error) {
    if (!sinew_team_reserve(self->team, rig, error)) return false;
    if (who->state) return sinew_state_rebind(who->state, rig, error);
    who->state = sinew_state_create(rig, error);
    if (who->state && sinew_state_join(who->state, self->world, error)) return true;
    unload(&self->base, who);
    return false;
}

static void load(backend *base, actor *who, const sinew_remote_def *source) {
    sinew_error error;
    sinew_rig_def *def = sinew_rig_def_decode(source, &error);
    sinew_rig *rig = !def       ? NULL
                     : who->rig ? sinew_rig_revise(who->rig, &def->physics, def->limits, &error)
                                : sinew_rig_create(def, &error);
    sinew_rig_def_destroy(def);
    if (!rig || !move_to_rig((embedded *)base, who, rig, &error)) {
        sinew_rig_destroy(rig);
        node_report(who->owner, error.message);
        return;
    }
    sinew_rig_destroy(who->rig);
    who->rig = rig;
    actor_describe(who, sinew_rig_describe(rig));
}

static void step(backend *base, actor *const *cast, uint32_t count, double dt) {
    embedded *self = (embedded *)base;
    sinew_step *steps = scope_take(count, sizeof *steps),
               **checked = scope_take(count, sizeof(void *));
    uint32_t checked_count = 0;
    sinew_error error;
    for (uint32_t i = 0; i < count; i++) {
        actor *who = cast[i];
        steps[i] = (sinew_step){.state = who->state,
                                .dt = (float)dt,
                                .frame_count = 1,
                                .pose = who->pose,
                                .transforms = who->results,
                                .teleport = who->step.teleport,
                                .sets_pins = who->step.sets_pins,
                                .pin_count = who->step.pin_count,
                                .pins = who->pins,
                                .sets_detail = who->step.sets_detail,
                                .detail = who->step.detail};
        who->has_results = sinew_step_check(who->rig, &steps[i], &error);
        if (!who->has_results) {
            node_report(who->owner, error.message);
            continue;
        }
        checked[checked_count++] = &steps[i];
        actor_note_step(who);
    }
    if (sinew_world_step(self->team, self->world, checked, checked_count, &base->fault)) return;
    for (uint32_t i = 0; i < count; i++) cast[i]->has_results = false;
}

static void kick(backend *base, actor *who, const sinew_kick *blow) {
    (void)base;
    sinew_error error;
    if (!sinew_state_kick_part(who->state, blow, &error)) node_report(who->owner, error.message);
}

static void *copy(const void *items, uint32_t count, size_t size) {
    return count ? memcpy(scope_take(count, size), items, count * size) : NULL;
}

static bool inspect(backend *base, actor *who, sinew_inspection *picture) {
    (void)base;
    sinew_inspection *seen = sinew_inspect(who->state, NULL);
    if (!seen) return false;
#define COPY(one, many)               \
    .one##_count = seen->one##_count, \
    .many = copy(seen->many, seen->one##_count, sizeof *seen->many)
    *picture = (sinew_inspection){COPY(volume, volumes), COPY(tie, ties), COPY(collider, colliders),
                                  COPY(contact, contacts)};
#undef COPY
    sinew_inspection_destroy(seen);
    return true;
}

backend *embedded_open(uint32_t threads, sinew_error *error) {
    static const backend_functions functions = {
        close_embedded, is_always_ready, set_scenery, load, unload, step, kick, inspect};
    embedded *self = allocate(1, sizeof *self);
    self->base.call = &functions;
    const sinew_world_def empty = sinew_default_world();
    if ((self->team = sinew_team_create(threads, SINEW_SIMD_AUTO, error)) &&
        (self->world = sinew_world_create(&empty, error)))
        return &self->base;
    close_embedded(&self->base);
    return NULL;
}
