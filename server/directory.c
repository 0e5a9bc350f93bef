#include "server/directory.h"

#include "server/channel.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct directory {
    pthread_mutex_t lock;
    channel **listed; // by name
    size_t count, capacity;
};

directory *directory_create(void) {
    directory *names = malloc(sizeof *names);
    if (names) *names = (directory){.lock = PTHREAD_MUTEX_INITIALIZER};
    return names;
}

void directory_destroy(directory *names) {
    if (names) free(names->listed);
    free(names);
}

void directory_lock(directory *names) { pthread_mutex_lock(&names->lock); }
void directory_unlock(directory *names) { pthread_mutex_unlock(&names->lock); }

// Where the name is, or would go.
static size_t place_of(const directory *names, const char *name) {
    size_t low = 0;
    for (size_t high = names->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(names->listed[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

channel *directory_find(const directory *names, const char *name) {
    size_t place = place_of(names, name);
    bool is_there = place < names->count && strcmp(names->listed[place]->name, name) == 0;
    return is_there ? names->listed[place] : NULL;
}

bool directory_add(directory *names, channel *named, sinew_error *error) {
    if (directory_find(names, named->name))
        return sinew_fail(error, SINEW_CONFLICT, "name: a rig is called \"%s\" already",
                          named->name);
    if (names->count == names->capacity) {
        channel **listed = realloc(names->listed, (2 * names->count + 4) * sizeof(channel *));
        if (!listed) return out_of_memory(error);
        names->listed = listed;
        names->capacity = 2 * names->count + 4;
    }
    size_t place = place_of(names, named->name);
    memmove(names->listed + place + 1, names->listed + place,
            (names->count++ - place) * sizeof(channel *));
    names->listed[place] = named;
    return true;
}

void directory_remove(directory *names, const channel *named) {
    size_t place = place_of(names, named->name);
    memmove(names->listed + place, names->listed + place + 1,
            (--names->count - place) * sizeof(channel *));
}

void directory_pack(directory *names, sinew_writer *writer) {
    pthread_mutex_lock(&names->lock);
    uint32_t announced = 0;
    for (size_t i = 0; i < names->count; i++) announced += names->listed[i]->outputs_notice != NULL;
    sinew_pack_list(writer, announced);
    for (size_t i = 0; i < names->count; i++) {
        const channel *each = names->listed[i];
        if (!each->outputs_notice) continue;
        sinew_pack_map(writer, 5);
        sinew_put_text(writer, "name", each->name);
        sinew_put_integer(writer, "bone_count", each->bone_count);
        sinew_put_integer(writer, "output_count", each->output_count);
        sinew_put_integer(writer, "frame", (int64_t)each->frame);
        sinew_put_integer(writer, "subscribers", (int64_t)each->subscriber_count);
    }
    pthread_mutex_unlock(&names->lock);
}
