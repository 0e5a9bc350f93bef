#include "clients/assets/fbx/curve.h"

#include <math.h>
#include <string.h>

// The bits of KeyAttrFlags. Some mean one thing for a stepped key and another for a cubic one.
enum {
    KEY_STEPPED = 0x2,
    KEY_LINEAR = 0x4,
    KEY_CUBIC = 0x8,
    KEY_STEPS_AT_ONCE = 0x100,
    TANGENT_TCB = 0x200,
    TANGENT_USER = 0x400,
    TANGENT_CLAMPED = 0x1000,
    TANGENT_IGNORES_TIME = 0x2000,
    TANGENT_NO_OVERSHOOT = 0x4000,
    WEIGHTED_START = 0x1000000,
    WEIGHTED_END = 0x2000000,
    HAS_VELOCITY = 0x30000000,
};

enum { KEY_VERSION = 4009, ATTRIBUTE_FLOATS = 4, BISECTIONS = 40, USUAL_WEIGHTS = 0x0D050D05 };

#define WEIGHT_UNIT 1e-4f
#define THIRD (1.0f / 3)
// A frame that means to hit a key must not fall just short of it, or a step would come late.
#define TIME_SLACK 1e-7

typedef struct {
    fbx_array times, values, flags, attributes, run_lengths;
} curve_arrays;

static bool refuse(const fbx_record *record, const char *cause, sinew_error *error) {
    return sinew_fail(error, SINEW_INVALID_PARAMS, "the curve at byte %zu %s", record->offset,
                      cause);
}

static void read_attribute(const curve_arrays *arrays, size_t index, fbx_key *key) {
    key->flags = (uint32_t)fbx_array_integer(&arrays->flags, index);
    const unsigned char *stored =
        arrays->attributes.data + index * ATTRIBUTE_FLOATS * sizeof(float);
    uint16_t weights[2]; // in the bytes of the third float
    memcpy(key->slopes, stored, sizeof key->slopes);
    memcpy(weights, stored + sizeof key->slopes, sizeof weights);
    key->weights[0] = key->flags & WEIGHTED_START ? fminf(weights[0] * WEIGHT_UNIT, 1) : THIRD;
    key->weights[1] = key->flags & WEIGHTED_END ? fminf(weights[1] * WEIGHT_UNIT, 1) : THIRD;
}

static double chord_slope(const fbx_key *from, const fbx_key *to) {
    return to->time > from->time ? (to->value - from->value) / (to->time - from->time) : 0;
}

// The slope at a key whose tangents the file leaves to the reader.
static float automatic_slope(const fbx_curve *curve, uint32_t index) {
    const fbx_key *key = &curve->keys[index];
    const fbx_key *before = index > 0 ? key - 1 : key;
    const fbx_key *after = index + 1 < curve->key_count ? key + 1 : key;
    double slope = chord_slope(before, after);
    double in = chord_slope(before, key), out = chord_slope(key, after);
    if (before == key || after == key) return key->flags & TANGENT_NO_OVERSHOOT ? 0 : (float)slope;
    if (key->flags & TANGENT_CLAMPED && (in == 0 || out == 0)) return 0;
    if (!(key->flags & TANGENT_IGNORES_TIME) && after->time > before->time) {
        double share = (key->time - before->time) / (after->time - before->time);
        slope = (slope + in + (out - in) * share) / 2;
    }
    if (!(key->flags & TANGENT_NO_OVERSHOOT)) return (float)slope;
    if (in * out <= 0) return 0;
    double steepest = fmin(fabs(in) / before->weights[1], fabs(out) / key->weights[0]);
    return (float)copysign(fmin(fabs(slope), steepest), slope);
}

static bool fill_tangents(const fbx_record *record, fbx_curve *curve, sinew_error *error) {
    for (uint32_t i = 0; i < curve->key_count; i++) {
        fbx_key *key = &curve->keys[i];
        if (!(key->flags & KEY_CUBIC)) continue;
        if (key->flags & TANGENT_TCB)
            return refuse(record, "has TCB keys, which are not read; resample it on export", error);
        if (key->flags & HAS_VELOCITY)
            return refuse(
                record, "has tangent velocities, which are not read; resample it on export", error);
        if (!isfinite(key->slopes[0]) || !isfinite(key->slopes[1]))
            return refuse(record, "has a tangent that is not finite", error);
        if (key->flags & TANGENT_USER) continue;
        key->slopes[0] = automatic_slope(curve, i);
        if (i > 0) key[-1].slopes[1] = key->slopes[0];
    }
    return true;
}

static char read_extrapolation(const fbx_record *record, const char *name) {
    return (char)fbx_integer(fbx_child(fbx_child(record, name), "Type"), 0, 'C');
}

bool fbx_curve_read(const fbx_record *record, double ticks_per_second, sinew_arena *memory,
                    fbx_curve *curve, sinew_error *error) {
    curve_arrays a;
    if (!fbx_read_array(record, "KeyTime", memory, &a.times, error) ||
        !fbx_read_array(record, "KeyValueFloat", memory, &a.values, error) ||
        !fbx_read_array(record, "KeyAttrFlags", memory, &a.flags, error) ||
        !fbx_read_array(record, "KeyAttrDataFloat", memory, &a.attributes, error) ||
        !fbx_read_array(record, "KeyAttrRefCount", memory, &a.run_lengths, error))
        return false;
    if (a.values.count != a.times.count || a.run_lengths.count != a.flags.count ||
        a.attributes.count != (size_t)a.flags.count * ATTRIBUTE_FLOATS ||
        (a.flags.count && a.attributes.type != 'f' && a.attributes.type != 'i'))
        return refuse(record, "is damaged: its arrays do not match", error);
    *curve = (fbx_curve){a.times.count, NULL, read_extrapolation(record, "Pre-Extrapolation"),
                         read_extrapolation(record, "Post-Extrapolation")};
    if (!TAKE(memory, curve->keys, curve->key_count, error)) return false;
    fbx_key key = {.time = -INFINITY, .flags = KEY_LINEAR};
    int64_t left_in_run = 0;
    for (uint32_t i = 0, run = 0; i < curve->key_count; i++) {
        for (; left_in_run <= 0 && run < a.flags.count; run++) {
            left_in_run = fbx_array_integer(&a.run_lengths, run);
            read_attribute(&a, run, &key);
        }
        left_in_run -= left_in_run > 0;
        double time = (double)fbx_array_integer(&a.times, i) / ticks_per_second;
        if (time < key.time) return refuse(record, "has key times that run backwards", error);
        key.time = time;
        key.value = (float)fbx_array_number(&a.values, i);
        if (!isfinite(key.value)) return refuse(record, "has a value that is not finite", error);
        curve->keys[i] = key;
    }
    return fill_tangents(record, curve, error);
}

static double bezier(double a, double b, double c, double d, double t) {
    double u = 1 - t;
    return u * u * (u * a + 3 * t * b) + t * t * (3 * u * c + t * d);
}

static double sample_span(const fbx_key *key, double time) {
    const fbx_key *next = key + 1;
    double span = next->time - key->time, t = (time - key->time) / span;
    if (key->flags & KEY_STEPPED) return key->flags & KEY_STEPS_AT_ONCE ? next->value : key->value;
    if (!(key->flags & KEY_CUBIC)) return key->value + t * ((double)next->value - key->value);
    if (key->flags & (WEIGHTED_START | WEIGHTED_END)) {
        double low = 0, high = 1;
        for (int i = 0; i < BISECTIONS; i++) {
            double middle = (low + high) / 2;
            *(bezier(0, key->weights[0], 1 - key->weights[1], 1, middle) < t ? &low : &high) =
                middle;
        }
        t = low;
    }
    return bezier(key->value, key->value + span * key->weights[0] * key->slopes[0],
                  next->value - span * key->weights[1] * key->slopes[1], next->value, t);
}

static double sample_within(const fbx_curve *curve, double time) {
    uint32_t low = 0, high = curve->key_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(curve->keys[middle].time <= time + TIME_SLACK ? &low : &high) = middle;
    }
    const fbx_key *key = &curve->keys[low];
    bool on_key = low + 1 == curve->key_count || time <= key->time + TIME_SLACK;
    return on_key ? key->value : sample_span(key, time);
}

double fbx_curve_sample(const fbx_curve *curve, double time) {
    const fbx_key *first = curve->keys, *last = first + curve->key_count - 1;
    double period = last->time - first->time;
    bool early = time<first->time - TIME_SLACK, late = time> last->time + TIME_SLACK;
    if ((!early && !late) || period <= 0) return sample_within(curve, time);
    double cycles = floor((time - first->time) / period), phase = time - cycles * period;
    const fbx_key *end = early ? first : last, *span = early ? first : last - 1;
    switch (early ? curve->before : curve->after) {
    case 'R': return sample_within(curve, phase);
    case 'A': return sample_within(curve, phase) + cycles * ((double)last->value - first->value);
    case 'M':
        return sample_within(curve,
                             fmod(cycles, 2) != 0 ? first->time + last->time - phase : phase);
    case 'K':
        if (span->flags & KEY_STEPPED) return end->value;
        return end->value +
               (time - end->time) *
                   (span->flags & KEY_CUBIC ? span->slopes[late] : chord_slope(span, span + 1));
    default: return end->value;
    }
}

void fbx_curve_write(fbx_tree *tree, fbx_record *record, uint32_t key_count, const int64_t *times,
                     const float *values) {
    const uint32_t flags = KEY_LINEAR | TANGENT_USER, one = 1;
    const uint32_t attributes[ATTRIBUTE_FLOATS] = {0, 0, USUAL_WEIGHTS, 0};
    fbx_add(tree, record, "Default", "D", (double)values[0]);
    fbx_add(tree, record, "KeyVer", "I", KEY_VERSION);
    fbx_add(tree, record, "KeyTime", "l", key_count, times);
    fbx_add(tree, record, "KeyValueFloat", "f", key_count, values);
    fbx_add(tree, record, "KeyAttrFlags", "i", one, &flags);
    fbx_add(tree, record, "KeyAttrDataFloat", "f", (uint32_t)ATTRIBUTE_FLOATS, attributes);
    fbx_add(tree, record, "KeyAttrRefCount", "i", one, &key_count);
}
