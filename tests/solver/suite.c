#include "suite.h"

enum { MAX_TESTS = 512 };

static struct {
    const char *file;
    struct CMUnitTest test;
} enlisted[MAX_TESTS];
static size_t enlisted_count;

static char case_name[200];
static unsigned misses;

static void run_enlisted(void **state) {
    case_name[0] = 0;
    misses = 0;
    (*(CMUnitTestFunction *)*state)(NULL);
    free_scenes();
    assert_int_equal(misses, 0);
}

void enlist_test(const char *file, const char *name, CMUnitTestFunction function) {
    static CMUnitTestFunction functions[MAX_TESTS];
    require(enlisted_count < MAX_TESTS, NULL);
    functions[enlisted_count] = function;
    enlisted[enlisted_count].file = file;
    enlisted[enlisted_count].test = (struct CMUnitTest){
        .name = name, .test_func = run_enlisted, .initial_state = &functions[enlisted_count]};
    enlisted_count++;
}

void in_case(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(case_name, sizeof case_name, format, arguments);
    va_end(arguments);
}

static bool note_miss(const char *file, int line) {
    enum { MOST_PRINTED = 200 };
    if (++misses > MOST_PRINTED) return false;
    print_error("%s:%d: %s%s", file, line, case_name, case_name[0] ? ": " : "");
    return true;
}

void expect_at(const char *file, int line, const char *text, double value, double low,
               double high) {
    if (!(value >= low && value <= high) && note_miss(file, line))
        print_error("%s is %.6g, not %.6g to %.6g\n", text, value, low, high);
}

void expect_text_at(const char *file, int line, const char *text, const char *part) {
    if (!strstr(text, part) && note_miss(file, line))
        print_error("\"%s\" lacks \"%s\"\n", text, part);
}

const char *refusal(const scene *it, sinew_code code) {
    sinew_error *error = keep(sizeof *error);
    sinew_rig *rig = sinew_rig_create(&it->def, error);
    expect(!rig);
    expect_equal(error->code, code);
    sinew_rig_destroy(rig);
    return error->message;
}

int main(int count, char **arguments) {
    static struct CMUnitTest chosen[MAX_TESTS];
    char file[100] = "";
    size_t chosen_count = 0;
    if (count > 1) (void)snprintf(file, sizeof file, "test_%s.c", arguments[1]);
    if (count > 2) cmocka_set_test_filter(arguments[2]);
    for (size_t i = 0; i < enlisted_count; i++)
        if (strstr(enlisted[i].file, file)) chosen[chosen_count++] = enlisted[i].test;
    if (chosen_count == 0) print_error("%s has no tests\n", file);
    return chosen_count == 0 || _cmocka_run_group_tests("solver", chosen, chosen_count, NULL, NULL);
}
