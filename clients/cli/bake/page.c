#include "bake/page.h"
#include "preview/preview.h"
#include "protocol/value.h"

#include <stdlib.h>

static bool unpack_reply(const sinew_reply *reply, msgpack_unpacked *unpacked, sinew_error *error) {
    size_t size = 0;
    const void *bytes = sinew_reply_msgpack(reply, &size);
    return msgpack_unpack_next(unpacked, bytes, size, NULL) == MSGPACK_UNPACK_SUCCESS ||
           sinew_fail(error, SINEW_IO, "out of memory");
}

static bool create_page(bake_job *job, const sinew_reply *inspection, const sinew_reply *settings) {
    msgpack_unpacked view, filled;
    msgpack_unpacked_init(&view);
    msgpack_unpacked_init(&filled);
    if (unpack_reply(inspection, &view, job->error) &&
        unpack_reply(settings, &filled, job->error)) {
        preview_rig rig = {
            .title = path_file_name(job->options->input),
            .bone_count = job->asset->node_count,
            .bones = job->asset->bones,
            .output_count = job->output_count,
            .outputs = job->outputs,
            .inspection = &view.data,
            .physics = sinew_get(&filled.data, "physics"),
        };
        job->page = preview_create(&rig, job->error);
    }
    msgpack_unpacked_destroy(&view);
    msgpack_unpacked_destroy(&filled);
    return job->page != NULL;
}

bool bake_page_open(bake_job *job) {
    if (!job->options->preview || job->host->check_only) return true;
    sinew_reply *inspection = sinew_remote_inspect(job->rigs[0], job->error);
    sinew_reply *settings = inspection ? sinew_remote_get(job->rigs[0], job->error) : NULL;
    bool ok = settings && create_page(job, inspection, settings);
    if (ok) preview_add_character(job->page, job->asset);
    for (uint32_t i = 0; ok && job->meter && i < job->meter->garment_count; i++)
        preview_add_garment(job->page, job->meter->garments[i].name);
    sinew_reply_destroy(inspection);
    sinew_reply_destroy(settings);
    return ok;
}

static preview_cut *longest_cuts(bake_take *take) {
    preview_cut *rows = NULL;
    if (!TAKE(&take->memory, rows, take->frame_count, take->job->error)) return NULL;
    const garment_cut *cut = take->cuts;
    for (uint32_t frame = 0; frame < take->frame_count; frame++)
        for (uint32_t garment = 0; garment < take->job->meter->garment_count; garment++, cut++)
            if (cut->length > rows[frame].length)
                rows[frame] = (preview_cut){cut->length,
                                            (float)garment,
                                            (float)cut->bone,
                                            {cut->at[0], cut->at[1], cut->at[2]}};
    return rows;
}

bool bake_page_add_clip(bake_take *take, uint32_t order) {
    const bake_job *job = take->job;
    if (!job->page) return true;
    sinew_transform *poses = sinew_arena_take(&take->memory, take->frame_count,
                                              job->animated_count * sizeof *poses, job->error);
    if (!poses) return false;
    for (uint32_t frame = 0; frame < take->frame_count; frame++) {
        const sinew_transform *animation = take_animation(take, frame);
        for (uint32_t i = 0; i < job->animated_count; i++)
            poses[(size_t)frame * job->animated_count + i] = animation[job->animated[i]];
    }
    preview_cut *cuts = NULL;
    if (take->cuts && !(cuts = longest_cuts(take))) return false;
    preview_clip clip = {
        .name = take->clip->name,
        .fps = take->rate,
        .frame_count = take->frame_count,
        .animated_count = job->animated_count,
        .animated = job->animated,
        .poses = poses,
        .transforms = take->pass.transforms,
        .penetration = take->pass.penetration,
        .cuts = cuts,
    };
    return preview_add_clip(job->page, order, &clip, job->error);
}

bool bake_page_save(const bake_job *job, file_set *files) {
    if (!job->page) return true;
    char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    if (!memory) return sinew_fail(job->error, SINEW_IO, "out of memory");
    bool ok = preview_write(job->page, memory, job->error);
    if (fclose(memory) != 0) ok = sinew_fail(job->error, SINEW_IO, "out of memory");
    ok = ok && file_set_add(files, job->options->preview, &(byte_span){text, size}, 1, job->error);
    free(text);
    return ok;
}
