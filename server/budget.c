#include "server/budget.h"
#include <assert.h>

static size_t limit_to_keep(const budget *account) { return account->limit - account->limit / 8; }

static size_t left_under(size_t limit, size_t used) { return used < limit ? limit - used : 0; }

size_t budget_left(const budget *account) { return left_under(account->limit, account->used); }

size_t budget_left_to_keep(const budget *account) {
    return left_under(limit_to_keep(account), account->used);
}

static void note_peak(budget *account, size_t used) {
    size_t peak = account->peak;
    while (peak < used && !atomic_compare_exchange_weak(&account->peak, &peak, used)) {
    }
}

static bool take_under(budget *account, size_t limit, size_t bytes, sinew_error *error) {
    size_t used = account->used;
    do {
        if (bytes > left_under(limit, used))
            return sinew_fail(error, SINEW_LIMIT_EXCEEDED,
                              "this needs %zu bytes, and the memory budget of %zu has %zu left",
                              bytes, account->limit, left_under(limit, used));
    } while (!atomic_compare_exchange_weak(&account->used, &used, used + bytes));
    note_peak(account, used + bytes);
    return true;
}

bool budget_take(budget *account, size_t bytes, sinew_error *error) {
    if (bytes > BUDGET_SMALL_BYTES) return take_under(account, account->limit, bytes, error);
    budget_force(account, bytes);
    return true;
}

bool budget_take_to_keep(budget *account, size_t bytes, sinew_error *error) {
    return take_under(account, limit_to_keep(account), bytes, error);
}

void budget_force(budget *account, size_t bytes) {
    note_peak(account, atomic_fetch_add(&account->used, bytes) + bytes);
}

void budget_release(budget *account, size_t bytes) {
    assert(account->used >= bytes);
    account->used -= bytes;
}

bool out_of_memory(sinew_error *error) {
    return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "out of memory");
}
