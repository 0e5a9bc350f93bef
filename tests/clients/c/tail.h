// A root with a tail of three bones, for the client's tests.
#ifndef SINEW_TESTS_CLIENT_TAIL_H
#define SINEW_TESTS_CLIENT_TAIL_H

#include "sinew/client.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { TAIL_BONES = 4, TAIL_OUTPUTS = 3 };

#define TAIL_PHYSICS "{\"version\": 1, \"chains\": [{\"start\": \"a\"}]}"
#define SHORT_TAIL_PHYSICS "{\"version\": 1, \"chains\": [{\"start\": \"b\"}]}"

static sinew_error error;

#define assert_done(call)                           \
    do {                                            \
        if (!(call)) fail_msg("%s", error.message); \
    } while (0)

#define assert_refused(call, wanted, words)                               \
    do {                                                                  \
        assert_false(call);                                               \
        assert_int_equal(error.code, wanted);                             \
        if (!strstr(error.message, words)) fail_msg("%s", error.message); \
    } while (0)

// A pose holds the root alone.
static inline sinew_remote_def tail_def(const char *json) {
    static const char *const names[TAIL_BONES] = {"root", "a", "b", "c"};
    static const uint32_t root = 0;
    static _Thread_local sinew_bone_def bones[TAIL_BONES];
    for (int i = 0; i < TAIL_BONES; i++) {
        bones[i] = sinew_default_bone();
        bones[i].name = names[i];
        bones[i].parent = i - 1;
        bones[i].rest.translation[0] = i > 0 ? 0.1f : 0;
    }
    return (sinew_remote_def){NULL, TAIL_BONES, bones, 1, &root, {.json = json}, NULL};
}

static inline sinew_remote *create_tail(sinew_client *client, const char *name,
                                        sinew_document physics) {
    sinew_remote_def def = tail_def(NULL);
    def.name = name;
    def.physics = physics;
    return sinew_remote_create(client, &def, &error);
}

static inline sinew_transform root_at(int frame) {
    sinew_transform root = sinew_default_bone().rest;
    root.translation[2] = 0.2f * sinf((float)frame / 8);
    return root;
}

static inline sinew_frames one_frame(const sinew_transform *root, sinew_transform *transforms) {
    return (sinew_frames){.dt = 1.0 / 60, .frame_count = 1, .pose = root, .transforms = transforms};
}

static inline bool step_tail(sinew_remote *rig, int frame, sinew_transform *transforms) {
    const sinew_transform root = root_at(frame);
    const sinew_frames step = one_frame(&root, transforms);
    return sinew_remote_step(rig, &step, &error);
}

static inline int open_shared_daemon(void **state) {
    sinew_client_options options = sinew_default_client_options();
    options.shared = true;
    assert_done(*state = sinew_client_open(&options, &error));
    return 0;
}

static inline int close_client(void **state) {
    sinew_client_close(*state);
    return 0;
}

#define daemon_test(test) cmocka_unit_test_setup_teardown(test, open_shared_daemon, close_client)

#endif
