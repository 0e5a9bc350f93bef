// Prints one hash of a long run of random rigs, outputs and snapshots alike, if every instruction
// set and thread count gives the same. With a file, fails unless the hash is the one in it.
#include "take.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TAKES = 24, FRAMES = 120, FIRST_SEED = 1000 };

static uint64_t digest_of(const take *takes, sinew_simd simd, uint32_t threads) {
    const recording *all = play(takes, TAKES, (manner){simd, threads, .batches = true});
    uint64_t hash = 0;
    for (const recording *own = all; own < all + TAKES; own++)
        hash = digest(digest(hash, own->outputs, own->output_bytes), own->snapshot,
                      own->snapshot_bytes);
    return hash;
}

static bool is_in_file(const char *text, const char *path) {
    char stored[32] = "";
    FILE *file = fopen(path, "r");
    bool same = file && fgets(stored, sizeof stored, file) && strcmp(stored, text) == 0;
    if (file) (void)fclose(file);
    if (!same)
        (void)fprintf(stderr,
                      "The solver gives other bytes than %s holds. If that is meant, raise "
                      "SINEW_SOLVER_REVISION and put this program's output there.\n",
                      path);
    return same;
}

int main(int count, char **arguments) {
    take takes[TAKES];
    for (uint32_t i = 0; i < TAKES; i++) takes[i] = random_take(FIRST_SEED + i, FRAMES);
    uint64_t hash = digest_of(takes, SINEW_SIMD_SCALAR, 1);
    bool agree = true;
    for (sinew_simd simd = SINEW_SIMD_SCALAR + 1; sinew_simd_name(simd); simd++) {
        if (!has_simd(simd) || digest_of(takes, simd, simd) == hash) continue;
        (void)fprintf(stderr, "%s on %d threads differs from scalar on one\n",
                      sinew_simd_name(simd), simd);
        agree = false;
    }
    free_scenes();
    char text[32];
    (void)snprintf(text, sizeof text, "%016" PRIx64 "\n", hash);
    (void)fputs(text, stdout);
    return agree && (count < 2 || is_in_file(text, arguments[1])) ? EXIT_SUCCESS : EXIT_FAILURE;
}
