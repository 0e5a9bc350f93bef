// What the examples simulate: a hook, and a rope of five bones of 10 cm that hangs from it.
#ifndef ROPE_H
#define ROPE_H

#include <sinew/client.h>

#include <stdio.h>
#include <stdlib.h>

enum { ROPE_LINKS = 5 };

// The hook is the only animated bone, so a pose is one transform.
static inline sinew_remote_def rope_def(void) {
    static const char *const names[] = {"hook", "rope.1", "rope.2", "rope.3", "rope.4", "rope.5"};
    static sinew_bone_def bones[1 + ROPE_LINKS];
    static const uint32_t hook = 0;
    for (int i = 0; i <= ROPE_LINKS; i++) {
        bones[i] = sinew_default_bone();
        bones[i].name = names[i];
        bones[i].parent = i - 1;
        bones[i].rest.translation[1] = i > 1 ? -0.1f : 0;
    }
    return (sinew_remote_def){
        .bone_count = 1 + ROPE_LINKS,
        .bones = bones,
        .animated_count = 1,
        .animated = &hook,
        .physics.json = "{\"version\": 1, \"chains\": [{\"start\": \"rope.1\", \"stiffness\": 0}]}",
    };
}

// Where the rope ends, from the hook's place and the simulated bones' local rotations.
static inline void rope_end(const sinew_transform *hook, const sinew_transform *links,
                            float end[3]) {
    float x = 0, y = 0, z = 0;
    for (int i = ROPE_LINKS - 1; i >= 0; i--) {
        const float *q = links[i].rotation;
        y -= 0.1f;
        float t[] = {2 * (q[1] * z - q[2] * y), 2 * (q[2] * x - q[0] * z),
                     2 * (q[0] * y - q[1] * x)};
        x += q[3] * t[0] + q[1] * t[2] - q[2] * t[1];
        y += q[3] * t[1] + q[2] * t[0] - q[0] * t[2];
        z += q[3] * t[2] + q[0] * t[1] - q[1] * t[0];
    }
    end[0] = hook->translation[0] + x;
    end[1] = hook->translation[1] + y;
    end[2] = hook->translation[2] + z;
}

static inline void check(bool succeeded, const sinew_error *error) {
    if (succeeded) return;
    fprintf(stderr, "%s: %s\n", sinew_code_name(error->code), error->message);
    exit(1);
}

#endif
