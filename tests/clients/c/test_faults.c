// A peer that breaks the protocol, or is not there, ends in an error and never in a hang.
#include "peer.h"
#include "tail.h"

#include <pthread.h>

#define BYTES(text) text, sizeof(text) - 1

// Answers `hello`, and then `rig.create` with one output.
static void *greet(void *unused) {
    peer_accept();
    if (peer_hear()) peer_say(BYTES("\x94\x01\x00\xc0\x80"));
    if (peer_hear()) peer_say(BYTES("\x94\x01\x01\xc0\x82\xa3rig\x01\xa7outputs\x91\x03"));
    return unused;
}

static sinew_client *meet_peer(double timeout, sinew_remote **rig) {
    assert_true(peer_listen());
    pthread_t greeter;
    pthread_create(&greeter, NULL, greet, NULL);
    sinew_client *client = sinew_client_open(
        &(sinew_client_options){.address = peer_address, .timeout = timeout}, &error);
    assert_done(client);
    assert_done(*rig = create_tail(client, NULL, (sinew_document){.json = "{}"}));
    pthread_join(greeter, NULL);
    return client;
}

static void bad_answers_lose_the_connection(void **state) {
    (void)state;
    const struct {
        const char *bytes;
        size_t size;
        const char *words;
    } answers[] = {
        {BYTES("HTTP/1.1 400"), "no sinewd"},
        {BYTES("\x94\x01\x02\xc0\x81\xaatransforms\xc4\x01x"), "wrong size"},
        {BYTES("\x94\x01\x02\xc0\x80"), "wrong size"},
        {BYTES("\x94\x01\x07\xc0\x80"), "no request"},
        {BYTES("\x94\x01\x02\xc0\xdd\xff\xff\xff\xff"), "no sinewd"},
        {BYTES("\x94\x01\x02\xc0\xc6\x7f\xff\xff\xff"), "closed"},
        {BYTES("\x93\x02\xa3new\x91\x80"), "closed"},
    };
    for (size_t i = 0; i < sizeof answers / sizeof *answers; i++) {
        sinew_remote *rig;
        sinew_client *client = meet_peer(60, &rig);
        peer_say(answers[i].bytes, answers[i].size);
        peer_stop_talking();
        sinew_transform result;
        assert_refused(step_tail(rig, 0, &result), SINEW_IO, answers[i].words);
        assert_refused(sinew_remote_reset(rig, &error), SINEW_IO, answers[i].words);
        sinew_client_close(client);
        peer_close();
    }
}

static void silence_times_out_only_while_a_reply_is_owed(void **state) {
    (void)state;
    sinew_remote *rig;
    sinew_client *client = meet_peer(1, &rig);
    sinew_event event;
    assert_done(sinew_client_poll(client, 1.1, &event, &error));
    sinew_transform root = root_at(0), result;
    const sinew_frames step = one_frame(&root, &result);
    assert_done(sinew_remote_submit(rig, &step, NULL, &error));
    assert_refused(sinew_client_poll(client, -1, &event, &error), SINEW_IO, "no answer for 1 s");
    sinew_client_close(client);
    peer_close();
}

static void replies_that_came_before_the_end_are_delivered(void **state) {
    (void)state;
    sinew_remote *rig;
    sinew_client *client = meet_peer(60, &rig);
    sinew_transform root = root_at(0), result;
    const sinew_frames step = one_frame(&root, &result);
    for (int i = 0; i < 2; i++) assert_done(sinew_remote_submit(rig, &step, &root + i, &error));
    peer_say(BYTES("\x94\x01\x03\xc0\x81\xaatransforms\xc4\x28"));
    peer_say((const char *)&root, sizeof root);
    peer_close();
    assert_refused(sinew_remote_reset(rig, &error), SINEW_IO, "closed"); // and no SIGPIPE

    sinew_event event;
    assert_done(sinew_client_poll(client, 0, &event, &error));
    assert_ptr_equal(event.user, &root + 1);
    assert_memory_equal(&result, &root, sizeof root);
    assert_refused(sinew_client_poll(client, 0, &event, &error), SINEW_IO, "closed");
    sinew_client_close(client);
}

static void opening_names_the_cause(void **state) {
    (void)state;
    const struct {
        sinew_client_options options;
        sinew_code code;
        const char *words;
    } cases[] = {
#ifdef _WIN32
        {{.address = "pipe:sinew-absent"}, SINEW_IO, "cannot connect to pipe:sinew-absent: "},
        {{.daemon_path = "hostname"}, SINEW_IO, "did not start"},
#else
        {{.address = "unix:/nonexistent/socket"}, SINEW_IO, "/nonexistent/socket: No such file"},
        {{.daemon_path = "false"}, SINEW_IO, "did not start"},
#endif
        {{.address = "nonsense"}, SINEW_INVALID_PARAMS, "nonsense"},
        {{.address = "ws:127.0.0.1:0"}, SINEW_INVALID_PARAMS, "browsers"},
        {{.address = "tcp:127.0.0.1:0", .token_file = "/nonexistent"}, SINEW_IO, "token file"},
        {{.daemon_path = "/nonexistent/sinewd"}, SINEW_IO, "set SINEWD"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(sinew_client_open(&cases[i].options, &error), cases[i].code, cases[i].words);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_answers_lose_the_connection),
        cmocka_unit_test(silence_times_out_only_while_a_reply_is_owed),
        cmocka_unit_test(replies_that_came_before_the_end_are_delivered),
        cmocka_unit_test(opening_names_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
