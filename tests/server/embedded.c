#include "tests/server/embedded.h"

#include "protocol/json.h"
#include "server/log.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

server *embedded_start(void) {
    signal(SIGPIPE, SIG_IGN);
    log_set_level(LOG_ERROR);
    options flags = options_default();
    flags.threads = 1;
    flags.max_memory = 32 << 20;
    flags.max_message = 1 << 20;
    server *daemon = server_start(&flags, NULL);
    if (!daemon) abort();
    return daemon;
}

static size_t exchange(int descriptor, const char *bytes, size_t size, char *replies,
                       size_t capacity) {
    static char overflow[1 << 16];
    for (size_t sent = 0, received = 0;;) {
        if (sent == size) shutdown(descriptor, SHUT_WR);
        struct pollfd ready = {.fd = descriptor, .events = sent < size ? POLLIN | POLLOUT : POLLIN};
        poll(&ready, 1, -1);
        ssize_t count = sent < size ? write(descriptor, bytes + sent, size - sent) : 0;
        if (count > 0) sent += (size_t)count;
        bool has_room = received < capacity;
        count = has_room ? read(descriptor, replies + received, capacity - received)
                         : read(descriptor, overflow, sizeof overflow);
        if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) return received;
        if (count > 0 && has_room) received += (size_t)count;
    }
}

size_t embedded_talk(server *daemon, sinew_address_kind transport, const void *bytes, size_t size,
                     char *replies, size_t capacity) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0) abort();
    daemon->last_rig_id = 0;
    daemon->last_world_id = 0;
    server_adopt(daemon, &(peer){.input = ends[0],
                                 .output = ends[0],
                                 .transport = transport,
                                 .is_loopback = true,
                                 .name = "test"});
    size_t received = exchange(ends[1], bytes, size, replies, capacity);
    close(ends[1]);
    while (daemon->figures.connections > 0) sched_yield();
    return received;
}

const sinew_bone_def *every_key_bones(void) {
    static sinew_bone_def bones[EVERY_KEY_BONES];
    static char names[EVERY_KEY_BONES][8];
    bones[0] = sinew_default_bone();
    bones[0].name = "root";
    for (int i = 1; i < EVERY_KEY_BONES; i++) {
        int chain = (i - 1) / 4;
        int depth = (i - 1) % 4;
        snprintf(names[i], sizeof names[i], "c%d.%d", chain, depth);
        bones[i] = sinew_default_bone();
        bones[i].name = names[i];
        bones[i].parent = depth == 0 ? 0 : i - 1;
        float *translation = bones[i].rest.translation;
        translation[0] = depth == 0 ? 0.2f * cosf((float)chain * 1.57f) : 0;
        translation[1] = depth == 0 ? 0 : -0.1f;
        translation[2] = depth == 0 ? 0.2f * sinf((float)chain * 1.57f) : 0;
    }
    return bones;
}

void every_key_pack_physics(sinew_writer *writer) {
    json_object *document = json_object_from_file(FIXTURES "/every-key-v1.sinew.json");
    if (!document) abort();
    sinew_pack_json(writer, document);
    json_object_put(document);
}

void every_key_pose(sinew_transform pose[EVERY_KEY_BONES], float sway) {
    const sinew_bone_def *bones = every_key_bones();
    for (int i = 0; i < EVERY_KEY_BONES; i++) pose[i] = bones[i].rest;
    pose[0].translation[0] = sway;
}
