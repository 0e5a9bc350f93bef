// Swings a tail from an engine's frame loop.
//
//     cc tail.c $(pkg-config --cflags --libs sinew-client) -o tail && ./tail [ADDRESS]
#include <sinew/client.h>

#include <math.h>
#include <stdio.h>

enum { BONES = 4, FRAMES = 120 };

static sinew_remote *create_tail(sinew_client *client, sinew_error *error) {
    static const char *const names[BONES] = {"hips", "tail.1", "tail.2", "tail.3"};
    sinew_bone_def bones[BONES];
    for (int i = 0; i < BONES; i++) {
        bones[i] = sinew_default_bone();
        bones[i].name = names[i];
        bones[i].parent = i - 1;
        bones[i].rest.translation[2] = i > 0 ? -0.1f : 0;
    }
    const sinew_remote_def def = {
        .bone_count = BONES,
        .bones = bones,
        .animated_count = 1, // a pose holds the hips alone
        .animated = (const uint32_t[]){0},
        .physics.json =
            "{\"version\": 1, \"chains\": [{\"start\": \"tail.1\", \"preset\": \"tail\"}]}",
    };
    return sinew_remote_create(client, &def, error);
}

static bool play(sinew_client *client, sinew_remote *tail, sinew_error *error) {
    sinew_transform hips = sinew_default_bone().rest, simulated[BONES - 1];
    const sinew_frames step = {
        .dt = 1.0 / 60, .frame_count = 1, .pose = &hips, .transforms = simulated};
    for (int frame = 0; frame < FRAMES; frame++) {
        hips.translation[0] = 0.2f * sinf((float)frame / 10);
        if (!sinew_remote_submit(tail, &step, NULL, error)) return false;

        // The engine does its other work here, while the daemon simulates.

        sinew_event event;
        if (!sinew_client_poll(client, -1, &event, error)) return false;
        if (event.error) {
            *error = *event.error;
            return false;
        }
        const float *q = simulated[0].rotation;
        printf("%d %.4f %.4f %.4f %.4f\n", frame, q[0], q[1], q[2], q[3]);
    }
    return true;
}

int main(int count, char **arguments) {
    sinew_client_options options = sinew_default_client_options();
    options.address = count > 1 ? arguments[1] : NULL; // NULL starts a private daemon
    sinew_error error;
    sinew_client *client = sinew_client_open(&options, &error);
    sinew_remote *tail = client ? create_tail(client, &error) : NULL;
    bool played = tail && play(client, tail, &error);
    if (!played) fprintf(stderr, "%s: %s\n", sinew_code_name(error.code), error.message);
    sinew_client_close(client);
    return played ? 0 : 1;
}
