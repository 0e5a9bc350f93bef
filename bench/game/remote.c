// Through a private daemon of one thread.
#include "game.h"
#include "timing.h"

#include <math.h>

enum { FLOOR_CELLS = 100, FLOOR_POINTS = FLOOR_CELLS + 1, STEPS = 600 };

static sinew_client *start(const char *sinewd) {
    sinew_client_options options = sinew_default_client_options();
    options.daemon_path = sinewd;
    options.daemon_flags = (const char *[]){"--threads", "1", NULL};
    sinew_client *client = sinew_client_open(&options, &error);
    check(client);
    return client;
}

static double statistic(sinew_client *client, const char *path) {
    sinew_reply *stats = sinew_client_call(client, "stats", NULL, &error);
    check(stats);
    double value = sinew_reply_number(stats, path, NAN);
    sinew_reply_destroy(stats);
    return value;
}

// Gently rolling ground of 20,000 triangles.
static sinew_remote_world *create_floor(sinew_client *client) {
    static float vertices[3 * FLOOR_POINTS * FLOOR_POINTS];
    static uint32_t triangles[6 * FLOOR_CELLS * FLOOR_CELLS];
    float *vertex = vertices;
    uint32_t *corner = triangles;
    for (uint32_t z = 0; z < FLOOR_POINTS; z++) {
        for (uint32_t x = 0; x < FLOOR_POINTS; x++) {
            *vertex++ = 0.2f * (float)x - 5;
            *vertex++ = 0.05f * sinf((float)x) * cosf((float)z);
            *vertex++ = 0.2f * (float)z - 5;
            const uint32_t offsets[] = {0, FLOOR_POINTS, 1, 1, FLOOR_POINTS, FLOOR_POINTS + 1};
            for (int i = 0; i < 6 && x < FLOOR_CELLS && z < FLOOR_CELLS; i++)
                *corner++ = z * FLOOR_POINTS + x + offsets[i];
        }
    }
    const sinew_document_mesh ground = {.mesh = {.vertices_count = (uint32_t)(vertex - vertices),
                                                 .vertices = vertices,
                                                 .triangles_count = (uint32_t)(corner - triangles),
                                                 .triangles = triangles}};
    const sinew_document level = {
        .json = "{\"colliders\": [{\"shape\": \"mesh\"}]}", .mesh_count = 1, .meshes = &ground};
    sinew_remote_world *world = sinew_remote_world_create(client, &level, &error);
    check(world);
    return world;
}

static sinew_remote *spawn(sinew_client *client, const character *model,
                           sinew_remote_world *world) {
    sinew_remote_def def = character_def(model);
    def.world = world;
    sinew_remote *rig = sinew_remote_create(client, &def, &error);
    check(rig);
    return rig;
}

// What a new daemon's resident memory grows by, in MiB. Each rig is stepped, so that its pages
// count.
static double growth(const char *sinewd, uint32_t rigs, bool has_floor) {
    sinew_client *client = start(sinewd);
    character *model = character_build(REFERENCE_FULL, true);
    double before = statistic(client, "memory.resident_bytes");
    sinew_remote_world *world = has_floor ? create_floor(client) : NULL;
    for (uint32_t i = 0; i < rigs; i++) {
        sinew_transform root = member_root(i, rigs, 0), results[REFERENCE_SIMULATED];
        const sinew_frames step = {
            .dt = 1.0 / REFERENCE_FPS, .frame_count = 1, .pose = &root, .transforms = results};
        check(sinew_remote_step(spawn(client, model, world), &step, &error));
    }
    double grown = statistic(client, "memory.resident_bytes") - before;
    character_destroy(model);
    sinew_client_close(client);
    return grown / (1 << 20);
}

void measure_memory(const char *sinewd) {
    double both = growth(sinewd, CROWD, true), rigs = growth(sinewd, CROWD, false),
           ground = growth(sinewd, 0, true);
    printf(
        "| The memory of 100 rigs in a world with a floor, against the rigs and the floor apart | "
        "%.1f MiB; %.1f + %.1f MiB | %.2f× | under 1.2× |\n",
        both, rigs, ground, both / (rigs + ground));
}

void measure_spawn(const char *sinewd) {
    sinew_client *client = start(sinewd);
    character *model = character_build(REFERENCE_FULL, true);
    sinew_remote_world *worlds[] = {create_floor(client), NULL};
    histogram *times = bench_allocate(2, sizeof *times);
    for (int i = 0; i < 4 * CROWD; i++) {
        double started = timing_now();
        spawn(client, model, worlds[i % 2]);
        histogram_add(&times[i % 2], timing_now() - started);
    }
    double inside = histogram_percentile(&times[0], 50),
           outside = histogram_percentile(&times[1], 50);
    printf("| A spawn into that world, against one into none | %.2f ms; %.2f ms | %.2f× | 1× |\n",
           inside * 1e3, outside * 1e3, inside / outside);
    free(times);
    character_destroy(model);
    sinew_client_close(client);
}

static void measure_steps(const char *sinewd, bool root_only) {
    sinew_client *client = start(sinewd);
    character *model = character_build(REFERENCE_FULL, root_only);
    sinew_remote_world *world = create_floor(client);
    sinew_transform *poses = character_poses(model, CROWD);
    sinew_transform(*results)[REFERENCE_SIMULATED] = bench_allocate(CROWD, sizeof *results);
    sinew_rig_frames members[CROWD];
    for (uint32_t i = 0; i < CROWD; i++)
        members[i] = (sinew_rig_frames){
            spawn(client, model, world),
            {.frame_count = 1, .pose = poses + i * model->pose_count, .transforms = results[i]}};
    double process = 0, solver = 0;
    for (uint32_t frame = 0; frame < REFERENCE_EASE_FRAMES + STEPS; frame++) {
        if (frame == REFERENCE_EASE_FRAMES) {
            process = -statistic(client, "cpu_seconds.process");
            solver = -statistic(client, "cpu_seconds.solver");
        }
        for (uint32_t i = 0; i < CROWD; i++)
            poses[i * model->pose_count] = member_root(i, CROWD, frame);
        check(sinew_remote_world_step(world, 1.0 / REFERENCE_FPS, members, CROWD, &error));
    }
    process += statistic(client, "cpu_seconds.process");
    solver += statistic(client, "cpu_seconds.solver");
    printf("| %s | %.2f ms; %.2f ms | %.3f× | under 1.08× |\n",
           root_only ? "… with poses that hold only the animated bone"
                     : "The daemon's CPU for a `world.step` of 100, against its solver's",
           process / STEPS * 1e3, solver / STEPS * 1e3, process / solver);
    free(results);
    free(poses);
    character_destroy(model);
    sinew_client_close(client);
}

void measure_world_step(const char *sinewd) {
    measure_steps(sinewd, false);
    measure_steps(sinewd, true);
}
