#include "game.h"

#include <string.h>

sinew_error error;

int main(int count, char **arguments) {
    if (count < 2 || count > 3) {
        fputs("Usage: sinew-bench-game SINEWD [memory|spawn|step|touch|detail]\n", stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("| | Measured | Ratio | Target |\n|---|---|--:|--:|");
#define WANTS(name) (count == 2 || strcmp(arguments[2], name) == 0)
    if (WANTS("memory")) measure_memory(arguments[1]);
    if (WANTS("spawn")) measure_spawn(arguments[1]);
    if (WANTS("step")) measure_world_step(arguments[1]);
    if (WANTS("touch")) measure_touching();
    if (WANTS("detail")) measure_detail();
    return 0;
}
