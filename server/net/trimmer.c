#include "server/net/trimmer.h"

#include "server/machine.h"
#include "server/platform/platform.h"

enum { PERIOD_MS = 1000, PROCESS_BYTES = 12 << 20 }; // what the process needs beside the budget

void trimmer_init(trimmer *self, uv_loop_t *loop, const budget *account) {
    *self = (trimmer){.account = account, .timer.data = self, .work.data = self};
    uv_timer_init(loop, &self->timer);
}

void trimmer_close(trimmer *self) { uv_close((uv_handle_t *)&self->timer, NULL); }

static void note_use(trimmer *self) {
    size_t used = self->account->used;
    if (used > self->recent_peak) self->recent_peak = used;
}

static void trim(uv_work_t *work) {
    (void)work;
    platform_trim_heap();
}

static void after_trim(uv_work_t *work, int status) {
    (void)status;
    ((trimmer *)work->data)->is_trimming = false;
}

static void on_tick(uv_timer_t *timer) {
    trimmer *self = timer->data;
    note_use(self);
    size_t needed = PROCESS_BYTES + self->recent_peak + self->recent_peak / 8;
    if (!self->is_trimming && machine_resident_bytes() > needed) {
        self->is_trimming = true;
        uv_queue_work(timer->loop, &self->work, trim, after_trim);
    }
    if (!self->was_busy) uv_timer_stop(timer);
    self->was_busy = false;
    self->recent_peak = 0;
}

void trimmer_note_work(trimmer *self) {
    note_use(self);
    self->was_busy = true;
    if (!uv_is_active((uv_handle_t *)&self->timer))
        uv_timer_start(&self->timer, on_tick, PERIOD_MS, PERIOD_MS);
}
