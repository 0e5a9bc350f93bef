#include "server/directory.h"

#include "server/budget.h"
#include "server/platform/lock.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    channel *named;
} entry;

struct directory {
    lock *guard;
    entry *listed; // by name
    size_t count, capacity;
};

directory *directory_create(void) {
    directory *names = calloc(1, sizeof *names);
    if (names) names->guard = lock_create();
    if (names && names->guard) return names;
    free(names);
    return NULL;
}

void directory_destroy(directory *names) {
    if (!names) return;
    assert(names->count == 0);
    lock_destroy(names->guard);
    free(names->listed);
    free(names);
}

void directory_lock(directory *names) { lock_take(names->guard); }
void directory_unlock(directory *names) { lock_release(names->guard); }

// Where the name is, or would go.
static size_t place_of(const directory *names, const char *name) {
    size_t low = 0;
    for (size_t high = names->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(names->listed[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

channel *directory_find(const directory *names, const char *name) {
    size_t place = place_of(names, name);
    bool is_there = place < names->count && strcmp(names->listed[place].name, name) == 0;
    return is_there ? names->listed[place].named : NULL;
}

bool directory_add(directory *names, const char *name, channel *named, sinew_error *error) {
    if (directory_find(names, name))
        return sinew_fail(error, SINEW_CONFLICT, "name: a rig is called \"%s\" already", name);
    if (names->count == names->capacity) {
        entry *listed = realloc(names->listed, (2 * names->count + 4) * sizeof(entry));
        if (!listed) return out_of_memory(error);
        names->listed = listed;
        names->capacity = 2 * names->count + 4;
    }
    size_t place = place_of(names, name);
    memmove(names->listed + place + 1, names->listed + place,
            (names->count++ - place) * sizeof(entry));
    names->listed[place] = (entry){name, named};
    return true;
}

void directory_remove(directory *names, const char *name) {
    assert(directory_find(names, name));
    size_t place = place_of(names, name);
    memmove(names->listed + place, names->listed + place + 1,
            (--names->count - place) * sizeof(entry));
}

channel *directory_at(const directory *names, size_t index) {
    return index < names->count ? names->listed[index].named : NULL;
}
