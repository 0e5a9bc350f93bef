// Fails each allocation of a session in turn, on whichever of the daemon's threads it comes.
#include "protocol/message.h"
#include "protocol/physics.h"
#include "tests/server/embedded.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

// Allocations left before the one that fails.
static atomic_long countdown = -1;

static bool must_fail(void) { return atomic_fetch_sub(&countdown, 1) == 0; }

#define WRAP(type, name, parameters, arguments, failure) \
    type __real_##name parameters;                       \
    type __wrap_##name parameters { return must_fail() ? failure : __real_##name arguments; }

WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), NULL)
WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), NULL)
WRAP(int, posix_memalign, (void **out, size_t alignment, size_t size), (out, alignment, size),
     ENOMEM)
WRAP(char *, strdup, (const char *text), (text), NULL)
WRAP(bool, msgpack_zone_init, (msgpack_zone * zone, size_t size), (zone, size), false)

static void pack_call(sinew_writer *session, const char *method, uint32_t more_params) {
    static uint64_t last_id;
    sinew_pack_request(session, ++last_id, method);
    sinew_pack_map(session, 1 + more_params);
    sinew_put_integer(session, "rig", 1);
}

static void pack_step(sinew_writer *session, float sway) {
    sinew_transform poses[2][EVERY_KEY_BONES];
    every_key_pose(poses[0], sway);
    every_key_pose(poses[1], 2 * sway);
    pack_call(session, "rig.step", 3);
    sinew_put_double(session, "dt", 1.0 / 60);
    sinew_put_bin(session, "pose", poses, sizeof poses);
    sinew_put_bool(session, "measure", true);
}

static void pack_create(sinew_writer *session) {
    sinew_pack_request(session, 0, "rig.create");
    sinew_pack_map(session, 3);
    sinew_put_text(session, "name", "hero");
    sinew_pack_text(session, "bones");
    sinew_pack_bones(session, every_key_bones(), EVERY_KEY_BONES);
    sinew_pack_text(session, "physics");
    every_key_pack_physics(session);
}

static void pack_use(sinew_writer *session) {
    pack_step(session, 0.01f);
    pack_call(session, "rig.update", 1);
    sinew_pack_text(session, "physics");
    every_key_pack_physics(session);
    pack_step(session, 0.03f);
    pack_call(session, "rig.get", 0);
    pack_call(session, "rig.save", 0);
    pack_call(session, "rig.inspect", 0);
}

typedef struct {
    char bytes[1 << 16];
    size_t size;
} transcript;

// Returns how many replies are no refusal.
static unsigned check_replies(const transcript *replies) {
    unsigned successes = 0;
    sinew_scanner scanner;
    for (size_t at = 0; at < replies->size; at += scanner.size) {
        sinew_scanner_start(&scanner, SIZE_MAX, SINEW_DEFAULT_DEPTH);
        assert_int_equal(sinew_scan(&scanner, replies->bytes + at, replies->size - at, NULL),
                         SINEW_SCAN_WHOLE);
        sinew_message reply;
        sinew_error error;
        assert_true(
            sinew_message_unpack(&reply, replies->bytes + at, scanner.size, scanner.items, NULL));
        if (sinew_message_succeeded(&reply, &error))
            successes++;
        else if (error.code != SINEW_LIMIT_EXCEEDED && error.code != SINEW_NOT_FOUND)
            fail_msg("%s: %s", sinew_code_name(error.code), error.message);
        sinew_message_release(&reply);
    }
    return successes;
}

static unsigned play(server *daemon, const sinew_writer *session, long failing, bool *did_fail) {
    static transcript replies;
    countdown = failing;
    replies.size = embedded_talk(daemon, SINEW_ADDRESS_LOCAL, session->data, session->size,
                                 replies.bytes, sizeof replies.bytes);
    *did_fail = atomic_exchange(&countdown, -1) < 0;
    return check_replies(&replies);
}

static void the_daemon_refuses_leaks_nothing_and_goes_on(void **state) {
    (void)state;
    enum { REQUESTS = 7 };
    sinew_writer session = {0};
    pack_create(&session);
    pack_use(&session);
    bool did_fail = true;
    long failing = 0;
    // A new daemon each time, so that growing its team's memory fails too.
    for (; did_fail; failing++) {
        server *daemon = embedded_start();
        // Scratch that is large for the budget is given back, at a time that the test cannot know.
        daemon->account.limit = 1 << 30;
        play(daemon, &session, failing, &did_fail);
        assert_int_equal(daemon->figures.rigs, 0);
        assert_int_equal(play(daemon, &session, -1, &(bool){0}), REQUESTS);
        static size_t idle_bytes;
        if (failing == 0) idle_bytes = daemon->account.used;
        assert_int_equal(daemon->account.used, idle_bytes);
        server_stop(daemon);
    }
    print_message("%ld allocations failed in turn\n", failing - 1);
    assert_true(failing > 50);
    sinew_writer_release(&session);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_daemon_refuses_leaks_nothing_and_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
