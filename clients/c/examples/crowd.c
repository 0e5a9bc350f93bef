// A crowd, from a frame loop that never waits for the daemon, and goes on if the daemon is
// restarted. Far members get less detail. Prints how far each one's rope trails.
//
//     cc crowd.c $(pkg-config --cflags --libs sinew-client) -o crowd && ./crowd [ADDRESS]
#include "rope.h"

enum { MEMBERS = 50, STEPS = 60 };

typedef struct {
    sinew_client *client;
    sinew_remote_world *world;
    sinew_rig_frames members[MEMBERS];
    sinew_transform hooks[MEMBERS], links[MEMBERS][ROPE_LINKS];
    int spawned, steps;
    bool is_connected, is_stepping;
} crowd;

static void spawn(crowd *game) {
    sinew_error error;
    sinew_remote_def def = rope_def();
    def.world = game->world;
    for (int i = 0; i < MEMBERS; i++) {
        game->hooks[i] = sinew_default_bone().rest;
        game->members[i] = (sinew_rig_frames){
            .rig = sinew_remote_submit_create(game->client, &def, &game->members[i], &error),
            .frames = {.frame_count = 1,
                       .pose = &game->hooks[i],
                       .transforms = game->links[i],
                       .sets_detail = true,
                       .detail = 1 - (float)i / (MEMBERS - 1)},
        };
        check(game->members[i].rig, &error);
    }
}

static void take_event(crowd *game, const sinew_event *event) {
    sinew_error error;
    if (event->kind == SINEW_EVENT_LOST) {
        fprintf(stderr, "%s\n", event->error->message);
        game->is_connected = false;
    } else if (event->kind == SINEW_EVENT_CONNECTED) {
        game->is_connected = true;
        if (game->world) return; // it is back, with its rigs
        const sinew_document level = {.json = "{\"colliders\": []}"};
        game->world = sinew_remote_world_submit_create(game->client, &level, NULL, &error);
        check(game->world, &error);
    } else if (event->kind == SINEW_EVENT_REPLY) {
        check(!event->error, event->error);
        if (event->user)
            game->spawned++;
        else
            spawn(game);
    } else if (event->kind == SINEW_EVENT_STEP) {
        game->is_stepping = false;
        game->steps += !event->error; // and here an engine would copy `links` to its bones
    }
}

int main(int count, char **arguments) {
    static crowd game;
    sinew_client_options options = sinew_default_client_options();
    options.address = count > 1 ? arguments[1] : NULL;
    sinew_error error;
    game.client = sinew_client_submit_open(&options, &error);
    check(game.client, &error);
    while (game.steps < STEPS) {
        // One step at a time, so that a daemon that stalls builds up no backlog.
        if (game.is_connected && game.spawned == MEMBERS && !game.is_stepping) {
            for (int i = 0; i < MEMBERS; i++)
                game.hooks[i].translation[0] = 0.0005f * (float)(game.steps * game.steps);
            game.is_stepping = sinew_remote_world_submit(game.world, 1.0 / 60, game.members,
                                                         MEMBERS, NULL, &error);
        }
        // An engine would draw here, and poll with 0 seconds.
        sinew_event event;
        sinew_client_poll(game.client, 1.0 / 60, &event, &error);
        take_event(&game, &event);
    }
    for (int i = 0; i < MEMBERS; i++) {
        float end[3];
        rope_end(&game.hooks[i], game.links[i], end);
        printf("%d %.3f\n", i, game.hooks[i].translation[0] - end[0]);
    }
    sinew_client_close(game.client);
    return 0;
}
