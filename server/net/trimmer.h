// malloc keeps freed memory, which spares the next frame its page faults. While a reactor is busy,
// this looks every second, and gives back what the budget has not needed lately.
#ifndef SINEWD_TRIMMER_H
#define SINEWD_TRIMMER_H

#include "server/budget.h"

#include <uv.h>

typedef struct {
    const budget *account;
    uv_timer_t timer;
    uv_work_t work;
    bool was_busy, is_trimming;
    size_t recent_peak;
} trimmer;

void trimmer_init(trimmer *self, uv_loop_t *loop, const budget *account);
void trimmer_note_work(trimmer *self);
void trimmer_close(trimmer *self);

#endif
