// What a game's features cost. Each function prints its rows of one table.
#ifndef SINEW_BENCH_GAME_H
#define SINEW_BENCH_GAME_H

#include "bench/load/character.h"

#include <stdio.h>
#include <stdlib.h>

enum { CROWD = 100 };

void measure_memory(const char *sinewd);
void measure_spawn(const char *sinewd);
void measure_world_step(const char *sinewd);
void measure_touching(void);
void measure_detail(void);

extern sinew_error error;

static inline void check(bool succeeded) {
    if (succeeded) return;
    fprintf(stderr, "sinew-bench-game: %s\n", error.message);
    exit(1);
}

// Members stand in a square, near enough for their arms to reach their neighbours' hair and skirts,
// and sway a frame apart.
static inline sinew_transform member_root(uint32_t member, uint32_t count, uint32_t frame) {
    uint32_t width = 1;
    while (width * width < count) width++;
    uint32_t column = member % width, row = member / width;
    sinew_transform root = reference_root(frame + (column + row) % 2);
    root.translation[0] += 0.5f * (float)column;
    root.translation[2] += 0.5f * (float)row;
    return root;
}

#endif
