#include "bake/trial.h"

#include "bake/garments.h"

#include <stdlib.h>

// Of each garment, this many vertices and edges stand for all.
enum { PROBES = 256 };

// A zigzag is an acceleration that reverses in each of this many frames.
enum { ZIGZAG_FRAMES = 4 };

static const double figure_centimetres = 160, plain_cut = 5; // cm

// Edges that all change their length by this share count as a rise of the figure's whole size.
static const double strain_per_size = 10;

struct bake_trials {
    bake_job base;
    bake_host host;
    bake_result result;
};

typedef struct {
    vec3 departure, speed, change;
    double sizes[ZIGZAG_FRAMES];
    uint32_t run;
    float4 simulated;
} probe;

static uint32_t probe_count(const skin_patch *cloth) {
    return cloth->triangle_count < PROBES ? cloth->triangle_count : PROBES;
}

static const uint32_t *probed_triangle(const skin_patch *cloth, uint32_t index) {
    return cloth->triangles[(uint64_t)index * cloth->triangle_count / probe_count(cloth)];
}

// The amplitude of the zigzag that this frame ends, or 0.
static double track_probe(probe *own, vec3 departure, uint32_t frame) {
    vec3 speed = vec3_sub(departure, own->departure);
    vec3 change = frame > 1 ? vec3_sub(speed, own->speed) : (vec3){0};
    own->run = vec3_dot(change, own->change) < 0 ? own->run + 1 : 1;
    own->departure = departure;
    own->speed = speed;
    own->change = change;
    double least = own->sizes[frame % ZIGZAG_FRAMES] = vec3_length(change);
    for (int i = 0; i < ZIGZAG_FRAMES; i++) least = fmin(least, own->sizes[i]);
    return own->run >= ZIGZAG_FRAMES ? least / 4 : 0;
}

// Also notes where the probes are.
static double measure_strain(const skin_patch *cloth, probe *probes) {
    double change = 0, total = 0;
    for (uint32_t i = 0; i < probe_count(cloth); i++) {
        const uint32_t *corners = probed_triangle(cloth, i);
        const uint32_t a = corners[i % 3], b = corners[(i + 1) % 3];
        const float *rest = cloth->skin->vertices;
        double length = vec3_distance(vec3_load(rest + 3 * (size_t)cloth->vertices[a]),
                                      vec3_load(rest + 3 * (size_t)cloth->vertices[b]));
        change += fabs(vec3_length(vec3_from_float4(cloth->points[a] - cloth->points[b])) - length);
        total += length;
        probes[i].simulated = cloth->points[corners[0]];
    }
    return total > 0 ? change / total : 0;
}

static void judge_frame(const bake_take *take, uint32_t frame, probe *probes, trial_score *sum) {
    cut_meter *meter = take->job->meter;
    garment_cut cuts[SINEW_MOST_GARMENTS];
    bake_pose_meter(take, frame, true);
    cut_meter_measure(meter, cuts);
    for (size_t g = 0; g < meter->garment_count; g++) {
        sum->cut += cuts[g].length;
        sum->distortion += measure_strain(&meter->garments[g].cloth, probes + g * PROBES) *
                           meter->figure_size / strain_per_size;
    }
    bake_pose_meter(take, frame, false);
    for (size_t g = 0; g < meter->garment_count; g++) {
        const skin_patch *cloth = &meter->garments[g].cloth;
        double rise = 0;
        for (uint32_t i = 0; i < probe_count(cloth); i++) {
            probe *own = &probes[g * PROBES + i];
            vec3 departure = vec3_from_float4(
                own->simulated - patch_point(cloth, probed_triangle(cloth, i)[0], meter->matrices));
            sum->trembling = fmax(sum->trembling, track_probe(own, departure, frame));
            rise += departure.y / probe_count(cloth);
        }
        sum->distortion += fmax(rise, 0);
    }
}

static bool judge_take(bake_take *take, void *context) {
    const bake_job *job = take->job;
    trial_score *score = context, sum = {0};
    probe *probes = NULL;
    if (!TAKE(&take->memory, probes, (size_t)job->meter->garment_count * PROBES, job->error))
        return false;
    for (uint32_t frame = 0; frame < take->frame_count; frame++)
        judge_frame(take, frame, probes, &sum);
    double scale = figure_centimetres / job->meter->figure_size / job->clip_count;
    double cut = sum.cut * scale * job->clip_count / take->frame_count;
    score->cut += cut / job->clip_count;
    score->noticed_cut += 2 * plain_cut * (sqrt(1 + cut / plain_cut) - 1) / job->clip_count;
    score->trembling += sum.trembling * scale;
    score->distortion += sum.distortion * scale / take->frame_count;
    return true;
}

static bool goes_on(void *context, double share) {
    (void)context, (void)share;
    return !command_interrupted();
}

bake_trials *bake_trials_open(const bake_options *options, const char *document,
                              sinew_error *error) {
    bake_trials *trials = calloc(1, sizeof *trials);
    if (!trials) {
        sinew_fail(error, SINEW_IO, "out of memory");
        return NULL;
    }
    trials->host.progress = goes_on;
    trials->result.files_read = json_object_new_array();
    trials->result.warnings = json_object_new_array();
    bake_job *job = &trials->base;
    *job = (bake_job){.options = options,
                      .host = &trials->host,
                      .result = &trials->result,
                      .error = error,
                      .judge = judge_take,
                      .physics = json_tokener_parse(document)};
    if (bake_read_input(job) && bake_build_physics(job) && bake_open_meter(job, true) &&
        bake_connect(job))
        return trials;
    bake_trials_close(trials);
    return NULL;
}

void bake_trials_close(bake_trials *trials) {
    if (!trials) return;
    sinew_client_close(trials->base.client);
    json_object_put(trials->base.physics);
    bake_close_input(&trials->base);
    sinew_arena_release(&trials->base.memory);
    bake_result_release(&trials->result);
    free(trials);
}

uint32_t bake_trials_garment_count(const bake_trials *trials) {
    return trials->base.meter->garment_count;
}

bool bake_trials_run(bake_trials *trials, const char *variant, trial_score *score,
                     sinew_error *error) {
    *score = (trial_score){0};
    bake_job job = trials->base;
    job.memory = (sinew_arena){0};
    job.error = error;
    job.judge_context = score;
    job.physics = json_tokener_parse(variant);
    if (!job.physics) return sinew_fail(error, SINEW_IO, "out of memory");
    json_object_object_del(job.physics, "tails");
    json_object *first_colliders = json_member(trials->base.physics, "colliders");
    for (const sinew_document_mesh *mesh = job.meshes; mesh < job.meshes + job.mesh_count; mesh++)
        json_object_array_put_idx(json_member(job.physics, "colliders"), mesh->collider,
                                  json_object_get(json_item(first_colliders, mesh->collider)));
    bool is_done = bake_open_rig(&job) && bake_stream_clips(&job);
    bake_close_rigs(&job);
    json_object_put(job.physics);
    sinew_arena_release(&job.memory);
    return is_done;
}
