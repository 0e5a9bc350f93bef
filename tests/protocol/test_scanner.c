#include "protocol/message.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static uint64_t seed = 1;

static uint32_t below(uint32_t bound) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 33) % bound;
}

// Packs a value of any type and width with msgpack-c. Returns how many values that made.
static size_t pack_random(sinew_writer *writer, unsigned depth) {
    static const char filler[70000];
    static const uint32_t sizes[] = {0, 1, 2, 4, 8, 16, 31, 32, 255, 256, 65535, 65536};
    uint32_t size = sizes[below(sizeof sizes / sizeof *sizes)];
    int64_t integer = (int64_t)1 << below(63);
    uint32_t kind = below(depth > 0 ? 10 : 8);
    switch (kind) {
    case 0: sinew_pack_nil(writer); return 1;
    case 1: sinew_pack_bool(writer, below(2)); return 1;
    case 2: sinew_pack_integer(writer, below(2) ? integer : -integer); return 1;
    case 3: sinew_pack_float(writer, 1.5f); return 1;
    case 4: sinew_pack_double(writer, 0.1); return 1;
    case 5: sinew_pack_string(writer, (sinew_bytes){filler, size}); return 1;
    case 6: sinew_pack_bin(writer, filler, size); return 1;
    case 7:
        sinew_pack_value(writer,
                         &(sinew_value){.type = MSGPACK_OBJECT_EXT, .via.ext = {1, size, filler}});
        return 1;
    default: break;
    }
    uint32_t count = below(20);
    (kind == 8 ? sinew_pack_list : sinew_pack_map)(writer, count);
    size_t items = 1;
    for (uint32_t i = 0; i < count * (kind - 7); i++) items += pack_random(writer, depth - 1);
    return items;
}

static void finds_the_end_however_the_stream_is_cut(void **state) {
    (void)state;
    for (int trial = 0; trial < 300; trial++) {
        sinew_writer writer = {0};
        sinew_pack_response(&writer, below(100000));
        size_t items = 4 + pack_random(&writer, 2);
        size_t size = writer.size;
        sinew_pack_raw(&writer, "\xc1\xc1\xc1", 3);
        sinew_scanner scanner;
        sinew_scanner_start(&scanner, size, 3);
        sinew_scan_status status = SINEW_SCAN_MORE;
        while (status == SINEW_SCAN_MORE) {
            size_t piece = 1 + below(below(2) ? 3 : 9000);
            size_t left = writer.size - scanner.size;
            status =
                sinew_scan(&scanner, writer.data + scanner.size, piece < left ? piece : left, NULL);
            assert_true(sinew_scanner_least_size(&scanner) <= size);
        }
        assert_int_equal(status, SINEW_SCAN_WHOLE);
        assert_int_equal(scanner.size, size);
        assert_int_equal(scanner.items, items);
        sinew_message message;
        assert_true(sinew_message_unpack(&message, writer.data, size, items, NULL));
        sinew_message_release(&message);
        sinew_writer_release(&writer);
    }
}

static sinew_code refusal(const char *bytes, size_t size) {
    sinew_scanner scanner;
    sinew_error error = {0};
    sinew_scanner_start(&scanner, 1000, 3);
    sinew_scan(&scanner, bytes, size, &error);
    return error.code;
}

#define REFUSAL(literal) refusal(literal, sizeof(literal) - 1)

static void refuses_from_the_header_alone(void **state) {
    (void)state;
    assert_int_equal(REFUSAL("G"), SINEW_INVALID_PARAMS);
    assert_int_equal(REFUSAL("\x92"), SINEW_INVALID_PARAMS);
    assert_int_equal(REFUSAL("\x94\x90"), SINEW_INVALID_PARAMS);
    assert_int_equal(REFUSAL("\x94\x00\xc1"), SINEW_INVALID_PARAMS);
    assert_int_equal(REFUSAL("\x94\x00\x01\xc6\xff\xff\xff\xff"), SINEW_LIMIT_EXCEEDED);
    assert_int_equal(REFUSAL("\x94\x00\x01\xdf\x80\x00\x00\x00"), SINEW_LIMIT_EXCEEDED);
    assert_int_equal(REFUSAL("\x94\x00\x01\xdc\x02\x00\xdc\x02\x00"), SINEW_LIMIT_EXCEEDED);
    assert_int_equal(REFUSAL("\x94\x00\x01\x91\x91"), SINEW_OK);
    assert_int_equal(REFUSAL("\x94\x00\x01\x91\x91\x90"), SINEW_LIMIT_EXCEEDED);
}

static void reads_an_id_from_the_first_bytes(void **state) {
    (void)state;
    static const uint64_t ids[] = {0, 127, 128, 65535, 65536, UINT32_MAX, UINT64_MAX};
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++) {
        sinew_writer writer = {0};
        sinew_pack_request(&writer, ids[i], "");
        uint64_t id;
        assert_true(sinew_peek_request_id(writer.data, writer.size - 2, &id));
        assert_int_equal(id, ids[i]);
        assert_false(sinew_peek_request_id(writer.data, writer.size - 3, &id));
        sinew_writer_release(&writer);
    }
}

static void a_refusal_travels_as_valid_utf8(void **state) {
    (void)state;
    sinew_error sent;
    sinew_error received;
    sinew_fail(&sent, SINEW_CONFLICT, "\xe9\xab\xaa \xe9\xab \xc0\xaf \xed\xa0\x80");
    sinew_writer writer = {0};
    sinew_pack_refusal(&writer, 7, &sent);
    sinew_message message;
    assert_true(sinew_message_unpack(&message, writer.data, writer.size, 9, NULL));
    assert_false(sinew_message_succeeded(&message, &received));
    assert_int_equal(received.code, SINEW_CONFLICT);
    assert_string_equal(received.message, "\xe9\xab\xaa ?? ?? ???");
    sinew_message_release(&message);
    sinew_writer_release(&writer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_end_however_the_stream_is_cut),
        cmocka_unit_test(refuses_from_the_header_alone),
        cmocka_unit_test(reads_an_id_from_the_first_bytes),
        cmocka_unit_test(a_refusal_travels_as_valid_utf8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
