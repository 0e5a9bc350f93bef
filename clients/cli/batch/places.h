// Between portable paths, as a manifest spells them, and paths on this machine.
#ifndef SINEW_CLI_BATCH_PLACES_H
#define SINEW_CLI_BATCH_PLACES_H

#include "solver/base/arena.h"

typedef struct {
    const char *folder; // the manifest's
    text_list from, to; // the rules of --path-map
} places;

// Each of `rules` is FROM=TO.
bool places_init(places *map, const char *manifest, text_list rules, sinew_arena *memory,
                 sinew_error *error);

char *places_local(const places *map, const char *portable, sinew_arena *memory,
                   sinew_error *error);
char *places_portable(const places *map, const char *local, sinew_arena *memory,
                      sinew_error *error);

// Adds the files that match, in order and portable; or the pattern itself, if it has no wildcard or
// a file has that very name. It fails if nothing matches.
bool places_match(const places *map, const char *pattern, text_list *paths, sinew_arena *memory,
                  sinew_error *error);

#endif
