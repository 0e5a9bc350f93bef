// clip.cuts: where the body cuts each garment, in each frame of a clip.
#include "protocol/setup.h"
#include "server/methods/clip_frames.h"
#include "server/methods/handlers.h"
#include "solver/cuts/meter.h"
#include "solver/loop/hierarchy.h"

#include <string.h>

enum { CUT_COLUMNS = 5, TEXT_HEADER_BYTES = 5 };

// The meter takes one mesh. The set-up has checked each of these.
static bool join_skins(request *call, const sinew_setup_def *def, sinew_mesh_def *joined) {
    size_t vertex_count = 0, corner_count = 0, width = 1;
    for (const sinew_mesh_def *skin = def->skins; skin < def->skins + def->skin_count; skin++) {
        vertex_count += skin->vertices_count / 3;
        corner_count += skin->triangles_count;
        if (skin->vertices_count && skin_width(skin) > width) width = skin_width(skin);
    }
    if (vertex_count == 0)
        return sinew_fail(&call->error, SINEW_INVALID_PARAMS, "skins: there are no vertices");
    float *vertices = NULL, *weights = NULL;
    uint32_t *corners = NULL, *joints = NULL;
    if (!TAKE(&call->scratch, vertices, 3 * vertex_count, &call->error) ||
        !TAKE(&call->scratch, corners, corner_count, &call->error) ||
        !TAKE(&call->scratch, joints, width * vertex_count, &call->error) ||
        !TAKE(&call->scratch, weights, width * vertex_count, &call->error))
        return false;
    *joined = (sinew_mesh_def){.vertices = vertices,
                               .vertices_count = (uint32_t)(3 * vertex_count),
                               .triangles = corners,
                               .triangles_count = (uint32_t)corner_count,
                               .joints = joints,
                               .joints_count = (uint32_t)(width * vertex_count),
                               .weights = weights,
                               .weights_count = (uint32_t)(width * vertex_count)};
    size_t at = 0;
    for (const sinew_mesh_def *skin = def->skins; skin < def->skins + def->skin_count; skin++) {
        for (uint32_t i = 0; i < skin->triangles_count; i++)
            *corners++ = (uint32_t)at + skin->triangles[i];
        for (size_t i = 0; i < skin->vertices_count / 3; i++, at++) {
            size_t own = skin_width(skin);
            memcpy(vertices + 3 * at, skin->vertices + 3 * i, 3 * sizeof *vertices);
            memcpy(joints + width * at, skin->joints + own * i, own * sizeof *joints);
            memcpy(weights + width * at, skin->weights + own * i, own * sizeof *weights);
        }
    }
    return true;
}

// Without `pose`, at rest.
static void place_bones(const sinew_hierarchy *skeleton, const sinew_transform *pose,
                        affine *placed) {
    for (uint32_t i = 0; i < skeleton->bone_count; i++) {
        uint32_t index = skeleton->order[i];
        const sinew_bone_def *bone = &skeleton->bones[index];
        affine local = affine_from_transform(pose ? &pose[index] : &bone->rest);
        placed[index] = bone->parent < 0 ? local : affine_mul(placed[bone->parent], local);
    }
}

static bool create_meter(request *call, sinew_setup_def *def, const affine *rest,
                         cut_meter *meter) {
    def->options = (sinew_setup_options){.springs = SINEW_SPRINGS_KEEP};
    size_t left = budget_left(&call->owner->account);
    def->limits.bytes = left > call->scratch.used ? left - call->scratch.used : 1;
    sinew_mesh_def *skin = NULL;
    sinew_setup *setup = sinew_set_up(def, &call->error);
    bool is_made = setup && TAKE(&call->scratch, skin, 1, &call->error) &&
                   join_skins(call, def, skin) &&
                   cut_meter_create(meter, rest, def->bone_count, skin, &setup->garments,
                                    &call->scratch, &call->error);
    sinew_setup_destroy(setup);
    return is_made;
}

static void pack_cuts(sinew_writer *reply, cut_meter *meter) {
    garment_cut cuts[SINEW_MOST_GARMENTS];
    cut_meter_measure(meter, cuts);
    for (const garment_cut *cut = cuts; cut < cuts + meter->garment_count; cut++) {
        float row[CUT_COLUMNS] = {cut->length, (float)cut->bone, cut->at[0], cut->at[1],
                                  cut->at[2]};
        sinew_pack_raw(reply, row, sizeof row);
    }
}

static bool measure_cuts(request *call) {
    call->scratch = sinew_arena_within(budget_left(&call->owner->account), "the request");
    sinew_setup_def def = sinew_default_setup();
    def.limits.bones = (uint32_t)call->owner->flags.max_bones;
    sinew_hierarchy skeleton;
    sinew_transform *poses = NULL;
    uint32_t frame_count = 0;
    affine *placed = NULL;
    cut_meter meter;
    if (!sinew_decode_setup(call->params, &def, &call->scratch, &call->error) ||
        !sinew_hierarchy_create(&skeleton, def.bones, def.bone_count, NULL, 0, &call->scratch,
                                &call->error) ||
        !clip_read_poses(call, def.bone_count, &poses, &frame_count) ||
        !TAKE(&call->scratch, placed, def.bone_count, &call->error))
        return false;
    place_bones(&skeleton, NULL, placed);
    if (!create_meter(call, &def, placed, &meter)) return false;

    size_t table_bytes = (size_t)frame_count * meter.garment_count * CUT_COLUMNS * sizeof(float);
    size_t name_bytes = 0;
    for (uint32_t i = 0; i < meter.garment_count; i++)
        name_bytes += TEXT_HEADER_BYTES + strlen(meter.garments[i].name);
    if (!clip_reserve_reply(call, table_bytes + name_bytes)) return false;
    sinew_pack_map(&call->reply, 3);
    sinew_put_double(&call->reply, "visible", VISIBLE_CUT * meter.figure_size);
    sinew_put_list(&call->reply, "garments", meter.garment_count);
    for (uint32_t i = 0; i < meter.garment_count; i++)
        sinew_pack_text(&call->reply, meter.garments[i].name);
    sinew_pack_text(&call->reply, "cuts");
    sinew_pack_bin_header(&call->reply, table_bytes);
    for (size_t frame = 0; frame < frame_count; frame++) {
        place_bones(&skeleton, poses + frame * def.bone_count, placed);
        cut_meter_pose(&meter, placed);
        pack_cuts(&call->reply, &meter);
    }
    return true;
}

const handler cuts_handler = {.work = measure_cuts};
