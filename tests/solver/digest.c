// Prints one hash of a long run of random rigs, outputs and snapshots alike, if the best kernel on
// one thread and each other on several give the same. With a file of revisions and their hashes,
// fails unless its last line is this revision's, and this hash.
#include "internals.h"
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

static bool is_last_revision(uint64_t hash, const char *path) {
    char line[64] = "", wanted[64];
    unsigned count = 0;
    FILE *file = fopen(path, "r");
    while (file && fgets(line, sizeof line, file)) count++;
    if (file) (void)fclose(file);
    (void)snprintf(wanted, sizeof wanted, "%d %016" PRIx64 "\n", SINEW_SOLVER_REVISION, hash);
    if (count == SINEW_SOLVER_REVISION && strcmp(line, wanted) == 0) return true;
    (void)fprintf(
        stderr,
        "The solver gives other bytes than %s holds for its revision. If that is meant, "
        "raise SINEW_SOLVER_REVISION, and add a line with it and this program's output.\n",
        path);
    return false;
}

int main(int count, char **arguments) {
    take takes[TAKES];
    for (uint32_t i = 0; i < TAKES; i++) takes[i] = random_take(FIRST_SEED + i, FRAMES);
    uint64_t hash = digest_of(takes, SINEW_SIMD_AUTO, 1);
    bool agree = true;
    sinew_simd best = sinew_best_kernel()->simd;
    for (sinew_simd simd = SINEW_SIMD_SCALAR; sinew_simd_name(simd); simd++) {
        // LLVM's OpenMP leaks when a team grows past its first size, which a sanitizer reports.
        uint32_t threads = simd == SINEW_SIMD_SCALAR ? 3 : 2;
        if (simd == best || !has_simd(simd) || digest_of(takes, simd, threads) == hash) continue;
        (void)fprintf(stderr, "%s on %u threads differs from the best kernel on one\n",
                      sinew_simd_name(simd), threads);
        agree = false;
    }
    free_scenes();
    (void)printf("%016" PRIx64 "\n", hash);
    return agree && (count < 2 || is_last_revision(hash, arguments[1])) ? EXIT_SUCCESS
                                                                        : EXIT_FAILURE;
}
