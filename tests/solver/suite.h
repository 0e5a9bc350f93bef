// Tests list themselves. `test_solver FILE [PATTERN]` runs those of test_FILE.c.
#ifndef SINEW_TESTS_SUITE_H
#define SINEW_TESTS_SUITE_H

#include "scene.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

void enlist_test(const char *file, const char *name, CMUnitTestFunction function);

#define TEST(name)                                                 \
    static void name(void **unused);                               \
    __attribute__((constructor)) static void enlist_##name(void) { \
        enlist_test(__FILE__, #name, name);                        \
    }                                                              \
    static void name(__attribute__((unused)) void **unused)

// Names the case at hand, for the message of a failure.
void in_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

// A miss is printed and the test goes on, so that a sweep shows all its misses before it fails.
void expect_at(const char *file, int line, const char *text, double value, double low, double high);

#define expect_between(value, low, high) expect_at(__FILE__, __LINE__, #value, value, low, high)
#define expect_under(value, most) expect_between(value, -INFINITY, most)
#define expect_over(value, least) expect_between(value, least, INFINITY)
#define expect_near(value, wanted, error) \
    expect_between(value, (wanted) - (error), (wanted) + (error))
#define expect_equal(value, wanted) expect_between(value, wanted, wanted)
#define expect(condition) expect_equal(!!(condition), 1)
#define expect_at_point(at, wanted, error) expect_under(distance(at, wanted), error)

void expect_text_at(const char *file, int line, const char *text, const char *part);
#define expect_text(text, part) expect_text_at(__FILE__, __LINE__, text, part)

// The message with which the scene's rig is refused; it must carry `code`.
const char *refusal(const scene *it, sinew_code code);
#define expect_refusal(it, part) expect_text(refusal(it, SINEW_INVALID_PARAMS), part)

#endif
