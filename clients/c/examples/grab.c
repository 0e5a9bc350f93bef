// A hand takes the end of a rope, lifts it, and lets go. Prints where the end is.
//
//     cc grab.c $(pkg-config --cflags --libs sinew-client) -o grab && ./grab
#include "rope.h"

enum { TAKE = 30, LET_GO = 150, FRAMES = 400 };

int main(void) {
    sinew_error error;
    sinew_client *client = sinew_client_open(NULL, &error);
    check(client, &error);
    const sinew_remote_def def = rope_def();
    sinew_remote *rope = sinew_remote_create(client, &def, &error);
    check(rope, &error);

    const sinew_pin hand = {.bone = ROPE_LINKS, .strength = 1, .target = {0.3, -0.2, 0}};
    sinew_transform hook = sinew_default_bone().rest, links[ROPE_LINKS];
    for (int frame = 0; frame < FRAMES; frame++) {
        const sinew_frames step = {
            .dt = 1.0 / 60,
            .frame_count = 1,
            .pose = &hook,
            .transforms = links,
            // Pins last until they are set again, and an empty list lets go.
            .sets_pins = frame == TAKE || frame == LET_GO,
            .pin_count = frame == TAKE,
            .pins = &hand,
        };
        check(sinew_remote_step(rope, &step, &error), &error);
        float end[3];
        rope_end(&hook, links, end);
        printf("%d %.3f %.3f %.3f\n", frame, end[0], end[1], end[2]);
    }
    sinew_client_close(client);
    return 0;
}
