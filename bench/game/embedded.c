// With the solver in this process, on one thread. Crowds that are compared take turns frame by
// frame.
#include "game.h"
#include "sinew/world.h"

#include <string.h>
#include <time.h>

enum { FRAMES = 60 };

typedef struct {
    uint32_t count;
    sinew_rig *rig;
    sinew_world *world;
    sinew_team *team;
    sinew_step *steps, **list;
    sinew_transform (*poses)[REFERENCE_BONES], (*results)[REFERENCE_SIMULATED];
    double seconds;
} crowd;

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static crowd assemble(uint32_t count, bool shares, float detail) {
    static reference_character model;
    reference_build(&model, REFERENCE_FULL);
    for (int i = 0; i < REFERENCE_COLLIDERS; i++) model.colliders[i].shared = shares;
    const sinew_world_def empty = sinew_default_world();
    crowd made = {.count = count,
                  .rig = sinew_rig_create(&model.def, &error),
                  .world = sinew_world_create(&empty, &error),
                  .team = sinew_team_create(1, SINEW_SIMD_AUTO, &error),
                  .steps = bench_allocate(count, sizeof *made.steps),
                  .list = bench_allocate(count, sizeof(void *)),
                  .poses = bench_allocate(count, sizeof *made.poses),
                  .results = bench_allocate(count, sizeof *made.results)};
    check(made.rig && made.world && made.team && sinew_team_reserve(made.team, made.rig, &error));
    for (uint32_t i = 0; i < count; i++) {
        sinew_state *state = sinew_state_create(made.rig, &error);
        check(state && sinew_state_join(state, made.world, &error));
        reference_pose(&model, 0, made.poses[i]);
        made.steps[i] = (sinew_step){.state = state,
                                     .dt = 1.0f / REFERENCE_FPS,
                                     .frame_count = 1,
                                     .pose = made.poses[i],
                                     .transforms = made.results[i],
                                     .sets_detail = true,
                                     .detail = detail};
        made.list[i] = &made.steps[i];
    }
    return made;
}

static void dismiss(crowd *all) {
    for (uint32_t i = 0; i < all->count; i++) sinew_state_destroy(all->steps[i].state);
    sinew_world_destroy(all->world);
    sinew_team_destroy(all->team);
    sinew_rig_destroy(all->rig);
    free(all->steps);
    free(all->list);
    free(all->poses);
    free(all->results);
}

static void race(crowd *crowds, int count) {
    for (uint32_t frame = 0; frame < REFERENCE_EASE_FRAMES + FRAMES; frame++) {
        for (crowd *all = crowds; all < crowds + count; all++) {
            for (uint32_t i = 0; i < all->count; i++) {
                all->poses[i][0] = member_root(i, all->count, frame);
                all->steps[i].done = 0;
                all->steps[i].sets_detail = frame == 0;
            }
            double started = cpu_seconds();
            check(sinew_world_step(all->team, all->world, all->list, all->count, &error));
            if (frame >= REFERENCE_EASE_FRAMES) all->seconds += (cpu_seconds() - started) / FRAMES;
        }
    }
}

void measure_touching(void) {
    crowd crowds[] = {assemble(10 * CROWD, true, 1), assemble(CROWD, true, 1),
                      assemble(CROWD, false, 1)};
    race(crowds, 3);
    uint32_t touched = 0;
    for (uint32_t i = 0; i < CROWD; i++)
        touched += memcmp(crowds[1].results[i], crowds[2].results[i], sizeof *crowds->results) != 0;
    printf("| 1,000 characters that touch their neighbours, against 100 | %.1f ms; %.2f ms | %.1f× "
           "| at most 12× |\n",
           crowds[0].seconds * 1e3, crowds[1].seconds * 1e3, crowds[0].seconds / crowds[1].seconds);
    printf("| Those 100, of which %u are moved by a neighbour, against 100 that share nothing | "
           "%.2f ms; %.2f ms | %.2f× | |\n",
           touched, crowds[1].seconds * 1e3, crowds[2].seconds * 1e3,
           crowds[1].seconds / crowds[2].seconds);
    for (int i = 0; i < 3; i++) dismiss(&crowds[i]);
}

void measure_detail(void) {
    const float details[] = {1, 0.5f, 0.25f, 0};
    enum { COUNT = sizeof details / sizeof *details };
    crowd crowds[COUNT];
    for (int i = 0; i < COUNT; i++) crowds[i] = assemble(CROWD, false, details[i]);
    race(crowds, COUNT);
    for (int i = 1; i < COUNT; i++)
        printf("| 100 characters at `detail` %g, against 1 | %.2f ms; %.2f ms | %.1f%% | %s |\n",
               details[i], crowds[i].seconds * 1e3, crowds[0].seconds * 1e3,
               100 * crowds[i].seconds / crowds[0].seconds, details[i] == 0 ? "under 3%" : "");
    for (int i = 0; i < COUNT; i++) dismiss(&crowds[i]);
}
