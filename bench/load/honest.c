// Clients that keep to the protocol, and check all that they get.
#include "chaos.h"
#include "timing.h"

#include <stdlib.h>

enum { MOST_AHEAD = 3, MOST_BATCH = 8 };

typedef struct {
    participant *self;
    const script *play;
    sinew_remote *rig;
    uint32_t frame;
    sinew_frames steps[MOST_AHEAD];
    sinew_transform *transforms;
} performance;

static bool collect(performance *act, uint32_t sent) {
    bool in_step = true;
    for (uint32_t i = 0; i < sent; i++) {
        sinew_event event;
        sinew_error error;
        if (!sinew_client_poll(act->self->client, -1, &event, &error))
            return chaos_note_failure(act->self, &error);
        if (event.error) in_step = chaos_note_failure(act->self, event.error);
        // The steps behind a refused one start from another state than the script's.
        if (!in_step) continue;
        const sinew_frames *step = &act->steps[i];
        if (event.user != step || event.frame != act->frame + step->frame_count) {
            sinew_fail(&error, SINEW_INTERNAL, "a reply came out of order");
            return chaos_note_failure(act->self, &error);
        }
        chaos_check(act->self, act->play, act->frame, step->frame_count, step->transforms);
        act->frame += step->frame_count;
    }
    return in_step;
}

static bool play_some_frames(performance *act, uint32_t most_ahead) {
    uint32_t sent = 0, ahead = 1 + chaos_pick(act->self, most_ahead);
    for (uint32_t next = act->frame; sent < ahead && next < SCRIPT_FRAMES; sent++) {
        uint32_t count = chaos_pick(act->self, 2) ? 1 : 1 + chaos_pick(act->self, MOST_BATCH);
        if (count > SCRIPT_FRAMES - next) count = SCRIPT_FRAMES - next;
        sinew_frames *step = &act->steps[sent];
        *step = script_frames(act->play, next, count,
                              act->transforms + sent * MOST_BATCH * REFERENCE_SIMULATED);
        sinew_error error;
        if (!sinew_remote_submit(act->rig, step, step, &error))
            return chaos_note_failure(act->self, &error);
        next += count;
    }
    return collect(act, sent);
}

static bool go_through_snapshot(performance *act) {
    sinew_error error;
    size_t size;
    void *snapshot = sinew_remote_save(act->rig, &size, &error);
    bool restored = snapshot && sinew_remote_reset(act->rig, &error) &&
                    sinew_remote_restore(act->rig, snapshot, size, &error);
    free(snapshot);
    return restored || chaos_note_failure(act->self, &error);
}

static bool go_on(performance *act, bool on_stage) {
    sinew_error error;
    if (act->frame == SCRIPT_FRAMES) {
        act->frame = 0;
        return chaos_pick(act->self, 2) &&
               (sinew_remote_reset(act->rig, &error) || chaos_note_failure(act->self, &error));
    }
    if (chaos_pick(act->self, 20) == 0) return go_through_snapshot(act);
    // Watchers could not tell the frames behind a refused step, so a stage sends none ahead.
    return play_some_frames(act, on_stage ? 1 : MOST_AHEAD);
}

void play_honest(participant *self) {
    uint32_t stage = self->index / ROLE_CYCLE;
    bool on_stage = self->index % ROLE_CYCLE == 0 && stage < STAGES;
    char name[32];
    chaos_stage_name(stage, name);
    performance act = {.self = self};
    act.play = on_stage || chaos_pick(self, 2) ? &self->world->full : &self->world->light;
    sinew_error error;
    act.rig = character_create(act.play->model, self->client, on_stage ? name : NULL, &error);
    if (!act.rig) {
        // The daemon may not have noticed yet that the name's last owner has gone.
        if (error.code != SINEW_CONFLICT) chaos_note_failure(self, &error);
        chaos_pause(self, 0.2);
        return;
    }
    act.transforms =
        bench_allocate(MOST_AHEAD * MOST_BATCH, REFERENCE_SIMULATED * sizeof *act.transforms);
    while (timing_now() < self->world->end && go_on(&act, on_stage)) chaos_pause(self, 0.2);
    free(act.transforms);
}

void play_watcher(participant *self) {
    char name[32];
    chaos_stage_name(chaos_pick(self, STAGES), name);
    sinew_error error;
    if (!sinew_client_subscribe(self->client, name, &error)) {
        if (error.code != SINEW_NOT_FOUND) chaos_note_failure(self, &error);
        chaos_pause(self, 0.2);
        return;
    }
    sinew_event event = {0};
    while (timing_now() < self->world->end && event.kind != SINEW_EVENT_CLOSED) {
        if (!sinew_client_poll(self->client, 0.1, &event, &error)) {
            chaos_note_failure(self, &error);
            return;
        }
        if (event.kind == SINEW_EVENT_FRAME)
            chaos_check(self, &self->world->full, (uint32_t)event.frame - 1, 1, event.transforms);
    }
}
