#include "bake/garments.h"

#include "setup/request.h"

static bool create_meter(bake_job *job, sinew_error *error) {
    sinew_mesh_def *skin = NULL;
    cut_meter *meter = NULL;
    if (!TAKE(&job->memory, skin, 1, error) || !TAKE(&job->memory, meter, 1, error) ||
        !TAKE(&job->memory, job->world, job->asset->node_count, error) ||
        !asset_read_skins(job->asset, skin, error))
        return false;
    uint32_t count = job->asset->node_count;
    for (uint32_t i = 0; i < count; i++) job->world[i] = job->asset->nodes[i].world;
    sinew_setup *setup = setup_study(job->asset, skin, job->physics, &job->memory, error);
    if (setup &&
        cut_meter_create(meter, job->world, count, skin, &setup->garments, &job->memory, error))
        job->meter = meter;
    sinew_setup_destroy(setup);
    return job->meter != NULL;
}

bool bake_open_meter(bake_job *job, bool is_needed) {
    sinew_error error;
    if (create_meter(job, &error)) return true;
    if (is_needed)
        return sinew_fail(job->error, error.code, "%s: cannot measure cuts: %s",
                          job->options->input, error.message);
    json_append_text(job->asset->warnings, "cuts are not measured: %s", error.message);
    return true;
}

void bake_pose_meter(const bake_take *take, uint32_t frame, bool simulated) {
    const bake_job *job = take->job;
    take_animation(take, frame);
    for (uint32_t i = 0; simulated && i < job->output_count; i++)
        take->pose[job->outputs[i]] = take_row(take, &take->pass, frame)[i];
    asset_pose_world(job->asset, take->pose, job->world);
    cut_meter_pose(job->meter, job->world);
}

bool bake_measure_cuts(bake_take *take) {
    cut_meter *meter = take->job->meter;
    if (!meter || meter->garment_count == 0) return true;
    if (!TAKE(&take->memory, take->cuts, (size_t)take->frame_count * meter->garment_count,
              take->job->error))
        return false;
    for (uint32_t frame = 0; frame < take->frame_count; frame++) {
        if (command_interrupted()) return sinew_fail(take->job->error, SINEW_IO, "interrupted");
        bake_pose_meter(take, frame, true);
        cut_meter_measure(meter, take->cuts + (size_t)frame * meter->garment_count);
    }
    return true;
}
