// The chaos mode: each connection is a thread that plays one role after another until the end.
#ifndef SINEW_BENCH_CHAOS_H
#define SINEW_BENCH_CHAOS_H

#include "character.h"

#include <stdatomic.h>
#include <uv.h>

// Roles repeat with the index of a participant, and the first of each cycle is honest.
enum { SCRIPT_FRAMES = 120, STAGES = 4, ROLE_CYCLE = 10 };

// A character's poses, and the results that they gave while the daemon was quiet.
typedef struct {
    character *model;
    sinew_transform *poses, *expected;
} script;

typedef struct {
    const sinew_client_options *connection;
    script full, light; // the second has small requests and cheap frames
    double end;
    atomic_uint_fast64_t checked, wrong, missing, refused, rogue_acts;
} chaos;

typedef struct {
    chaos *world;
    uint32_t index;
    unsigned short random[3];
    sinew_client *client; // for the length of one role
    uv_thread_t thread;
} participant;

uint32_t chaos_pick(participant *self, uint32_t bound);

// Waits a random time of at most `seconds`, and not past the end.
void chaos_pause(participant *self, double seconds);

// The name of one of the STAGES rigs that others watch. They play the full script.
void chaos_stage_name(uint32_t stage, char name[32]);

// Counts a failed request of a client that did nothing wrong. Returns false.
bool chaos_note_failure(participant *self, const sinew_error *error);

// Counts a reply, and whether it holds these frames of the script.
void chaos_check(participant *self, const script *play, uint32_t first, uint32_t count,
                 const sinew_transform *transforms);

sinew_frames script_frames(const script *play, uint32_t first, uint32_t count,
                           sinew_transform *transforms);

void play_honest(participant *self);
void play_watcher(participant *self);
void play_rogue(participant *self);

#endif
