#include "protocol/address.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void good_addresses_read_back(void **state) {
    (void)state;
    static const char *const texts[] = {SINEW_LOCAL_SCHEME "/run/a b:c.sock", "tcp:127.0.0.1:7411",
                                        "ws:[::1]:0", "tcp:farm-07.example:65535"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        sinew_address address;
        char text[SINEW_ADDRESS_TEXT_SIZE];
        assert_true(sinew_address_parse(&address, texts[i], NULL));
        sinew_address_format(&address, text);
        assert_string_equal(text, texts[i]);
    }
}

static void bad_addresses_say_what_is_wrong(void **state) {
    (void)state;
    char long_path[120] = SINEW_LOCAL_SCHEME;
    memset(long_path + 5, 'x', SINEW_ADDRESS_PATH_SIZE);
    const char *const cases[][2] = {
        {"/tmp/socket", SINEW_LOCAL_FORM},
        {SINEW_LOCAL_SCHEME, "needs a path"},
        {"tcp:7411", "and a port"},
        {"tcp:host:65536", "and a port"},
        {"tcp::7411", "needs a host"},
        {"ws://localhost:80", "needs a host"},
        {long_path, "bytes, and this one has"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        sinew_address address;
        sinew_error error;
        assert_false(sinew_address_parse(&address, cases[i][0], &error));
        assert_non_null(strstr(error.message, cases[i][1]));
    }
}

static void the_default_is_the_users_own(void **state) {
    (void)state;
    sinew_address address;
#ifdef _WIN32
    assert_true(sinew_address_default(&address, NULL));
    assert_memory_equal(address.path, "sinew-S-1-", strlen("sinew-S-1-"));
#else
    setenv("XDG_RUNTIME_DIR", "/run/user/7", 1);
    assert_true(sinew_address_default(&address, NULL));
    assert_string_equal(address.path, "/run/user/7/sinew.sock");
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(good_addresses_read_back),
        cmocka_unit_test(bad_addresses_say_what_is_wrong),
        cmocka_unit_test(the_default_is_the_users_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
