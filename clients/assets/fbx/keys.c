#include "clients/assets/fbx/keys.h"

#include "clients/assets/fbx/take.h"

#include <string.h>

// Euler angles between two keys take another path than a track's quaternions. So a track with
// fewer keys than frames is sampled on every frame, and keeps the keys that hold it this close.
#define ANGLE_TOLERANCE 0.01 // degrees
#define SHARE_TOLERANCE 1e-5 // of a translation or a scale
enum { LONGEST_SPAN = 256 }; // frames; it keeps the work linear

// Later times would overflow FBX's ticks.
#define LATEST_SECONDS 1e8

typedef struct {
    character_asset *asset;
    fbx_take take;
    frame_grid grid;
    double origin;
    const anim_track **tracks; // by node and property
    // Scratch, for each frame.
    fbx_local *locals;
    bool *kept;
    int64_t *ticks;
    float *numbers;
} key_writer;

static int64_t to_ticks(const fbx_scene *scene, double seconds) {
    return llround(seconds * scene->ticks_per_second);
}

static fbx_parent sample_parent(const key_writer *writer, uint32_t node, double time) {
    const character_asset *asset = writer->asset;
    int32_t parent = asset->bones[node].parent;
    if (parent < 0 || !asset->fbx->models[parent].transform.withholds)
        return *fbx_rest_parent(asset, node);
    fbx_parent above = sample_parent(writer, (uint32_t)parent, time), hands;
    fbx_local local = fbx_take_sample(&writer->take, (uint32_t)parent, time);
    fbx_to_bone(&asset->fbx->models[parent].transform, &local, &above, &hands);
    return hands;
}

static void convert_frames(const key_writer *writer, uint32_t node, const bool *wanted) {
    const anim_track *const *tracks = writer->tracks + (size_t)node * TRACK_PROPERTIES;
    const fbx_transform *transform = &writer->asset->fbx->models[node].transform;
    for (uint32_t frame = 0; frame < writer->grid.count; frame++) {
        double time = frame_time(&writer->grid, frame);
        sinew_transform bone = {0};
        for (track_property property = 0; property < TRACK_PROPERTIES; property++)
            if (wanted[property])
                track_sample(tracks[property], time, transform_property(&bone, property));
        fbx_parent parent = wanted[TRACK_TRANSLATION] || wanted[TRACK_SCALE]
                                ? sample_parent(writer, node, writer->origin + time)
                                : *fbx_rest_parent(writer->asset, node);
        fbx_local *local = &writer->locals[frame];
        *local = fbx_take_sample(&writer->take, node, writer->origin + time);
        fbx_from_bone(transform, &bone, wanted, &parent, local[frame ? -1 : 0].of[TRACK_ROTATION],
                      local);
    }
}

// Douglas and Peucker's method.
static void keep_between(const key_writer *writer, track_property property, uint32_t first,
                         uint32_t last) {
    vec3 from = writer->locals[first].of[property], to = writer->locals[last].of[property];
    double start = frame_time(&writer->grid, first), span = frame_time(&writer->grid, last) - start;
    double worst =
        property == TRACK_ROTATION ? ANGLE_TOLERANCE : SHARE_TOLERANCE * vec3_length(from);
    uint32_t split = first;
    for (uint32_t frame = first + 1; frame < last; frame++) {
        vec3 line = vec3_lerp(from, to, (frame_time(&writer->grid, frame) - start) / span);
        double miss = vec3_distance(line, writer->locals[frame].of[property]);
        if (miss <= worst) continue;
        worst = miss;
        split = frame;
    }
    writer->kept[first] = writer->kept[last] = true;
    if (split == first) return;
    keep_between(writer, property, first, split);
    keep_between(writer, property, split, last);
}

static void choose_frames(const key_writer *writer, track_property property, bool all) {
    uint32_t last = writer->grid.count - 1;
    memset(writer->kept, all || last == 0, writer->grid.count);
    for (uint32_t first = 0; !all && first < last; first += LONGEST_SPAN)
        keep_between(writer, property, first,
                     last - first > LONGEST_SPAN ? first + LONGEST_SPAN : last);
}

static void add_curve(const key_writer *writer, fbx_object *curve_node, fbx_record *defaults,
                      track_property property, int axis) {
    static const char *const names[] = {"d|X", "d|Y", "d|Z"};
    fbx_scene *scene = writer->asset->fbx;
    uint32_t count = 0;
    for (uint32_t frame = 0; frame < writer->grid.count; frame++) {
        if (!writer->kept[frame]) continue;
        vec3 value = writer->locals[frame].of[property];
        writer->ticks[count] = to_ticks(scene, writer->origin + frame_time(&writer->grid, frame));
        writer->numbers[count++] = (float)(axis == 0 ? value.x : axis == 1 ? value.y : value.z);
    }
    fbx_add(&scene->tree, defaults, "P", "SSSSD", names[axis], "Number", "", "A",
            (double)writer->numbers[0]);
    fbx_object *curve = fbx_add_object(scene, "AnimationCurve", "", "AnimCurve");
    if (curve) fbx_curve_write(&scene->tree, curve->record, count, writer->ticks, writer->numbers);
    fbx_connect(scene, curve, curve_node, names[axis]);
}

static bool drives_a_node(const fbx_object *curve_node) {
    FBX_EACH_TARGET(link, curve_node) if (link->property.size) return true;
    return false;
}

// The FBX SDK plays curves only on a property that the node lists, with the flag A.
static void mark_animated(fbx_scene *scene, const fbx_model *model, track_property property) {
    const char *name = fbx_property_names[property];
    fbx_record *owner = model->object->record, *record = fbx_property(owner, name);
    byte_span flags = fbx_text(record, 3);
    if (memchr(flags.data, 'A', flags.size)) return;
    fbx_record *list = fbx_child(owner, "Properties70");
    if (!list) list = fbx_add(&scene->tree, owner, "Properties70", "");
    if (!record) record = fbx_add(&scene->tree, list, "P", "");
    if (record) record->closed = false;
    vec3 rest = model->transform.rest.of[property];
    fbx_set(&scene->tree, record, "SSSSDDD", name, name, "", "A+", rest.x, rest.y, rest.z);
}

// The new curves are the blended result, so the property leaves all other layers.
static bool replace_channel(key_writer *writer, uint32_t node, track_property property,
                            sinew_error *error) {
    static const char *const names[] = {"T", "R", "S"};
    fbx_scene *scene = writer->asset->fbx;
    for (fbx_channel *old = *fbx_take_channel(&writer->take, node, property); old;
         old = old->next) {
        old->link->record->removed = true;
        if (!drives_a_node(old->link->source)) fbx_remove_curve_node(old->link->source);
    }
    fbx_object *curve_node =
        fbx_add_object(scene, "AnimationCurveNode", names[property], "AnimCurveNode");
    fbx_record *defaults =
        curve_node ? fbx_add(&scene->tree, curve_node->record, "Properties70", "") : NULL;
    fbx_connect(scene, curve_node, writer->take.base_layer, NULL);
    fbx_connect(scene, curve_node, scene->models[node].object, fbx_property_names[property]);
    for (int axis = 0; axis < 3; axis++) add_curve(writer, curve_node, defaults, property, axis);
    mark_animated(scene, &scene->models[node], property);
    if (!curve_node || scene->tree.failure.code != SINEW_OK) return true;
    // The nodes below are converted under this node's new scale.
    return property != TRACK_SCALE || fbx_take_adopt(&writer->take, curve_node->targets, error);
}

static bool write_node(key_writer *writer, uint32_t node, sinew_error *error) {
    const anim_track *const *tracks = writer->tracks + (size_t)node * TRACK_PROPERTIES;
    const bool wanted[] = {tracks[0] != NULL, tracks[1] != NULL, tracks[2] != NULL};
    if (!wanted[0] && !wanted[1] && !wanted[2]) return true;
    convert_frames(writer, node, wanted);
    bool has_pivots = fbx_has_pivots(&writer->asset->fbx->models[node].transform);
    for (track_property property = 0; property < TRACK_PROPERTIES; property++) {
        if (!wanted[property] && !(property == TRACK_TRANSLATION && has_pivots)) continue;
        choose_frames(writer, property,
                      tracks[property] && tracks[property]->key_count >= writer->grid.count);
        if (!replace_channel(writer, node, property, error)) return false;
    }
    return true;
}

static bool write_nodes(key_writer *writer, const anim_clip *clip, sinew_error *error) {
    character_asset *asset = writer->asset;
    fbx_scene *scene = asset->fbx;
    sinew_arena *memory = &writer->take.memory;
    if (!frame_grid_init(&writer->grid, clip, clip->rate, memory, error) ||
        !TAKE(memory, writer->tracks, (size_t)asset->node_count * TRACK_PROPERTIES, error) ||
        !TAKE(memory, writer->locals, writer->grid.count, error) ||
        !TAKE(memory, writer->kept, writer->grid.count, error) ||
        !TAKE(memory, writer->ticks, writer->grid.count, error) ||
        !TAKE(memory, writer->numbers, writer->grid.count, error))
        return false;
    if (!writer->take.base_layer) {
        writer->take.base_layer = fbx_add_object(scene, "AnimationLayer", "BaseLayer", "AnimLayer");
        fbx_connect(scene, writer->take.base_layer, scene->stacks[clip->index].object, NULL);
    }
    for (const anim_track *track = clip->tracks; track < clip->tracks + clip->track_count; track++)
        writer->tracks[(size_t)track->node * TRACK_PROPERTIES + track->property] = track;
    // What is written does not count against what the file may unpack to.
    size_t room = asset->memory.limit - asset->memory.used;
    asset->memory.limit = asset->memory.used + ASSET_MAX_BYTES;
    bool ok = true;
    for (uint32_t i = 0; ok && i < asset->node_count; i++)
        ok = write_node(writer, asset->order[i], error);
    asset->memory.limit = asset->memory.used + room;
    return ok;
}

static bool check_edits(const fbx_scene *scene, sinew_error *error) {
    const sinew_error *failure = &scene->tree.failure;
    return failure->code == SINEW_OK || sinew_fail(error, failure->code, "%s", failure->message);
}

static bool check_span(const anim_clip *clip, sinew_error *error) {
    return fabs(clip->origin) + fabs(clip->start) + fabs(clip->end) < LATEST_SECONDS ||
           asset_malformed(error, "clip %s lies beyond the times that FBX can hold", clip->name);
}

bool fbx_write_tracks(character_asset *asset, const anim_clip *clip, sinew_error *error) {
    if (!check_span(clip, error)) return false;
    key_writer writer = {.asset = asset, .origin = clip->origin};
    bool ok = fbx_take_open(&writer.take, asset, clip->index, error) &&
              write_nodes(&writer, clip, error) && check_edits(asset->fbx, error);
    fbx_take_close(&writer.take);
    return ok;
}

// Programs that predate stacks find a take, and the current one, in the record Takes.
static void list_take(fbx_scene *scene, const char *name, int64_t start, int64_t stop) {
    fbx_tree *tree = &scene->tree;
    fbx_record *takes = fbx_child(&tree->root, "Takes");
    if (!takes) takes = fbx_add(tree, &tree->root, "Takes", "");
    if (!fbx_child(takes, "Current")) fbx_add(tree, takes, "Current", "S", name);
    fbx_record *take = fbx_add(tree, takes, "Take", "S", name);
    const char *file = sinew_arena_format(tree->memory, &tree->failure, "%s.tak", name);
    fbx_add(tree, take, "FileName", "S", file ? file : "");
    fbx_add(tree, take, "LocalTime", "LL", start, stop);
    fbx_add(tree, take, "ReferenceTime", "LL", start, stop);
}

bool fbx_add_clip(character_asset *asset, const anim_clip *clip, sinew_error *error) {
    static const char *const names[] = {"LocalStart", "LocalStop", "ReferenceStart",
                                        "ReferenceStop"};
    if (!check_span(clip, error)) return false;
    fbx_scene *scene = asset->fbx;
    int64_t span[] = {to_ticks(scene, clip->origin + clip->start),
                      to_ticks(scene, clip->origin + clip->end)};
    fbx_object *stack = fbx_add_object(scene, "AnimationStack", clip->name, "AnimStack");
    fbx_record *properties =
        stack ? fbx_add(&scene->tree, stack->record, "Properties70", "") : NULL;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        fbx_add(&scene->tree, properties, "P", "SSSSL", names[i], "KTime", "Time", "", span[i % 2]);
    list_take(scene, clip->name, span[0], span[1]);
    anim_clip added = *clip;
    added.index = scene->stack_count;
    return check_edits(scene, error) &&
           fbx_list_stack(scene, stack, sinew_arena_copy_text(&asset->memory, clip->name, error),
                          error) &&
           fbx_write_tracks(asset, &added, error);
}
