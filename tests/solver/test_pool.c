// Memory: budgets, failed allocations, and steps that allocate nothing. The linker sends the
// program's allocations through this file.
#include "measure.h"
#include "suite.h"
#include "take.h"

#include <stdatomic.h>

static atomic_long allocations;
static atomic_size_t largest;
static long failing = -1; // the number of the allocation that fails

static bool grants(size_t bytes) {
    if (bytes > largest) largest = bytes;
    return allocations++ != failing;
}

void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t bytes);
void *__real_aligned_alloc(size_t alignment, size_t bytes);

void *__wrap_malloc(size_t bytes) { return grants(bytes) ? __real_malloc(bytes) : NULL; }
void *__wrap_calloc(size_t count, size_t size) {
    return grants(count * size) ? __real_calloc(count, size) : NULL;
}
void *__wrap_realloc(void *old, size_t bytes) {
    return grants(bytes) ? __real_realloc(old, bytes) : NULL;
}
#ifndef _WIN32
void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
    return grants(bytes) ? __real_aligned_alloc(alignment, bytes) : NULL;
}
#endif

static scene *everything(void) {
    scene *it = new_scene();
    add_ring(it, 4, 3, 0.1, 0.5);
    link_all(it)->subdivision = 2;
    it->links->exclude = NAMES("c0.0", "c1.0");
    it->chains->subdivision.value = 2;
    add_chain(it, 3, DOWN, ACROSS, 2)->motion = SINEW_MOTION_VRM;
    it->physics->self_collision = true;
    it->physics->warn.bridge_dummies = 1;
    skin_to(add_ball(it, V(0, -0.2, 0), 0.12, 2), ROOT);
    sinew_collider_def *sheet = add_sheet(it, V(0, -0.25, 0), V(0, 0, 1), V(1, 0, 0), 2);
    sheet->name = "floor";
    it->stream = (sinew_mesh_frames){"floor", 1, sheet->mesh.vertices_count * sizeof(float),
                                     sheet->mesh.vertices};
    it->animate = sway;
    return it;
}

TEST(a_step_allocates_nothing) {
    scene *it = everything();
    start(it);
    allocations = 0;
    run(it, 0.5);
    expect_equal(allocations, 0);
    inspect(it);
    expect_over(allocations, 1);
}

typedef bool operation(scene *it, sinew_error *error);

static bool create_all(scene *it, sinew_error *error) {
    sinew_rig *rig = sinew_rig_create(&it->def, error);
    sinew_state *state = rig ? sinew_state_create(rig, error) : NULL;
    sinew_team *team = state ? sinew_team_create(2, SINEW_SIMD_AUTO, error) : NULL;
    bool reserved = team && sinew_team_reserve(team, rig, error);
    sinew_inspection *at_rest = reserved ? sinew_inspect(state, error) : NULL;
    bool created = at_rest != NULL;
    sinew_inspection_destroy(at_rest);
    sinew_team_destroy(team);
    sinew_state_destroy(state);
    sinew_rig_destroy(rig);
    return created;
}

static bool recut(scene *it, sinew_error *error) {
    it->chains[1].subdivision.value = 3;
    it->chains[1].collision_only = false;
    sinew_rig *revision = sinew_rig_revise(it->rig, it->physics, it->def.limits, error);
    bool moved = revision && sinew_team_reserve(it->team, revision, error) &&
                 sinew_state_rebind(it->state, revision, error);
    sinew_rig_destroy(moved ? it->rig : revision);
    if (moved) it->rig = revision;
    return moved;
}

static bool restore_own(scene *it, sinew_error *error) {
    static char snapshot[1 << 16];
    size_t size = sinew_state_save_size(it->state);
    require(size <= sizeof snapshot, NULL);
    sinew_state_save(it->state, snapshot);
    return sinew_state_restore(it->state, snapshot, size, error);
}

TEST(each_allocation_may_fail_and_changes_nothing) {
    operation *const operations[] = {create_all, recut, restore_own};
    for (size_t i = 0; i < COUNT(operations); i++) {
        scene *it = everything(), *twin = everything();
        run_apart(it, twin, 0.1);
        for (long number = 0;; number++) {
            in_case("operation %zu, allocation %ld", i, number);
            sinew_error error = {0};
            allocations = 0;
            failing = number;
            bool done = operations[i](it, &error);
            failing = -1;
            expect_equal(done, allocations <= number);
            if (done) break;
            expect_equal(error.code, SINEW_LIMIT_EXCEEDED);
            expect_equal(run_apart(it, twin, it->dt), 0);
        }
    }
}

TEST(counts_beyond_the_limits_are_refused) {
    scene *it = everything();
    it->def.limits.bones = it->def.bone_count - 1;
    expect_text(refusal(it, SINEW_LIMIT_EXCEEDED), "bones");
    it->def.limits.bones++;
    it->def.limits.triangles = 55;
    expect_text(refusal(it, SINEW_LIMIT_EXCEEDED), "colliders[1].triangles");
    it->def.limits.triangles++;
    expect_equal(start(it)->output_count, 14);
}

TEST(dummies_beyond_the_budget_are_refused_before_they_are_allocated) {
    scene *it = new_scene();
    add_ring(it, 40, 6, 1, 0);
    link_all(it)->subdivision = 10;
    for (uint32_t i = 0; i < 40; i++) {
        it->chains[i].subdivision.value = 10;
        it->chains[i].radius.value = 0.001f;
        it->chains[i].densify = true;
    }
    it->def.limits.bytes = 300000;
    largest = 0;
    expect_text(refusal(it, SINEW_LIMIT_EXCEEDED), "memory budget");
    expect_under(largest, 300000);
    it->def.limits.bytes = SIZE_MAX;
    expect_over(start(it)->bytes, 300000);
}

TEST(a_team_refuses_what_the_machine_lacks) {
    sinew_error error;
    expect(!sinew_team_create(1, has_simd(SINEW_SIMD_NEON) ? SINEW_SIMD_AVX2 : SINEW_SIMD_NEON,
                              &error));
    expect_text(error.message, "this machine lacks");
    expect(!sinew_team_create(0, SINEW_SIMD_AUTO, &error));
    expect_text(error.message, "threads");
}
