#include "server/platform/lock.h"

#include <stdlib.h>
#include <uv.h>

struct lock {
    uv_mutex_t mutex;
};

lock *lock_create(void) {
    lock *self = malloc(sizeof *self);
    if (self && uv_mutex_init(&self->mutex) == 0) return self;
    free(self);
    return NULL;
}

void lock_destroy(lock *self) {
    uv_mutex_destroy(&self->mutex);
    free(self);
}

void lock_take(lock *self) { uv_mutex_lock(&self->mutex); }
void lock_release(lock *self) { uv_mutex_unlock(&self->mutex); }
