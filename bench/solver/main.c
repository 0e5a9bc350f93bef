// One contender of the in-process benchmark. For each line "N" on standard input it steps N frames,
// one call a frame with whole poses in and transforms out, and prints the nanoseconds a bone and
// frame, by the clock and of CPU. The line "facts" prints the share of bones in contact, and the
// bytes a character.
#include "plain_vrm.h"
#include "reference.h"
#include "sinew/inspect.h"
#include "workload.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
    sinew_rig *rig;
    sinew_transform *pose;
    sinew_step step;
    uint32_t phase;
} character;

typedef struct {
    sinew_team *team;
    plain_vrm *plain; // in place of the team
    character *characters;
    sinew_step **steps;
    uint32_t count, frame;
    sinew_transform roots[REFERENCE_EASE_FRAMES + REFERENCE_PERIOD_FRAMES];
    size_t bytes;
} contender;

static sinew_error error = {.message = "out of memory"};

static void *must(void *pointer) {
    if (pointer) return pointer;
    (void)fprintf(stderr, "solver-bench: %s\n", error.message);
    exit(1);
}

static size_t heap_bytes(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }

static void add_characters(contender *self, const sinew_rig_def *def) {
    self->characters = must(calloc(self->count, sizeof(character)));
    self->steps = must(calloc(self->count, sizeof(sinew_step *)));
    for (uint32_t i = 0; i < self->count; i++) {
        character *own = &self->characters[i];
        size_t before = heap_bytes();
        own->rig = must(sinew_rig_create(def, &error));
        own->step = (sinew_step){.state = must(sinew_state_create(own->rig, &error)),
                                 .dt = 1.0f / REFERENCE_FPS,
                                 .frame_count = 1};
        self->bytes = heap_bytes() - before;
        if (!sinew_team_reserve(self->team, own->rig, &error)) must(NULL);
        own->step.pose = own->pose = must(calloc(def->bone_count, sizeof(sinew_transform)));
        own->step.transforms = must(calloc(def->bone_count, sizeof(sinew_transform)));
        for (uint32_t bone = 0; bone < def->bone_count; bone++)
            own->pose[bone] = def->bones[bone].rest;
        // A crowd does not move in step.
        own->phase = i * 37;
        self->steps[i] = &own->step;
    }
}

static void step_frame(contender *self) {
    for (character *own = self->characters; own < self->characters + self->count; own++) {
        own->pose[0] = self->roots[REFERENCE_EASE_FRAMES +
                                   (self->frame + own->phase) % REFERENCE_PERIOD_FRAMES];
        own->step.done = 0;
    }
    self->frame++;
    if (self->plain)
        plain_vrm_step(self->plain, self->characters->pose, self->characters->step.transforms);
    else
        sinew_team_step(self->team, self->steps, self->count);
}

static double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double bones_of(const contender *self) {
    return sinew_rig_describe(self->characters->rig)->output_count;
}

static void print_facts(contender *self) {
    double touching = 0;
    for (int frame = 0; frame < REFERENCE_PERIOD_FRAMES; frame++) {
        step_frame(self);
        sinew_inspection *look = must(sinew_inspect(self->characters->step.state, &error));
        for (uint32_t i = 0; i < look->contact_count; i++) {
            uint32_t earlier = 0;
            while (look->contacts[earlier].bone != look->contacts[i].bone) earlier++;
            touching += earlier == i;
        }
        sinew_inspection_destroy(look);
    }
    printf("%.4f %zu\n", touching / REFERENCE_PERIOD_FRAMES / bones_of(self), self->bytes);
}

static int usage(void) {
    (void)fprintf(stderr, "usage: solver-bench WORKLOAD SIMD|plain THREADS CHARACTERS\nworkloads:");
    for (unsigned i = 0; workload_name(i); i++) (void)fprintf(stderr, " %s", workload_name(i));
    (void)fprintf(stderr, "\n");
    return 2;
}

int main(int argc, char **argv) {
    static contender self;
    const sinew_rig_def *def = argc == 5 ? workload_build(argv[1]) : NULL;
    if (!def) return usage();
    bool plain = strcmp(argv[2], "plain") == 0;
    sinew_simd simd = SINEW_SIMD_AUTO;
    while (!plain && sinew_simd_name(simd) && strcmp(sinew_simd_name(simd), argv[2]) != 0) simd++;
    self.count = (uint32_t)strtoul(argv[4], NULL, 10);
    if (!sinew_simd_name(simd) || self.count == 0 || (plain && self.count > 1)) return usage();
    self.team = must(sinew_team_create((uint32_t)strtoul(argv[3], NULL, 10), simd, &error));
    if (plain) self.plain = must(plain_vrm_create(def));
    bool still = strcmp(argv[1], WORKLOAD_STILL) == 0;
    for (uint32_t i = 0; i < sizeof self.roots / sizeof *self.roots; i++)
        self.roots[i] = reference_root(still ? 0 : i);
    add_characters(&self, def);

    for (char line[32]; fgets(line, sizeof line, stdin); (void)fflush(stdout)) {
        unsigned long frames = strtoul(line, NULL, 10);
        if (frames == 0) {
            print_facts(&self);
            continue;
        }
        double start = seconds(CLOCK_MONOTONIC), cpu_start = seconds(CLOCK_PROCESS_CPUTIME_ID);
        for (unsigned long i = 0; i < frames; i++) step_frame(&self);
        double scale = 1e9 / (double)frames / self.count / bones_of(&self);
        printf("%.2f %.2f\n", (seconds(CLOCK_MONOTONIC) - start) * scale,
               (seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_start) * scale);
    }
    return 0;
}
