// What holds for any rig in any motion. SINEW_SEEDS=FIRST:COUNT tries other seeds, or more.
#include "internals.h"
#include "seeds.h"
#include "suite.h"
#include "take.h"

extern const kernel sinew_kernel_generic;

enum { FRAMES = 32, TOGETHER = 8, USUAL_SEEDS = 56 };

static void for_seeds(void (*check)(const take *takes, uint64_t first)) {
    FOR_SEEDS (seed, USUAL_SEEDS, TOGETHER) {
        take takes[TOGETHER];
        for (uint32_t i = 0; i < TOGETHER; i++) takes[i] = random_take(seed + i, FRAMES);
        check(takes, seed);
        free_scenes();
    }
}

// FRAMES if none does.
static uint32_t first_differing_frame(const recording *a, const recording *b) {
    size_t size = a->output_bytes / FRAMES;
    uint32_t frame = 0;
    while (frame < FRAMES &&
           !memcmp((char *)a->outputs + frame * size, (char *)b->outputs + frame * size, size))
        frame++;
    return frame;
}

static const struct {
    const char *name;
    bool together;
    manner how;
} manners[] = {
    {"scalar", false, {.simd = SINEW_SIMD_SCALAR, .measures = true, .scratch_byte = 0x3f}},
    {"sse2", false, {.simd = SINEW_SIMD_SSE2, .measures = true}},
    {"avx2", false, {.simd = SINEW_SIMD_AVX2, .measures = true}},
    {"generic vectors of 16", true, {.code = &sinew_kernel_generic, .measures = true}},
    {"scratch of NaN, not measured", false, {.scratch_byte = 0xff}},
    {"no culling", false, {.disabled = WITHOUT_CULLING, .measures = true}},
    {"shared vectors", true, {.measures = true}},
    {"batches on 3 threads", false, {.threads = 3, .batches = true}},
    {"slices on 2 threads",
     true,
     {.threads = 2, .batches = true, .slices = true, .measures = true}},
    {"restored", false, {.restores = true}},
    {"updated", false, {.updates = true}},
    {"restored, updated and inspected",
     false,
     {.restores = true, .updates = true, .inspects = true, .batches = true}},
    {"inspected", false, {.inspects = true}},
};

static void expect_same(const recording *got, const recording *plain, bool measured) {
    expect_equal(first_differing_frame(got, plain), FRAMES);
    if (first_differing_frame(got, plain) < FRAMES) return;
    expect(got->snapshot_bytes == plain->snapshot_bytes &&
           !memcmp(got->snapshot, plain->snapshot, got->snapshot_bytes));
    if (measured)
        expect(!memcmp(got->penetration, plain->penetration, FRAMES * sizeof *got->penetration));
}

static void check_manners(const take *takes, uint64_t first) {
    const recording *plain[TOGETHER];
    for (uint32_t i = 0; i < TOGETHER; i++)
        plain[i] = play(&takes[i], 1, (manner){.measures = true});
    for (size_t m = 0; m < COUNT(manners); m++) {
        manner how = manners[m].how;
        if (!has_simd(how.simd)) continue;
        const recording *all = manners[m].together ? play(takes, TOGETHER, how) : NULL;
        for (uint32_t i = 0; i < TOGETHER; i++) {
            in_case("seed %lu, %s", (unsigned long)first + i, manners[m].name);
            expect_same(all ? &all[i] : play(&takes[i], 1, how), plain[i], how.measures);
        }
    }
}

TEST(equal_input_gives_equal_bytes) { for_seeds(check_manners); }

// Every other rig holds its first pose for six seconds, so it settles and may fall asleep.
TEST(equal_bytes_hold_through_settling_and_sleep) {
    FOR_SEEDS (seed, TOGETHER, TOGETHER) {
        take takes[TOGETHER];
        for (uint32_t i = 0; i < TOGETHER; i++) {
            take *own = &takes[i];
            *own = random_take(seed + i, FRAMES);
            own->stage->physics->wind.turbulence = 0;
            own->stage->physics->solver.substeps = 2;
            own->stage->physics->solver.time_scale = 1;
            for (size_t frame = 0; frame < FRAMES; frame++) {
                own->dts[frame] = 0.2f;
                if (i % 2 || frame == 0) continue;
                memcpy(own->poses + frame * own->pose_count, own->poses,
                       own->pose_count * sizeof *own->poses);
                memcpy(own->origins + 3 * frame, own->origins, 3 * sizeof *own->origins);
            }
        }
        check_manners(takes, seed);
        free_scenes();
    }
}

TEST(equal_bytes_hold_in_rare_cases) {
    const uint64_t firsts[] = {
        5112, 5376, // a strand that leads its vector goes out of a float's range
        5192,       // so do tied ones
        20016,      // a fast mesh is skinned in part to simulated bones
    };
    for (size_t at = 0; at < COUNT(firsts); at++) {
        take takes[TOGETHER];
        for (uint32_t i = 0; i < TOGETHER; i++) takes[i] = random_take(firsts[at] + i, FRAMES);
        check_manners(takes, firsts[at]);
        free_scenes();
    }
}

static void check_avx512(const take *takes, uint64_t first) {
    const recording *plain = play(takes, TOGETHER, (manner){SINEW_SIMD_AVX2, .measures = true});
    const recording *wide = play(takes, TOGETHER, (manner){SINEW_SIMD_AVX512, .measures = true});
    for (uint32_t i = 0; i < TOGETHER; i++) {
        in_case("seed %lu", (unsigned long)first + i);
        expect_same(&wide[i], &plain[i], true);
    }
}

TEST(avx512_gives_the_same_bytes) {
    if (!has_simd(SINEW_SIMD_AVX512)) skip();
    for_seeds(check_avx512);
}

static void show_frame(const take *played, uint32_t frame) {
    scene *stage = played->stage;
    for (uint32_t bone = 0; bone < stage->def.bone_count; bone++)
        stage->pose[bone] = stage->bones[bone].rest;
    for (uint32_t i = 0; i < played->pose_count; i++)
        stage->pose[stage->def.animated_count ? stage->def.animated[i] : i] =
            played->poses[frame * played->pose_count + i];
    memcpy(stage->shown, stage->pose, sizeof stage->shown);
}

static bool is_always(sinew_curve curve, float value) {
    return !curve.count && curve.value == value;
}

static const sinew_chain_def *chain_of(const scene *stage, uint32_t bone) {
    uint32_t chain = 0;
    while (bone - stage->first_bone[chain] >= stage->bone_count[chain]) chain++;
    return &stage->chains[chain];
}

static void check_transform(const scene *stage, uint32_t bone) {
    const sinew_transform *shown = &stage->shown[bone], *posed = &stage->pose[bone];
    const sinew_chain_def *chain = chain_of(stage, bone);
    expect_near(turns_inner(shown->rotation, shown->rotation), 1, 1e-5);
    expect(isfinite(length(get(shown->translation))));
    expect_equal(distance(get(shown->scale), get(posed->scale)), 0);
    if (is_always(chain->stretch, 0) && !chain->head.simulate)
        expect_equal(distance(get(shown->translation), get(posed->translation)), 0);
}

// The simulated joints must be where the output puts them, which also holds them to their lengths.
static double furthest_from_output(const scene *stage, sinew_state *state) {
    sinew_inspection *seen = sinew_inspect(state, NULL);
    double furthest = 0;
    for (const sinew_volume_view *own = seen->volumes; own < seen->volumes + seen->volume_count;
         own++) {
        const sinew_chain_def *chain = &stage->chains[own->chain];
        // Full dummies let a bone's chord fall short of it, and `vrm` motion may lag a step.
        if (!is_always(chain->influence, 1) || !chain->collision_only ||
            chain->motion == SINEW_MOTION_VRM)
            continue;
        space placed = stage->placed[own->bone];
        double size = fmax(length(placed.x), length(stage->placed[ROOT].x));
        furthest = fmax(furthest, distance(get(own->a), placed.origin) / size);
        if (stage->bones[own->bone].has_tail &&
            own->bone + 1 == stage->first_bone[own->chain] + stage->bone_count[own->chain])
            furthest =
                fmax(furthest,
                     distance(get(own->b), point_from(placed, get(stage->bones[own->bone].tail))) /
                         size);
    }
    sinew_inspection_destroy(seen);
    return furthest;
}

static double furthest_in_take;

static void check_frame(const take *played, uint32_t frame, const sinew_step *done) {
    const sinew_transform *outputs = done->transforms;
    scene *stage = played->stage;
    const sinew_rig_info *info = start(stage);
    show_frame(played, frame);
    for (uint32_t i = 0; i < info->output_count; i++) {
        stage->shown[info->outputs[i]] = outputs[i];
        check_transform(stage, info->outputs[i]);
    }
    // A frame that does not advance shows the last turns on its own pose.
    if (played->is_wild || done->state->frame.presence < 1 || done->dt == 0 || done->teleports)
        return;
    place_bones(stage);
    furthest_in_take = fmax(furthest_in_take, furthest_from_output(stage, done->state));
}

static void check_outputs(const take *takes, uint64_t first) {
    for (uint32_t i = 0; i < TOGETHER; i++) {
        in_case("seed %lu", (unsigned long)first + i);
        furthest_in_take = 0;
        const recording *got = play(&takes[i], 1, (manner){.watch = check_frame});
        expect_under(furthest_in_take, 0.005 * BONE);
        if (!takes[i].is_wild) expect_equal(got->recoveries, 0);
    }
}

TEST(output_is_finite_with_unit_rotations_and_exact_lengths) { for_seeds(check_outputs); }
