#include "clients/godot/stage/stage.h"

#include "clients/godot/binding/space.h"

#include <math.h>

static list stages;

static const stage_settings defaults = {.address = "", .threads = 1};

stage *stage_enter(godot_node *member) {
    int64_t id = as_integer(ASK(ASK(of_object(member->object), "get_world_3d"), "get_instance_id"));
    stage *self = NULL;
    for (uint32_t i = 0; i < stages.count; i++)
        if (((stage *)stages.items[i])->world_id == id) self = stages.items[i];
    if (!self) {
        list_add(&stages, self = allocate(1, sizeof *self));
        self->world_id = id;
        stage_configure(self, NULL);
    }
    self->holds++;
    return self;
}

void stage_unload(stage *self, actor *who) {
    if (self->solver) self->solver->call->unload(self->solver, who);
    free(who->outputs);
    free(who->results);
    who->outputs = NULL;
    who->results = NULL;
    who->output_count = 0;
    who->is_ready = who->has_results = who->has_stepped = false;
    who->is_stale = true;
    who->step = (sinew_frames){.detail = 1};
}

static void close_solver(stage *self) {
    for (uint32_t i = self->actors.count; i-- > 0;) stage_unload(self, self->actors.items[i]);
    if (self->solver) self->solver->call->close(self->solver);
    self->solver = NULL;
    self->cannot_open = false;
    self->epoch++;
}

void stage_leave(stage *self) {
    if (--self->holds > 0) return;
    close_solver(self);
    list_remove(&stages, self);
    free((char *)self->settings.address);
    free(self);
}

void stage_configure(stage *self, const stage_settings *settings) {
    if (!settings) settings = &defaults;
    char *old = (char *)self->settings.address;
    if (!old || strcmp(old, settings->address) != 0 || settings->threads != self->settings.threads)
        close_solver(self);
    self->settings = *settings;
    self->settings.address = strcpy(allocate(strlen(settings->address), 1), settings->address);
    free(old);
}

void stage_add_actor(stage *self, actor *who) {
    list_add(&self->actors, who);
    stage_unload(self, who);
}

void stage_remove_actor(stage *self, actor *who) {
    stage_unload(self, who);
    stage_set_sharing(self, who, false);
    list_remove(&self->actors, who);
}

void stage_load(stage *self, actor *who, const sinew_remote_def *def) {
    self->solver->call->load(self->solver, who, def);
}

static void send_scenery(stage *self) {
    scenery all = {.root = json_object_new_object(),
                   .colliders = json_object_new_array(),
                   .forces = json_object_new_array(),
                   .meshes = scope_take(self->props.count, sizeof *all.meshes),
                   .has_old_meshes = self->solver->has_scenery};
    json_object_object_add(all.root, "colliders", all.colliders);
    json_object_object_add(all.root, "forces", all.forces);
    json_object_object_add(all.root, "wind", json_object_new_object());
    for (uint32_t i = 0; i < self->props.count; i++) {
        prop *part = self->props.items[i];
        part->describe(part, &all);
    }
    const sinew_document document = {.json = json_object_to_json_string(all.root),
                                     .mesh_count = all.mesh_count,
                                     .meshes = all.meshes};
    self->solver->call->set_scenery(self->solver, &document);
    json_object_put(all.root);
    self->is_scenery_stale = false;
}

// A fault of the whole stage shows on its SinewWorld3D, or without one on its first actor.
static void report(stage *self, const sinew_error *fault) {
    godot_node *owner = self->settings.owner;
    if (fault->code != SINEW_OK)
        node_report(owner ? owner : ((actor *)self->actors.items[0])->owner, fault->message);
    else if (owner)
        node_report(owner, NULL);
}

static bool prepare(stage *self) {
    if (!self->solver && !self->cannot_open) {
        sinew_error error;
        self->solver = *self->settings.address ? daemon_open(self->settings.address, &error)
                                               : embedded_open(self->settings.threads, &error);
        if ((self->cannot_open = !self->solver)) report(self, &error);
        self->is_scenery_stale = true;
    }
    if (!self->solver || !self->solver->call->poll(self->solver)) return false;
    self->solver->longest_wait = self->settings.longest_wait;
    if (self->is_scenery_stale || self->solver->lacks_scenery) send_scenery(self);
    return true;
}

// In the editor, the scene's camera is not the one that the user looks through.
static camera_view find_camera(const godot_node *member) {
    const variant *camera = ASK(ASK(of_object(member->object), "get_viewport"), "get_camera_3d");
    if (godot.is_editor || !as_object(camera)) return (camera_view){0};
    camera_view view = {.exists = true, .eye = position_of(global_frame(as_object(camera)))};
    const variant *planes = ASK(camera, "get_frustum");
    for (int i = 0; i < 6; i++) as_native(item(planes, i), TYPE(PLANE), &view.planes[i]);
    return view;
}

// One bad pose would make the daemon refuse the whole step.
static bool has_finite_pose(actor *who) {
    const float *numbers = (const float *)who->pose;
    size_t count = who->pose_count * (sizeof *who->pose / sizeof *numbers);
    bool is_finite = true;
    for (size_t i = 0; i < count; i++) is_finite &= fabsf(numbers[i]) < INFINITY;
    if (is_finite) return true;
    who->has_results = false;
    node_report(who->owner, "the pose has a number that is not finite");
    return false;
}

static bool joins(actor *who, const cue *turn) {
    if (who->is_stale && !who->awaited_load) {
        who->is_stale = false;
        scope opened = scope_open();
        who->define(who);
        scope_close(opened);
    }
    return who->gather(who, turn) && who->is_ready && has_finite_pose(who);
}

void stage_step(stage *self, actor *leader, int64_t clock, double dt) {
    if (prepare(self)) {
        cue turn = {.leader = leader,
                    .clock = clock,
                    .has_shared = self->sharers > 0,
                    .camera = find_camera(leader->owner)};
        // Those that are left out now would otherwise each look through the whole stage.
        bool is_alone = leader->prefers_own_turn && !turn.has_shared;
        uint32_t candidates = is_alone ? 1 : self->actors.count, count = 0;
        actor **cast = scope_take(candidates, sizeof(void *));
        for (uint32_t i = 0; i < candidates; i++) {
            actor *who = is_alone ? leader : self->actors.items[i];
            if (joins(who, &turn)) cast[count++] = who;
        }
        if (count > 0) self->solver->call->step(self->solver, cast, count, dt);
    }
    if (self->solver) report(self, &self->solver->fault);
}

void stage_kick(stage *self, actor *who, const sinew_kick *kick) {
    if (who->is_ready) self->solver->call->kick(self->solver, who, kick);
}

bool stage_inspect(stage *self, actor *who, sinew_inspection *picture) {
    return who->is_ready && self->solver->call->inspect(self->solver, who, picture);
}

void stage_set_sharing(stage *self, actor *who, bool shares) {
    self->sharers += (uint32_t)shares - (uint32_t)who->shares;
    who->shares = shares;
}
