#include "batch/clip_list.h"

#include "batch/stamp.h"
#include "clients/assets/json_file.h"
#include "clients/assets/load.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { CLIP_LIST_VERSION = 1 };

static json_object *recall(const char *note_path, const char *status) {
    sinew_error ignored;
    json_object *note = json_read_settings(note_path, &ignored);
    const char *noted = json_text(json_member(note, "status"));
    bool holds = json_number(json_member(note, "version"), 0) == CLIP_LIST_VERSION && noted &&
                 strcmp(noted, status) == 0;
    json_object *labels = holds ? json_object_get(json_member(note, "clips")) : NULL;
    json_object_put(note);
    return labels;
}

// A note that cannot be written costs only time.
static void remember(const char *note_path, const char *status, json_object *labels) {
    json_object *note = json_object_new_object();
    json_set_integer(note, "version", CLIP_LIST_VERSION);
    json_set_text(note, "status", status);
    json_set(note, "clips", json_object_get(labels));
    const char *text = json_object_to_json_string(note);
    if (text) file_write(note_path, text, strlen(text), &(sinew_error){0});
    json_object_put(note);
}

json_object *clip_list_read(const manifest *plan, const char *path, bool allow_outside,
                            sinew_error *error) {
    char note_path[PATH_MAX], digest[DIGEST_TEXT_SIZE], status[STATUS_TEXT_SIZE];
    digest_of_text(path, digest);
    snprintf(note_path, sizeof note_path, "%s/clips/%.32s.json", plan->state, digest);
    stamp_status(path, status);
    json_object *labels = recall(note_path, status);
    character_asset *asset = labels ? NULL : asset_load(path, allow_outside, error);
    if (!asset) return labels;
    labels = json_object_new_array();
    for (uint32_t i = 0; labels && i < asset_clip_count(asset); i++) {
        const char *label = asset_clip_label(asset, i);
        json_object_array_add(labels, label ? json_object_new_string(label) : NULL);
    }
    asset_destroy(asset);
    if (!plan->read_only) remember(note_path, status, labels);
    return labels;
}
