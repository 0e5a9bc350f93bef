#include "clients/c/queue.h"
#include "tail.h"

static uint32_t next_random(uint32_t *seed) { return (*seed = *seed * 1664525 + 1013904223) >> 8; }

static void keeps_order_in_bounded_memory(void **state) {
    (void)state;
    sinew_queue queue = {0};
    uint32_t seed = 1;
    uint32_t pushed = 0, popped = 0;
    for (int round = 0; round < 20000; round++) {
        for (long n = next_random(&seed) % 9; n > 0 && pushed - popped < 100; n--, pushed++)
            assert_true(sinew_queue_push(&queue, &pushed, sizeof pushed));
        for (long n = next_random(&seed) % 8; n > 0 && popped < pushed; n--, popped++) {
            assert_int_equal(*(uint32_t *)sinew_queue_at(&queue, 0), popped);
            sinew_queue_drop(&queue, sizeof popped);
        }
        assert_int_equal(sinew_queue_size(&queue), (pushed - popped) * sizeof pushed);
    }
    assert_in_range(queue.capacity, 1, 400 * sizeof pushed);
    sinew_queue_release(&queue);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(keeps_order_in_bounded_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
