// The solver in a daemon. No call blocks: a frame waits for its results for a bounded time, and
// otherwise shows the last ones.
#include "clients/c/link.h"
#include "clients/c/reply.h"
#include "clients/godot/stage/backend.h"
#include "clients/godot/stage/list.h"
#include "clients/godot/stage/picture.h"

#include <math.h>

static const double MOST_CATCH_UP = 0.1; // seconds

typedef struct {
    backend base;
    sinew_client *client;
    sinew_remote_world *world;
    bool is_connected, has_world;
    list actors;
    uintptr_t last_mark;
    double time_owed;

    // The step in flight. An actor that leaves meanwhile is NULL here.
    bool is_stepping;
    uint32_t cast_count;
    actor **cast;
    sinew_rig_frames *frames;
    sinew_transform *results;
} daemon_backend;

// An event's `user` is one of these, or a number that an actor awaits, and so never dangles.
enum { MARK_NONE, MARK_WORLD, MARK_SCENERY, MARK_FIRST_ACTOR };

static void *as_user(uintptr_t mark) { return (void *)mark; }

static void end_step(daemon_backend *self) {
    free(self->cast);
    free(self->frames);
    free(self->results);
    self->cast = NULL;
    self->frames = NULL;
    self->results = NULL;
    self->cast_count = 0;
    self->is_stepping = false;
}

static void close_daemon(backend *base) {
    daemon_backend *self = (daemon_backend *)base;
    sinew_client_submit_close(self->client);
    end_step(self);
    free(self);
}

static void unload(backend *base, actor *who) {
    daemon_backend *self = (daemon_backend *)base;
    for (uint32_t i = 0; i < self->cast_count; i++)
        if (self->cast[i] == who) self->cast[i] = NULL;
    list_remove(&self->actors, who);
    sinew_remote_submit_destroy(who->remote);
    sinew_reply_destroy(who->picture);
    who->remote = NULL;
    who->picture = NULL;
    who->awaited_load = who->awaited_picture = 0;
}

static void take_step(daemon_backend *self, const sinew_event *event) {
    if (event->error && event->error->code != SINEW_IO) self->base.fault = *event->error;
    for (uint32_t i = 0; i < self->cast_count; i++) {
        actor *who = self->cast[i];
        if (!who || !(who->has_results = !event->error)) continue;
        memcpy(who->results, self->frames[i].frames.transforms,
               who->output_count * sizeof *who->results);
    }
    end_step(self);
}

static void take_load(daemon_backend *self, actor *who, const sinew_error *refusal) {
    who->awaited_load = 0;
    const sinew_rig_info *info = sinew_remote_describe(who->remote);
    // After a refused update, the rig is as it was.
    if (info->outputs)
        actor_describe(who, info);
    else
        unload(&self->base, who);
    if (refusal && refusal->code == SINEW_IO)
        who->is_stale = true;
    else if (refusal)
        node_report(who->owner, refusal->message);
}

static void take_reply(daemon_backend *self, const sinew_event *event) {
    uintptr_t mark = (uintptr_t)event->user;
    if (mark == MARK_WORLD && !(self->has_world = !event->error)) {
        sinew_remote_world_submit_destroy(self->world, NULL);
        self->world = NULL;
    }
    if (mark < MARK_FIRST_ACTOR && event->error) {
        self->base.fault = *event->error;
        self->base.has_scenery &= mark != MARK_SCENERY;
        self->base.lacks_scenery |= mark == MARK_SCENERY && event->error->code == SINEW_IO;
    }
    for (uint32_t i = 0; mark >= MARK_FIRST_ACTOR && i < self->actors.count; i++) {
        actor *who = self->actors.items[i];
        if (who->awaited_load == mark) {
            take_load(self, who, event->error);
        } else if (who->awaited_picture == mark) {
            who->awaited_picture = 0;
            sinew_reply_destroy(who->picture);
            who->picture = event->reply ? sinew_reply_create(&event->reply->unpacked.data) : NULL;
        }
    }
}

static void take_connection(daemon_backend *self, const sinew_error *loss) {
    self->is_connected = !loss;
    self->base.fault = loss ? *loss : (sinew_error){0};
    for (uint32_t i = 0; loss && i < self->actors.count; i++)
        ((actor *)self->actors.items[i])->has_results = false;
    if (loss || self->world) return;
    self->world = sinew_remote_world_submit_create(self->client,
                                                   &(sinew_document){.json = "{\"colliders\": []}"},
                                                   as_user(MARK_WORLD), &self->base.fault);
}

static bool take_event(daemon_backend *self, double seconds) {
    sinew_event event;
    sinew_client_poll(self->client, seconds, &event, NULL);
    if (event.kind == SINEW_EVENT_STEP) take_step(self, &event);
    if (event.kind == SINEW_EVENT_REPLY) take_reply(self, &event);
    if (event.kind == SINEW_EVENT_LOST || event.kind == SINEW_EVENT_CONNECTED)
        take_connection(self, event.error);
    return event.kind != SINEW_EVENT_NONE;
}

static bool poll_daemon(backend *base) {
    daemon_backend *self = (daemon_backend *)base;
    while (take_event(self, 0)) continue;
    return self->is_connected && self->has_world;
}

static void set_scenery(backend *base, const sinew_document *scenery) {
    base->fault.code = SINEW_OK;
    base->has_scenery = sinew_remote_world_submit_update(((daemon_backend *)base)->world, scenery,
                                                         as_user(MARK_SCENERY), &base->fault);
    base->lacks_scenery = base->fault.code == SINEW_IO;
}

static void load(backend *base, actor *who, const sinew_remote_def *source) {
    daemon_backend *self = (daemon_backend *)base;
    sinew_error error;
    void *user = as_user(++self->last_mark);
    sinew_remote_def def = *source;
    def.world = self->world;
    if (!who->remote) list_add(&self->actors, who);
    bool is_sent =
        who->remote
            ? sinew_remote_submit_update(who->remote, &def.physics, user, &error)
            : (who->remote = sinew_remote_submit_create(self->client, &def, user, &error)) != NULL;
    if (is_sent) {
        who->awaited_load = self->last_mark;
        who->is_ready = false;
        return;
    }
    if (!who->remote) list_remove(&self->actors, who);
    if (!(who->is_stale = error.code == SINEW_IO)) node_report(who->owner, error.message);
}

static void submit_step(daemon_backend *self, actor *const *cast, uint32_t count, double dt) {
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++) total += cast[i]->output_count;
    self->cast = memcpy(allocate(count, sizeof(void *)), cast, count * sizeof(void *));
    self->cast_count = count;
    self->frames = allocate(count, sizeof *self->frames);
    sinew_transform *results = self->results = allocate(total, sizeof *self->results);
    for (uint32_t i = 0; i < count; i++) {
        self->frames[i] = (sinew_rig_frames){cast[i]->remote, cast[i]->step};
        sinew_frames *frames = &self->frames[i].frames;
        frames->frame_count = 1;
        frames->pose = cast[i]->pose;
        frames->pins = cast[i]->pins;
        frames->transforms = results;
        results += cast[i]->output_count;
    }
    self->is_stepping =
        sinew_remote_world_submit(self->world, dt, self->frames, count, NULL, &self->base.fault);
    for (uint32_t i = 0; self->is_stepping && i < count; i++) actor_note_step(cast[i]);
    if (!self->is_stepping) end_step(self);
}

// While the last step is in flight no other is sent, and the next makes up for the time.
static void step(backend *base, actor *const *cast, uint32_t count, double dt) {
    daemon_backend *self = (daemon_backend *)base;
    if (self->is_stepping) {
        self->time_owed += dt;
        return;
    }
    submit_step(self, cast, count, fmin(dt + self->time_owed, MOST_CATCH_UP + dt));
    self->time_owed = 0;
    double deadline = sinew_client_clock() + base->longest_wait;
    while (self->is_stepping && take_event(self, fmax(deadline - sinew_client_clock(), 0)))
        continue;
}

static void kick(backend *base, actor *who, const sinew_kick *blow) {
    sinew_remote_submit_kick(who->remote, blow, as_user(MARK_NONE), &base->fault);
}

static bool inspect(backend *base, actor *who, sinew_inspection *picture) {
    daemon_backend *self = (daemon_backend *)base;
    if (!who->awaited_picture &&
        sinew_remote_submit_inspect(who->remote, as_user(++self->last_mark), NULL))
        who->awaited_picture = self->last_mark;
    if (who->picture) picture_read(&who->picture->unpacked.data, picture);
    return who->picture;
}

backend *daemon_open(const char *address, sinew_error *error) {
    static const backend_functions functions = {close_daemon, poll_daemon, set_scenery, load,
                                                unload,       step,        kick,        inspect};
    sinew_client_options options = sinew_default_client_options();
    options.address = address;
    sinew_client *client = sinew_client_submit_open(&options, error);
    if (!client) return NULL;
    daemon_backend *self = allocate(1, sizeof *self);
    *self =
        (daemon_backend){.base.call = &functions, .client = client, .last_mark = MARK_FIRST_ACTOR};
    return &self->base;
}
