#include "clients/assets/fbx/take.h"

#include <string.h>

// Nodes times frames, which bounds the time that a small file can ask for.
#define MAX_SAMPLES 4e8

typedef enum { BLEND_ADD, BLEND_OVERRIDE, BLEND_PASS_THROUGH } blend_mode;

typedef struct fbx_layer {
    bool is_base, silent;
    blend_mode mode;
    bool composes_rotation, multiplies_scale; // else each axis is blended on its own
    double weight;                            // percent
    fbx_curve weight_curve;
} fbx_layer;

static const fbx_layer base_layer = {.is_base = true};
static const char *const axis_names[] = {"d|X", "d|Y", "d|Z"};

static bool read_curve(fbx_take *take, const fbx_object *curve_node, const char *property,
                       fbx_curve *curve, sinew_error *error) {
    FBX_EACH_SOURCE(link, curve_node) {
        if (!span_equals(link->property, property) ||
            !fbx_is(link->source->record, "AnimationCurve"))
            continue;
        if (!fbx_curve_read(link->source->record, take->asset->fbx->ticks_per_second, &take->memory,
                            curve, error))
            return false;
        if (curve->key_count > (take->densest ? take->densest->key_count : 0))
            take->densest = curve;
        break;
    }
    return true;
}

static track_property property_of(const fbx_link *link) {
    int property = 0;
    while (property < TRACK_PROPERTIES &&
           !span_equals(link->property, fbx_property_names[property]))
        property++;
    return (track_property)property;
}

static bool add_channel(fbx_take *take, const fbx_layer *layer, fbx_link *link,
                        sinew_error *error) {
    track_property property = property_of(link);
    uint32_t node = (uint32_t)link->target->node;
    fbx_channel *channel, **last = fbx_take_channel(take, node, property);
    if (!TAKE(&take->memory, channel, 1, error)) return false;
    *channel = (fbx_channel){.layer = layer, .link = link};
    vec3 rest = take->asset->fbx->models[node].transform.rest.of[property];
    const double rests[] = {rest.x, rest.y, rest.z};
    for (int axis = 0; axis < 3; axis++) {
        double given = fbx_property_number(link->source->record, axis_names[axis], rests[axis]);
        channel->fallbacks[axis] = isfinite((float)given) ? given : rests[axis];
        if (!read_curve(take, link->source, axis_names[axis], &channel->curves[axis], error))
            return sinew_fail(error, error->code, "%s of %s: %s", fbx_property_names[property],
                              take->asset->bones[node].name, error->message);
    }
    while (*last) last = &(*last)->next;
    *last = channel;
    return true;
}

bool fbx_take_adopt(fbx_take *take, fbx_link *link, sinew_error *error) {
    *fbx_take_channel(take, (uint32_t)link->target->node, property_of(link)) = NULL;
    return add_channel(take, &base_layer, link, error);
}

static bool refuse_moving_pivot(const fbx_take *take, const fbx_link *link, sinew_error *error) {
    static const char *const fixed[] = {"PreRotation",   "PostRotation",  "RotationOffset",
                                        "RotationPivot", "ScalingOffset", "ScalingPivot"};
    for (size_t i = 0; i < sizeof fixed / sizeof *fixed; i++)
        if (span_equals(link->property, fixed[i]) &&
            fbx_find_source(link->source, "AnimationCurve", NULL))
            return asset_malformed(error,
                                   "%s of %s has keys, which are not read; bake it on export",
                                   fixed[i], take->asset->bones[link->target->node].name);
    return true;
}

static bool read_layer(fbx_take *take, fbx_object *object, bool has_solo, sinew_error *error) {
    const fbx_record *record = object->record;
    fbx_layer *layer;
    if (!TAKE(&take->memory, layer, 1, error)) return false;
    double mode = fbx_property_number(record, "BlendMode", BLEND_ADD);
    *layer = (fbx_layer){
        .is_base = !take->base_layer,
        .mode = mode == BLEND_ADD        ? BLEND_ADD
                : mode == BLEND_OVERRIDE ? BLEND_OVERRIDE
                                         : BLEND_PASS_THROUGH,
        .composes_rotation = fbx_property_number(record, "RotationAccumulationMode", 0) == 0,
        .multiplies_scale = fbx_property_number(record, "ScaleAccumulationMode", 0) == 0,
        .weight = fbx_property_number(record, "Weight", 100),
    };
    layer->silent = fbx_property_number(record, "Mute", 0) != 0 ||
                    (has_solo && !layer->is_base && fbx_property_number(record, "Solo", 0) == 0);
    if (layer->is_base) take->base_layer = object;
    FBX_EACH_SOURCE(member, object) {
        if (!fbx_is(member->source->record, "AnimationCurveNode")) continue;
        if (span_equals(member->property, "Weight") &&
            !read_curve(take, member->source, "d|Weight", &layer->weight_curve, error))
            return false;
        if (member->property.size) continue;
        FBX_EACH_TARGET(link, member->source) {
            take->blend_shape_channels +=
                span_equals(link->property, "DeformPercent") && member->source->sources;
            if (link->target->node < 0) continue;
            if (property_of(link) < TRACK_PROPERTIES ? !add_channel(take, layer, link, error)
                                                     : !refuse_moving_pivot(take, link, error))
                return false;
        }
    }
    return true;
}

// A take that states no span has that of its keys.
static void read_span(fbx_take *take, const fbx_record *stack) {
    double ticks = take->asset->fbx->ticks_per_second;
    take->start =
        (double)fbx_integer(fbx_property(stack, "LocalStart"), FBX_PROPERTY_VALUE, 0) / ticks;
    take->end =
        (double)fbx_integer(fbx_property(stack, "LocalStop"), FBX_PROPERTY_VALUE, 0) / ticks;
    if (take->end > take->start) return;
    take->end = take->start;
    if (take->densest) take->start = take->end = take->densest->keys[0].time;
    for (size_t i = 0; i < (size_t)take->asset->node_count * TRACK_PROPERTIES; i++) {
        for (const fbx_channel *channel = take->channels[i]; channel; channel = channel->next) {
            for (const fbx_curve *curve = channel->curves; curve < channel->curves + 3; curve++) {
                if (curve->key_count == 0) continue;
                take->start = fmin(take->start, curve->keys[0].time);
                take->end = fmax(take->end, curve->keys[curve->key_count - 1].time);
            }
        }
    }
}

bool fbx_take_open(fbx_take *take, const character_asset *asset, uint32_t index,
                   sinew_error *error) {
    const fbx_object *stack = asset->fbx->stacks[index].object;
    *take =
        (fbx_take){.asset = asset, .memory = sinew_arena_within(asset->memory.limit, "the take")};
    if (!TAKE(&take->memory, take->channels, (size_t)asset->node_count * TRACK_PROPERTIES, error))
        return false;
    bool has_solo = false;
    FBX_EACH_SOURCE(link, stack)
    has_solo |= fbx_property_number(link->source->record, "Solo", 0) != 0;
    FBX_EACH_SOURCE(link, stack) {
        if (fbx_is(link->source->record, "AnimationLayer") &&
            !read_layer(take, link->source, has_solo, error))
            return false;
    }
    read_span(take, stack->record);
    return true;
}

void fbx_take_close(fbx_take *take) { sinew_arena_release(&take->memory); }

static double power(double base, double exponent) {
    if (exponent == 0 || exponent == 1) return exponent == 0 ? 1 : base;
    return copysign(pow(fabs(base), exponent), base);
}

static vec3 powers(vec3 base, double exponent) {
    return (vec3){power(base.x, exponent), power(base.y, exponent), power(base.z, exponent)};
}

static vec3 blend(const fbx_layer *layer, track_property property, int order, double time,
                  vec3 below, vec3 value) {
    if (layer->is_base || layer->mode == BLEND_OVERRIDE) return value;
    const fbx_curve *curve = &layer->weight_curve;
    double weight =
        saturate((curve->key_count ? fbx_curve_sample(curve, time) : layer->weight) / 100);
    bool adds = layer->mode == BLEND_ADD;
    if (property == TRACK_ROTATION && layer->composes_rotation) {
        quat from = fbx_euler_to_quat(below, order), to = fbx_euler_to_quat(value, order);
        return fbx_quat_to_euler(quat_slerp(from, adds ? quat_mul(from, to) : to, weight), order,
                                 below);
    }
    if (property == TRACK_SCALE && layer->multiplies_scale)
        return fbx_multiply(powers(below, adds ? 1 : 1 - weight), powers(value, weight));
    return adds ? vec3_move(below, value, weight) : vec3_lerp(below, value, weight);
}

fbx_local fbx_take_sample(const fbx_take *take, uint32_t node, double time) {
    const fbx_transform *transform = &take->asset->fbx->models[node].transform;
    fbx_local local = transform->rest;
    for (track_property property = 0; property < TRACK_PROPERTIES; property++) {
        for (const fbx_channel *c = *fbx_take_channel(take, node, property); c; c = c->next) {
            if (c->layer->silent) continue;
            double value[3];
            for (int axis = 0; axis < 3; axis++)
                value[axis] = c->curves[axis].key_count ? fbx_curve_sample(&c->curves[axis], time)
                                                        : c->fallbacks[axis];
            local.of[property] = blend(c->layer, property, transform->order, time,
                                       local.of[property], (vec3){value[0], value[1], value[2]});
        }
    }
    return local;
}

// The scene's rate, unless the keys lie evenly on another, as captured motion often does.
static bool choose_rate(fbx_take *take, anim_clip *clip, sinew_error *error) {
    enum { FEWEST_KEYS = 4 };
    clip->rate = take->asset->fbx->frame_rate;
    const fbx_curve *curve = take->densest;
    if (!curve || curve->key_count < FEWEST_KEYS) return true;
    float *times;
    if (!TAKE(&take->memory, times, curve->key_count, error)) return false;
    for (uint32_t i = 0; i < curve->key_count; i++)
        times[i] = (float)(curve->keys[i].time - curve->keys[0].time);
    double even = keys_even_rate(times, curve->key_count);
    if (even > 0 && (even > 2 * clip->rate || fabs(remainder(clip->rate / even, 1)) > 1e-4))
        clip->rate = even;
    return true;
}

typedef struct {
    character_asset *asset;
    const fbx_take *take;
    frame_grid grid;
    bool *moves;            // by node
    fbx_parent *hands;      // by node, in this frame
    sinew_transform *first; // by node
    float **values;         // by node and property; NULL while it is as in the first frame
} take_sampler;

static bool record_property(take_sampler *sampler, uint32_t node, track_property property,
                            uint32_t frame, const float *value, sinew_error *error) {
    size_t width = track_width(property), size = width * sizeof *value;
    float **values = &sampler->values[(size_t)node * TRACK_PROPERTIES + property];
    const float *first = transform_property(&sampler->first[node], property);
    if (!*values) {
        if (memcmp(value, first, size) == 0) return true;
        if (!TAKE(&sampler->asset->memory, *values, sampler->grid.count * width, error))
            return false;
        for (size_t before = 0; before < frame; before++)
            memcpy(*values + before * width, first, size);
    }
    memcpy(*values + frame * width, value, size);
    return true;
}

static bool sample_frame(take_sampler *sampler, uint32_t frame, sinew_error *error) {
    const character_asset *asset = sampler->asset;
    double time = sampler->take->start + frame_time(&sampler->grid, frame);
    for (uint32_t i = 0; i < asset->node_count; i++) {
        uint32_t node = asset->order[i];
        if (!sampler->moves[node]) continue;
        int32_t parent = asset->bones[node].parent;
        fbx_local local = fbx_take_sample(sampler->take, node, time);
        sinew_transform bone =
            fbx_to_bone(&asset->fbx->models[node].transform, &local,
                        parent >= 0 && sampler->moves[parent] ? &sampler->hands[parent]
                                                              : fbx_rest_parent(asset, node),
                        &sampler->hands[node]);
        if (frame == 0) sampler->first[node] = bone;
        for (track_property property = 0; property < TRACK_PROPERTIES; property++)
            if (!record_property(sampler, node, property, frame,
                                 transform_property(&bone, property), error))
                return false;
    }
    return true;
}

// A property that never changes gets one key, if it has a channel or is not at rest.
static void list_tracks(const take_sampler *sampler, uint32_t node, anim_clip *clip) {
    for (track_property property = 0; property < TRACK_PROPERTIES; property++) {
        float *values = sampler->values[(size_t)node * TRACK_PROPERTIES + property];
        const float *first = transform_property(&sampler->first[node], property);
        const float *rest = transform_property(&sampler->asset->bones[node].rest, property);
        if (!values && !*fbx_take_channel(sampler->take, node, property) &&
            memcmp(first, rest, track_width(property) * sizeof *first) == 0)
            continue;
        if (values && property == TRACK_ROTATION)
            track_align_rotations(values, sampler->grid.count);
        clip->tracks[clip->track_count++] = (anim_track){node,
                                                         property,
                                                         TRACK_LINEAR,
                                                         values ? sampler->grid.count : 1,
                                                         sampler->grid.times,
                                                         values ? values : first};
    }
}

static bool sample_take(character_asset *asset, fbx_take *take, anim_clip *clip,
                        sinew_error *error) {
    take_sampler sampler = {.asset = asset, .take = take};
    size_t count = asset->node_count, moving = 0;
    double rate = asset->sample_rate > 0 ? asset->sample_rate : clip->rate;
    if (!frame_grid_init(&sampler.grid, clip, rate, &asset->memory, error) ||
        !TAKE(&take->memory, sampler.moves, count, error) ||
        !TAKE(&take->memory, sampler.hands, count, error) ||
        !TAKE(&take->memory, sampler.values, count * TRACK_PROPERTIES, error) ||
        !TAKE(&asset->memory, sampler.first, count, error))
        return false;
    if ((double)count * sampler.grid.count > MAX_SAMPLES)
        return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "%u frames of %zu nodes are too many",
                          sampler.grid.count, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t node = asset->order[i];
        int32_t parent = asset->bones[node].parent;
        bool moves =
            parent >= 0 && sampler.moves[parent] && asset->fbx->models[parent].transform.withholds;
        for (track_property property = 0; property < TRACK_PROPERTIES; property++)
            moves |= *fbx_take_channel(take, node, property) != NULL;
        moving += sampler.moves[node] = moves;
    }
    for (uint32_t frame = 0; frame < sampler.grid.count; frame++)
        if (!sample_frame(&sampler, frame, error)) return false;
    if (!TAKE(&asset->memory, clip->tracks, moving * TRACK_PROPERTIES, error)) return false;
    for (uint32_t node = 0; node < count; node++)
        if (sampler.moves[node]) list_tracks(&sampler, node, clip);
    return true;
}

bool fbx_read_clip(character_asset *asset, anim_clip *clip, sinew_error *error) {
    fbx_take take;
    bool ok = fbx_take_open(&take, asset, clip->index, error) && choose_rate(&take, clip, error);
    clip->other_channels = take.blend_shape_channels;
    clip->origin = take.start;
    clip->end = take.end - take.start;
    ok = ok && sample_take(asset, &take, clip, error);
    fbx_take_close(&take);
    return ok || sinew_fail(error, error->code, "take %s: %s", clip->name, error->message);
}
