// A run's results, printed as a table or as one flat JSON object.
#ifndef SINEW_BENCH_FIGURES_H
#define SINEW_BENCH_FIGURES_H

#include "timing.h"

#include <stdbool.h>

enum { MOST_FIGURES = 48 };

// Start from {0}.
typedef struct {
    int count;
    struct figure {
        char key[48], label[64], text[32];
        bool is_number;
    } rows[MOST_FIGURES];
} figures;

// A value that is not finite is left out.
void figures_add(figures *table, const char *key, const char *label, int decimals, double value);
void figures_add_text(figures *table, const char *key, const char *label, const char *text);
void figures_add_spread(figures *table, const char *key, const char *label,
                        const histogram *spread);

void figures_print(const figures *table, bool json);

#endif
