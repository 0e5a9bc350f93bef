#include "preview/preview.h"

#include "preview/character.h"
#include "preview/columns.h"
#include "protocol/json.h"
#include "protocol/value.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

// The page before and after its data, from embed.py.
extern const unsigned char preview_page_head[], preview_page_tail[];

// In U.
#define DEPTH_STEP 1e-5

// In metres.
#define CUT_STEP 1e-4

struct preview {
    json_object *bake; // page/bake.js describes it
    sinew_arena memory;
    uint32_t bone_count, output_count;
    sinew_transform *rest;
    uint32_t *outputs;
};

static bool out_of_memory(sinew_error *error) {
    return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "there is not enough memory for the preview");
}

static bool set_table(json_object *owner, const char *key, json_object *table) {
    json_set(owner, key, table);
    return table != NULL;
}

static bool add_skeleton(preview *page, const preview_rig *rig) {
    json_object *names = json_ensure_list(page->bake, "names");
    json_object *parents = json_ensure_list(page->bake, "parents");
    json_object *outputs = json_ensure_list(page->bake, "outputs");
    for (uint32_t bone = 0; bone < rig->bone_count; bone++) {
        page->rest[bone] = rig->bones[bone].rest;
        json_object_array_add(names, json_object_new_string(rig->bones[bone].name));
        json_object_array_add(parents, json_object_new_int(rig->bones[bone].parent));
    }
    for (uint32_t output = 0; output < rig->output_count; output++) {
        page->outputs[output] = rig->outputs[output];
        json_object_array_add(outputs, json_object_new_int64(rig->outputs[output]));
    }
    const float *rest = (const float *)page->rest;
    return set_table(page->bake, "rest", columns_pack(rest, 1, 10 * rig->bone_count, 0));
}

static void add_overlay(preview *page, const preview_rig *rig) {
    json_object *inspection = sinew_json_from_value(rig->inspection);
    // Its timings would make two previews of one bake differ.
    if (inspection) json_object_object_del(inspection, "chains");
    json_set(page->bake, "inspection", inspection);

    json_object *carriers = json_ensure_list(page->bake, "collider_bones");
    const sinew_value *colliders = sinew_get(rig->physics, "colliders");
    for (uint32_t index = 0; index < sinew_count(colliders); index++) {
        const sinew_value *bone = sinew_get(sinew_item(colliders, index), "bone");
        json_object_array_add(carriers, bone ? sinew_json_from_value(bone) : NULL);
    }
}

preview *preview_create(const preview_rig *rig, sinew_error *error) {
    preview *page = calloc(1, sizeof *page);
    if (page) {
        page->bake = json_object_new_object();
        page->bone_count = rig->bone_count;
        page->output_count = rig->output_count;
        page->rest = sinew_arena_take(&page->memory, rig->bone_count, sizeof *page->rest, error);
        page->outputs =
            sinew_arena_take(&page->memory, rig->output_count, sizeof *page->outputs, error);
    }
    if (!page || !page->bake || !page->rest || !page->outputs || !add_skeleton(page, rig)) {
        preview_destroy(page);
        out_of_memory(error);
        return NULL;
    }
    json_set_text(page->bake, "title", rig->title);
    json_ensure_list(page->bake, "clips");
    add_overlay(page, rig);
    return page;
}

void preview_destroy(preview *page) {
    if (!page) return;
    json_object_put(page->bake);
    sinew_arena_release(&page->memory);
    free(page);
}

void preview_add_character(preview *page, character_asset *asset) {
    json_set(page->bake, "character", pack_character(asset));
}

void preview_add_garment(preview *page, const char *name) {
    json_append_text(json_ensure_list(page->bake, "garments"), "%s", name);
}

static json_object *pack_animation(const preview *page, const preview_clip *clip) {
    uint32_t count = clip->animated_count ? clip->animated_count : page->bone_count;
    column_packer packer;
    columns_begin(&packer, clip->frame_count, 10 * page->bone_count);
    for (uint32_t index = 0; index < count; index++) {
        uint32_t bone = clip->animated_count ? clip->animated[index] : index;
        columns_add_track(&packer, bone, clip->poses + index, count, &page->rest[bone]);
    }
    return columns_finish(&packer);
}

static json_object *pack_simulation(const preview *page, const preview_clip *clip) {
    column_packer packer;
    columns_begin(&packer, clip->frame_count, 10 * page->output_count);
    for (uint32_t output = 0; output < page->output_count; output++) {
        columns_add_track(&packer, output, clip->transforms + output, page->output_count,
                          &page->rest[page->outputs[output]]);
    }
    return columns_finish(&packer);
}

static bool add_penetration(json_object *packed, const preview_clip *clip) {
    float(*rows)[2] = calloc(clip->frame_count, sizeof *rows);
    if (!rows) return false;
    uint32_t deepest = 0;
    for (uint32_t frame = 0; frame < clip->frame_count; frame++) {
        rows[frame][0] = clip->penetration[frame].depth;
        rows[frame][1] = (float)clip->penetration[frame].bone;
        if (rows[frame][0] > rows[deepest][0]) deepest = frame;
    }
    json_set_number(packed, "deepest", rows[deepest][0]);
    json_set_integer(packed, "deepest_frame", deepest);

    column_packer packer;
    columns_begin(&packer, clip->frame_count, 2);
    columns_add(&packer, 0, &rows[0][0], 2, DEPTH_STEP);
    columns_add(&packer, 1, &rows[0][1], 2, 1);
    free(rows);
    return set_table(packed, "penetration", columns_finish(&packer));
}

static bool add_cuts(json_object *packed, const preview_clip *clip) {
    enum { WIDTH = sizeof(preview_cut) / sizeof(float) };
    static const double steps[WIDTH] = {CUT_STEP, 1, 1, CUT_STEP, CUT_STEP, CUT_STEP};
    uint32_t longest = 0;
    for (uint32_t frame = 0; frame < clip->frame_count; frame++)
        if (clip->cuts[frame].length > clip->cuts[longest].length) longest = frame;
    json_set_number(packed, "longest_cut", clip->cuts[longest].length);
    json_set_integer(packed, "longest_cut_frame", longest);

    column_packer packer;
    columns_begin(&packer, clip->frame_count, WIDTH);
    for (uint32_t column = 0; column < WIDTH; column++)
        columns_add(&packer, column, (const float *)clip->cuts + column, WIDTH, steps[column]);
    return set_table(packed, "cuts", columns_finish(&packer));
}

bool preview_add_clip(preview *page, uint32_t order, const preview_clip *clip, sinew_error *error) {
    if (clip->frame_count == 0) return true;
    json_object *packed = json_append_object(json_member(page->bake, "clips"));
    json_set_integer(packed, "order", order);
    json_set_text(packed, "name", clip->name);
    json_set_number(packed, "fps", clip->fps);
    bool added = set_table(packed, "animation", pack_animation(page, clip)) &&
                 set_table(packed, "simulation", pack_simulation(page, clip)) &&
                 add_penetration(packed, clip) && (!clip->cuts || add_cuts(packed, clip));
    return added || out_of_memory(error);
}

static int by_order(const void *a, const void *b) {
    double first = json_number(json_member(*(json_object *const *)a, "order"), 0);
    double second = json_number(json_member(*(json_object *const *)b, "order"), 0);
    return (first > second) - (first < second);
}

// Only a "<" can end a script element or change how it is parsed, and in JSON one can stand only
// inside a string, where it has another spelling.
static void write_inside_script(const char *json, FILE *file) {
    while (*json) {
        size_t plain = strcspn(json, "<");
        fwrite(json, 1, plain, file);
        json += plain;
        for (; *json == '<'; json++) fputs("\\u003c", file);
    }
}

bool preview_write(const preview *page, FILE *file, sinew_error *error) {
    json_object_array_sort(json_member(page->bake, "clips"), by_order);
    const char *json = json_object_to_json_string_ext(page->bake, JSON_C_TO_STRING_NOSLASHESCAPE);
    if (!json) return out_of_memory(error);
    fputs((const char *)preview_page_head, file);
    write_inside_script(json, file);
    fputs((const char *)preview_page_tail, file);
    if (fflush(file) == 0 && !ferror(file)) return true;
    return sinew_fail(error, SINEW_IO, "cannot write the preview: %s", strerror(errno));
}
