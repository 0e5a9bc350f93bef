#include "clients/godot/nodes/follower.h"

#include "clients/c/link.h"
#include "sinew/client.h"

#include <stdlib.h>
#include <string.h>

static const double RETRY_SECONDS = 0.25;

// One of the rig's bones.
typedef struct {
    uint32_t target; // as in skeleton.h; 0 if the skeleton lacks it
    sinew_transform rest, local;
    bool is_posed;
} source_bone;

struct follower {
    sinew_client *client;
    const sinew_subscription *feed;
    source_bone *bones; // NULL until the subscription has started
    bool is_connected;
    double next_attempt;
    sinew_error fault;
    char rig_name[];
};

follower *follower_open(const char *address, const char *rig_name, sinew_error *error) {
    sinew_client_options options = sinew_default_client_options();
    options.address = address;
    sinew_client *client = sinew_client_submit_open(&options, error);
    if (!client) return NULL;
    follower *self = allocate(sizeof *self + strlen(rig_name), 1);
    self->client = client;
    strcpy(self->rig_name, rig_name);
    return self;
}

void follower_close(follower *self) {
    if (!self) return;
    sinew_client_submit_close(self->client);
    free(self->bones);
    free(self);
}

static void let_go(follower *self) {
    sinew_client_submit_unsubscribe(self->client, self->feed);
    free(self->bones);
    self->feed = NULL;
    self->bones = NULL;
    self->next_attempt = sinew_client_clock() + RETRY_SECONDS;
}

static void match_bones(follower *self, godot_object *skeleton) {
    uint32_t count, matches = 0;
    const sinew_bone_def *own = skeleton_read_bones(skeleton, &count);
    self->bones = allocate(self->feed->bone_count, sizeof *self->bones);
    for (uint32_t i = 0; i < self->feed->bone_count; i++) {
        const variant *name = of_text(skeleton_spelling(self->feed->bones[i].name));
        uint32_t target = (uint32_t)(1 + as_integer(CALL(of_object(skeleton), "find_bone", name)));
        self->bones[i] = (source_bone){.target = target, .rest = own[target].rest};
        matches += target > 0;
    }
    self->fault.code = SINEW_OK;
    if (matches == 0)
        sinew_fail(&self->fault, SINEW_NOT_FOUND, "the skeleton has no bone of the rig '%s'",
                   self->rig_name);
}

// Only the change from rest is taken over, because an exporter turns the axes of a root bone.
static void pose_bone(follower *self, uint32_t index, const sinew_transform *given) {
    source_bone *bone = &self->bones[index];
    const sinew_transform *rest = &self->feed->bones[index].rest;
    quad turn = compose(load4(bone->rest.rotation), conjugate(as_rotation(load4(rest->rotation))));
    vec3 shift = rotate(turn, sub(load3(given->translation), load3(rest->translation)));
    store3(bone->local.translation, add(load3(bone->rest.translation), shift));
    store4(bone->local.rotation, as_rotation(compose(turn, load4(given->rotation))));
    for (int axis = 0; axis < 3; axis++)
        bone->local.scale[axis] =
            bone->rest.scale[axis] *
            (rest->scale[axis] != 0 ? given->scale[axis] / rest->scale[axis] : 1);
    bone->is_posed = true;
}

static void take_event(follower *self, const sinew_event *event, godot_object *skeleton) {
    const sinew_subscription *feed = self->feed;
    if (event->error) self->fault = *event->error;
    if (event->kind == SINEW_EVENT_LOST || event->kind == SINEW_EVENT_CONNECTED) {
        self->is_connected = event->kind == SINEW_EVENT_CONNECTED;
    } else if (event->kind == SINEW_EVENT_CLOSED || event->error) {
        let_go(self);
    } else if (event->kind == SINEW_EVENT_REPLY) {
        match_bones(self, skeleton);
    } else if (event->kind == SINEW_EVENT_FRAME) {
        for (uint32_t i = 0; i < feed->animated_count; i++)
            pose_bone(self, feed->animated[i], &event->pose[i]);
        for (uint32_t i = 0; i < feed->output_count; i++)
            pose_bone(self, feed->outputs[i], &event->transforms[i]);
    }
}

const char *follower_apply(follower *self, godot_object *skeleton) {
    sinew_event event;
    while (sinew_client_poll(self->client, 0, &event, NULL) && event.kind != SINEW_EVENT_NONE)
        take_event(self, &event, skeleton);
    if (self->is_connected && !self->feed && sinew_client_clock() >= self->next_attempt)
        self->feed =
            sinew_client_submit_subscribe(self->client, self->rig_name, NULL, &self->fault);
    for (uint32_t i = 0; self->bones && i < self->feed->bone_count; i++)
        if (self->bones[i].is_posed)
            skeleton_write_bone(skeleton, self->bones[i].target, &self->bones[i].local, NULL);
    return self->fault.code == SINEW_OK ? NULL : self->fault.message;
}
