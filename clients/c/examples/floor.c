// Ropes are lowered onto one floor, which the daemon stores once. Prints the height of their ends.
//
//     cc floor.c $(pkg-config --cflags --libs sinew-client) -o floor && ./floor
#include "rope.h"

enum { ROPES = 3, FRAMES = 120 };

static sinew_remote_world *create_level(sinew_client *client, sinew_error *error) {
    static const float vertices[] = {-9, 0, -9, 9, 0, -9, 9, 0, 9, -9, 0, 9};
    static const uint32_t triangles[] = {0, 2, 1, 0, 3, 2};
    const sinew_document_mesh ground = {
        .collider = 0,
        .mesh = {.vertices_count = 12,
                 .vertices = vertices,
                 .triangles_count = 6,
                 .triangles = triangles},
    };
    const sinew_document level = {
        .json = "{\"colliders\": [{\"shape\": \"mesh\"}]}", .mesh_count = 1, .meshes = &ground};
    return sinew_remote_world_create(client, &level, error);
}

int main(void) {
    sinew_error error;
    sinew_client *client = sinew_client_open(NULL, &error);
    check(client, &error);
    sinew_remote_def def = rope_def();
    def.world = create_level(client, &error);
    check(def.world, &error);

    sinew_transform hooks[ROPES], links[ROPES][ROPE_LINKS];
    sinew_rig_frames steps[ROPES];
    for (int i = 0; i < ROPES; i++) {
        hooks[i] = sinew_default_bone().rest;
        steps[i].rig = sinew_remote_create(client, &def, &error);
        check(steps[i].rig, &error);
        steps[i].frames =
            (sinew_frames){.frame_count = 1, .pose = &hooks[i], .transforms = links[i]};
    }
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int i = 0; i < ROPES; i++) {
            hooks[i].translation[0] = (float)i + 0.005f * (float)frame;
            hooks[i].translation[1] = 0.6f - 0.003f * (float)frame;
        }
        check(sinew_remote_world_step(def.world, 1.0 / 60, steps, ROPES, &error), &error);
    }
    for (int i = 0; i < ROPES; i++) {
        float end[3];
        rope_end(&hooks[i], links[i], end);
        printf("%d %.3f\n", i, end[1]);
    }
    sinew_client_close(client);
    return 0;
}
