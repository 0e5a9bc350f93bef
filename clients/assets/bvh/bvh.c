#include "clients/assets/bvh/bvh.h"

#include "clients/assets/bvh/words.h"
#include "clients/assets/text.h"

#include <string.h>

enum { MAX_CHANNELS = 9, FEWEST_FRAMES_TO_JUDGE = 4 };

// A first frame is a calibration pose if some joint leaves it by this much, and all joints together
// by so many times their next step.
#define CALIBRATION_DEGREES 30
#define CALIBRATION_RATIO 20

typedef struct bvh_joint {
    struct bvh_joint *parent, *previous;
    uint32_t index;
    const char *label;
    vec3 offset, tail;
    uint32_t channel_count;
    uint8_t channels[MAX_CHANNELS]; // 3 * track_property + axis, in the file's order
    float *values[TRACK_PROPERTIES];
} bvh_joint;

struct bvh_motion {
    anim_clip clip;
};

typedef struct {
    character_asset *asset;
    word_reader words;
    bvh_joint *last, **joints;
    uint32_t joint_count;
    size_t channel_count;
} bvh_parser;

bool bvh_recognizes(byte_span content) {
    enum { LOOK_AHEAD = 256 };
    // Without the zeros and the mark of UTF-16.
    char start[LOOK_AHEAD];
    size_t size = 0;
    for (size_t i = 0; i < content.size && i < LOOK_AHEAD; i++) {
        char byte = ((const char *)content.data)[i];
        if ((unsigned char)byte < 0x80 && byte) start[size++] = byte;
    }
    return words_accept(&(word_reader){start, start + size, 1, NULL}, "HIERARCHY");
}

static bool read_offset(word_reader *words, vec3 *offset) {
    return words_number(words, &offset->x) && words_number(words, &offset->y) &&
           words_number(words, &offset->z);
}

static bool read_channels(bvh_parser *parser, bvh_joint *joint) {
    static const char *const names[MAX_CHANNELS] = {
        "Xposition", "Yposition", "Zposition", "Xrotation", "Yrotation",
        "Zrotation", "Xscale",    "Yscale",    "Zscale",
    };
    word_reader *words = &parser->words, before = *words;
    double count;
    if (!words_number(words, &count)) return false;
    if (count < 0 || count != floor(count) || count + joint->channel_count > MAX_CHANNELS)
        return words_refuse(&before, "a count of at most 9 channels");
    for (int i = 0; i < (int)count; i++) {
        uint8_t channel = 0;
        while (channel < MAX_CHANNELS && !words_accept(words, names[channel])) channel++;
        if (channel == MAX_CHANNELS) return words_refuse(words, "a channel such as Xrotation");
        joint->channels[joint->channel_count++] = channel;
        parser->channel_count++;
    }
    return true;
}

static bool open_joint(bvh_parser *parser, bvh_joint **current) {
    word_reader *words = &parser->words;
    bvh_joint *joint;
    if (!TAKE(&parser->asset->memory, joint, 1, words->error)) return false;
    *joint =
        (bvh_joint){.parent = *current, .previous = parser->last, .index = parser->joint_count++};
    *current = parser->last = joint;
    joint->label = asset_copy_label(parser->asset, words_name(words), words->error);
    return joint->label && words_expect(words, "{");
}

static bool read_end_site(word_reader *words, bvh_joint *joint) {
    words_name(words);
    return words_expect(words, "{") && words_expect(words, "OFFSET") &&
           read_offset(words, &joint->tail) && words_expect(words, "}");
}

static bool read_hierarchy(bvh_parser *parser) {
    word_reader *words = &parser->words;
    bool ok = words_expect(words, "HIERARCHY");
    for (bvh_joint *joint = NULL; ok;) {
        if (!joint && parser->last && words_accept(words, "MOTION")) return true;
        if (words_accept(words, "ROOT") || words_accept(words, "JOINT"))
            ok = open_joint(parser, &joint);
        else if (!joint)
            ok = words_refuse(words, parser->last ? "MOTION" : "ROOT");
        else if (words_accept(words, "OFFSET"))
            ok = read_offset(words, &joint->offset);
        else if (words_accept(words, "CHANNELS"))
            ok = read_channels(parser, joint);
        else if (words_accept(words, "End"))
            ok = read_end_site(words, joint);
        else if (words_accept(words, "}"))
            joint = joint->parent;
        else
            ok = words_refuse(words, "OFFSET, CHANNELS, JOINT, End Site or }");
    }
    return false;
}

static bool make_nodes(bvh_parser *parser) {
    character_asset *asset = parser->asset;
    sinew_error *error = parser->words.error;
    if (!asset_allocate_nodes(asset, parser->joint_count, error) ||
        !TAKE(&asset->memory, parser->joints, parser->joint_count, error))
        return false;
    for (bvh_joint *joint = parser->last; joint; joint = joint->previous) {
        sinew_bone_def *bone = &asset->bones[joint->index];
        parser->joints[joint->index] = joint;
        asset->nodes[joint->index].label = joint->label[0] ? joint->label : NULL;
        vec3_store(joint->offset, bone->rest.translation);
        vec3_store(joint->tail, bone->tail);
        bone->has_tail = vec3_length(joint->tail) > 0;
        if (joint->parent) asset_attach_node(asset, joint->index, joint->parent->index);
    }
    if (!asset_index_nodes(asset, error)) return false;
    asset_place_nodes(asset);
    return true;
}

// The frame time is written with few digits: .0083333 stands for 120 frames a second.
static double round_rate(double rate) {
    double whole = round(rate), television = round(rate * 1.001) / 1.001;
    if (fabs(rate - whole) < 2e-4 * rate) return whole;
    return fabs(rate - television) < 2e-4 * rate ? television : rate;
}

static bool read_timing(word_reader *words, anim_clip *clip, uint32_t *frame_count) {
    double frames, step;
    if (!words_expect(words, "Frames")) return false;
    words_accept(words, ":");
    word_reader before = *words;
    if (!words_number(words, &frames)) return false;
    if (frames < 1 || frames > CLIP_MAX_FRAMES || frames != floor(frames))
        return words_refuse(&before, "a count of 1 to 1000000 frames");
    if (!words_expect(words, "Frame") || !words_expect(words, "Time")) return false;
    words_accept(words, ":");
    before = *words;
    if (!words_number(words, &step)) return false;
    if (step < 1e-4 || step > 1) return words_refuse(&before, "a frame time of 0.0001 to 1 s");
    *frame_count = (uint32_t)frames;
    clip->rate = round_rate(1 / step);
    clip->end = (frames - 1) / clip->rate;
    return true;
}

// A position channel replaces the joint's offset. Rotations apply from the last to the first.
static bool read_joint_frame(word_reader *words, const bvh_joint *joint, sinew_transform local,
                             size_t frame) {
    quat rotation = QUAT_IDENTITY;
    for (uint32_t i = 0; i < joint->channel_count; i++) {
        track_property property = (track_property)(joint->channels[i] / 3);
        int axis = joint->channels[i] % 3;
        double value;
        if (!words_number(words, &value)) return false;
        if (property == TRACK_ROTATION)
            rotation = quat_mul(rotation, quat_about((vec3){axis == 0, axis == 1, axis == 2},
                                                     remainder(value, 360) * DEGREE));
        else
            transform_property(&local, property)[axis] = (float)value;
    }
    quat_store(rotation, local.rotation);
    for (track_property property = 0; property < TRACK_PROPERTIES; property++)
        if (joint->values[property])
            memcpy(joint->values[property] + frame * track_width(property),
                   transform_property(&local, property), track_width(property) * sizeof(float));
    return true;
}

static bool add_tracks(bvh_parser *parser, anim_clip *clip, const frame_grid *grid) {
    sinew_arena *memory = &parser->asset->memory;
    sinew_error *error = parser->words.error;
    if (!TAKE(memory, clip->tracks, parser->channel_count, error)) return false;
    for (uint32_t node = 0; node < parser->joint_count; node++) {
        bvh_joint *joint = parser->joints[node];
        for (uint32_t i = 0; i < joint->channel_count; i++) {
            track_property property = (track_property)(joint->channels[i] / 3);
            if (!joint->values[property] && !(joint->values[property] = clip_add_sampled_track(
                                                  clip, grid, node, property, memory, error)))
                return false;
        }
    }
    return true;
}

// Many libraries put a T-pose before the motion, from which every chain would be whipped.
static void replace_calibration_pose(character_asset *asset, const anim_clip *clip) {
    double widest = 0, first_step = 0, second_step = 0;
    for (const anim_track *track = clip->tracks; track < clip->tracks + clip->track_count;
         track++) {
        if (track->property != TRACK_ROTATION || track->key_count < FEWEST_FRAMES_TO_JUDGE)
            continue;
        quat second = quat_load(track->values + 4);
        double angle = quat_angle_between(quat_load(track->values), second);
        widest = fmax(widest, angle);
        first_step += angle;
        second_step += quat_angle_between(second, quat_load(track->values + 8));
    }
    if (widest < CALIBRATION_DEGREES * DEGREE || first_step < CALIBRATION_RATIO * second_step)
        return;
    for (const anim_track *track = clip->tracks; track < clip->tracks + clip->track_count;
         track++) {
        size_t width = track_width(track->property);
        memcpy((float *)track->values, track->values + width, width * sizeof(float));
    }
    json_append_text(asset->warnings,
                     "its first frame is a calibration pose, so the second is held in its place");
}

static bool read_motion(bvh_parser *parser, anim_clip *clip) {
    character_asset *asset = parser->asset;
    word_reader *words = &parser->words;
    uint32_t frame_count = 0;
    frame_grid grid;
    if (parser->channel_count == 0) return asset_malformed(words->error, "no joint has a channel");
    if (!read_timing(words, clip, &frame_count)) return false;
    if ((double)frame_count * (double)parser->channel_count > (double)(words->end - words->at))
        return asset_malformed(words->error,
                               "line %u: the file is cut short, or has fewer than its %u frames",
                               words->line, frame_count);
    if (!frame_grid_init(&grid, clip, clip->rate, &asset->memory, words->error) ||
        !add_tracks(parser, clip, &grid))
        return false;
    uint32_t moving = 0;
    for (uint32_t node = 0; node < parser->joint_count; node++)
        if (parser->joints[node]->channel_count) parser->joints[moving++] = parser->joints[node];
    for (uint32_t frame = 0; frame < frame_count; frame++)
        for (bvh_joint **joint = parser->joints; joint < parser->joints + moving; joint++)
            if (!read_joint_frame(words, *joint, asset->bones[(*joint)->index].rest, frame))
                return sinew_fail(words->error, words->error->code, "%s, in frame %u of %u",
                                  words->error->message, frame + 1, frame_count);
    if (!words_at_end(words))
        return asset_malformed(
            words->error,
            "line %u: more follows its %u frames of %zu numbers; correct the line Frames",
            words->line, frame_count, parser->channel_count);
    replace_calibration_pose(asset, clip);
    for (const anim_track *track = clip->tracks; track < clip->tracks + clip->track_count; track++)
        if (track->property == TRACK_ROTATION)
            track_align_rotations((float *)track->values, frame_count);
    return true;
}

static uint32_t count_clips(const character_asset *asset) { return asset->bvh != NULL; }

static const char *clip_label(const character_asset *asset, uint32_t index) {
    (void)index;
    return asset->bvh->clip.name;
}

static bool read_clip(character_asset *asset, anim_clip *clip, sinew_error *error) {
    (void)error;
    *clip = asset->bvh->clip;
    return true;
}

static const asset_format bvh_format = {
    .name = "BVH", .clip_count = count_clips, .clip_label = clip_label, .read_clip = read_clip};

bool asset_is_bvh(const character_asset *asset) { return asset->format == &bvh_format; }

bool bvh_read(character_asset *asset, byte_span content, sinew_error *error) {
    asset->format = &bvh_format;
    asset_set_budget(asset, content.size);
    if (!text_to_utf8(&content, &asset->memory, error) ||
        !TAKE(&asset->memory, asset->bvh, 1, error))
        return false;
    content = span_without_bom(content);
    const char *text = content.data;
    bvh_parser parser = {.asset = asset, .words = {text, text + content.size, 1, error}};
    asset->bvh->clip.name = "#0";
    return read_hierarchy(&parser) && make_nodes(&parser) &&
           read_motion(&parser, &asset->bvh->clip);
}
