// A mutex, for code that also runs where there is no libuv.
#ifndef SINEWD_LOCK_H
#define SINEWD_LOCK_H

typedef struct lock lock;

lock *lock_create(void); // NULL if memory is short
void lock_destroy(lock *self);
void lock_take(lock *self);
void lock_release(lock *self);

#endif
