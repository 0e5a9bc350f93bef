#include "bake/report.h"

enum { REPORT_VERSION = 1 };

// Beyond these, a clip gets a warning.
#define TREMBLING_DEGREES 2
#define BLENDED_DEGREES 5

typedef struct {
    double value;
    int32_t node; // -1: none
    uint32_t frame;
} worst_moment;

static void set_moment(const bake_take *take, json_object *entry, const char *unit,
                       worst_moment moment) {
    const character_asset *asset = take->job->asset;
    bool found = moment.node >= 0 && (uint32_t)moment.node < asset->node_count;
    json_set_number(entry, unit, moment.value);
    json_set_text(entry, "bone", found ? asset->bones[moment.node].name : NULL);
    json_set(entry, "frame", found ? json_object_new_int64(moment.frame) : NULL);
}

static worst_moment deepest_penetration(const bake_take *take) {
    worst_moment worst = {.node = -1};
    for (uint32_t frame = 0; frame < take->frame_count; frame++) {
        sinew_penetration each = take->pass.penetration[frame];
        if (each.depth > worst.value) worst = (worst_moment){each.depth, each.bone, frame};
    }
    return worst;
}

static vec3 turn_into(const bake_take *take, uint32_t output, uint32_t frame) {
    quat from = quat_load(take_row(take, &take->pass, frame - 1)[output].rotation);
    quat to = quat_load(take_row(take, &take->pass, frame)[output].rotation);
    return quat_to_turn(quat_mul(to, quat_inverse(from)));
}

// Trembling is a bone's angular acceleration reversing in every one of several frames, which no
// swing or impact does. A zigzag of amplitude A has accelerations of 4 A.
static worst_moment worst_trembling(const bake_take *take) {
    enum { RUN = 5 };
    worst_moment worst = {.node = -1};
    for (uint32_t output = 0; output < take->job->output_count; output++) {
        double sizes[RUN] = {0};
        vec3 speed = {0}, change = {0};
        for (uint32_t frame = 1, run = 0; frame < take->frame_count; frame++) {
            vec3 new_speed = turn_into(take, output, frame);
            vec3 new_change = frame > 1 ? vec3_sub(new_speed, speed) : (vec3){0};
            run = vec3_dot(new_change, change) < 0 ? run + 1 : 1;
            speed = new_speed;
            change = new_change;
            double least = sizes[frame % RUN] = vec3_length(change);
            for (int i = 0; i < RUN; i++) least = fmin(least, sizes[i]);
            double degrees = least / 4 * DEGREES_PER_RADIAN;
            if (run >= RUN && degrees > worst.value)
                worst = (worst_moment){degrees, (int32_t)take->job->outputs[output],
                                       frame - 1 - RUN / 2};
        }
    }
    return worst;
}

static json_object *describe_loop(const bake_take *take) {
    json_object *loop = json_object_new_object();
    json_set_text(loop, "end", take->cycle.end == CYCLE_OPEN ? "open" : "repeated");
    json_set_number(loop, "period", take->cycle.period);
    json_set(loop, "root_motion", json_object_new_boolean(take->cycle.carrier_count > 0));
    json_set_integer(loop, "cycles", take->laps.done);
    json_set_number(loop, "blended_degrees", take->laps.difference * DEGREES_PER_RADIAN);
    json_set_number(loop, "seam_degrees", take->laps.seam * DEGREES_PER_RADIAN);
    return loop;
}

static void add_warnings(const bake_take *take, worst_moment trembling) {
    if (take->pass.teleports)
        json_append_text(take->warnings, "a chain teleports in %u of its frames",
                         take->pass.teleports);
    if (trembling.value > TREMBLING_DEGREES)
        json_append_text(take->warnings, "%s trembles by %.1f degrees at frame %u",
                         take->job->asset->bones[trembling.node].name, trembling.value,
                         trembling.frame);
    if (take->laps.difference * DEGREES_PER_RADIAN > BLENDED_DEGREES)
        json_append_text(take->warnings,
                         "the motion does not repeat after %u cycles, so up to %.0f degrees are "
                         "blended out; more damping would settle it",
                         take->laps.done, take->laps.difference * DEGREES_PER_RADIAN);
}

static void report_cuts(const bake_take *take, json_object *list) {
    const cut_meter *meter = take->job->meter;
    for (uint32_t garment = 0; garment < meter->garment_count; garment++) {
        worst_moment worst = {.node = -1};
        double sum = 0;
        uint32_t showing = 0;
        for (uint32_t frame = 0; frame < take->frame_count; frame++) {
            garment_cut each = take->cuts[(size_t)frame * meter->garment_count + garment];
            if (each.length > worst.value) worst = (worst_moment){each.length, each.bone, frame};
            sum += each.length;
            showing += each.length > VISIBLE_CUT * meter->figure_size;
        }
        json_object *entry = json_append_object(list);
        json_set_text(entry, "garment", meter->garments[garment].name);
        set_moment(take, entry, "length", worst);
        json_set_number(entry, "mean", sum / take->frame_count);
        json_set_integer(entry, "frames_showing", showing);
    }
}

void bake_report_clip(const bake_take *take) {
    json_object *clip = json_append_object(take->job->clip_reports);
    worst_moment trembling = worst_trembling(take);
    add_warnings(take, trembling);
    json_set_text(clip, "name", take->clip->name);
    json_set_number(clip, "start", take->clip->start);
    json_set_number(clip, "duration", take->clip->end - take->clip->start);
    json_set_number(clip, "fps", take->rate);
    json_set_integer(clip, "frames", take->frame_count);
    json_set_integer(clip, "keys", (int64_t)take->keys_written);
    set_moment(take, json_ensure_object(clip, "penetration"), "depth", deepest_penetration(take));
    set_moment(take, json_ensure_object(clip, "trembling"), "degrees", trembling);
    json_set(clip, "cuts", NULL);
    if (take->job->meter) report_cuts(take, json_ensure_list(clip, "cuts"));
    json_set(clip, "loop", take->loops ? describe_loop(take) : NULL);
    json_set_integer(clip, "teleports", take->pass.teleports);
    json_set(clip, "warnings", json_object_get(take->warnings));
    json_set_number(clip, "seconds", take->seconds);
}

static double depth_of(json_object *clip) {
    return json_number(json_member(json_member(clip, "penetration"), "depth"), 0);
}

static bool passes_penetration(const bake_job *job) {
    double limit = job->options->max_penetration;
    json_object *worst = NULL;
    uint32_t failed = 0;
    for (uint32_t i = 0; limit >= 0 && i < json_count(job->clip_reports); i++) {
        json_object *clip = json_item(job->clip_reports, i);
        failed += depth_of(clip) > limit;
        if (depth_of(clip) > depth_of(worst)) worst = clip;
    }
    if (!failed) return true;
    json_object *moment = json_member(worst, "penetration");
    return sinew_fail(job->error, SINEW_LIMIT_EXCEEDED,
                      "%u of %u clips sink deeper than --max-penetration %g, so %s is not "
                      "written. The worst is %s: %s by %.3g bone lengths at frame %.0f",
                      failed, job->clip_count, limit, job->options->output,
                      json_text(json_member(worst, "name")), json_text(json_member(moment, "bone")),
                      depth_of(worst), json_number(json_member(moment, "frame"), 0));
}

static double length_of(json_object *cut) { return json_number(json_member(cut, "length"), 0); }

json_object *bake_longest_cut(json_object *clip) {
    json_object *cuts = json_member(clip, "cuts"), *longest = NULL;
    for (uint32_t i = 0; i < json_count(cuts); i++)
        if (length_of(json_item(cuts, i)) > length_of(longest)) longest = json_item(cuts, i);
    return longest;
}

static bool passes_cut(const bake_job *job) {
    double limit = job->options->max_cut;
    json_object *worst = NULL;
    uint32_t failed = 0;
    for (uint32_t i = 0; limit >= 0 && i < json_count(job->clip_reports); i++) {
        json_object *clip = json_item(job->clip_reports, i);
        failed += length_of(bake_longest_cut(clip)) > limit;
        if (length_of(bake_longest_cut(clip)) > length_of(bake_longest_cut(worst))) worst = clip;
    }
    if (!failed) return true;
    json_object *cut = bake_longest_cut(worst);
    return sinew_fail(job->error, SINEW_LIMIT_EXCEEDED,
                      "%u of %u clips have a cut longer than --max-cut %g, so %s is not written. "
                      "The worst is %s: %s cuts %s along %.3g m at frame %.0f",
                      failed, job->clip_count, limit, job->options->output,
                      json_text(json_member(worst, "name")), json_text(json_member(cut, "bone")),
                      json_text(json_member(cut, "garment")), length_of(cut),
                      json_number(json_member(cut, "frame"), 0));
}

bool bake_passes_gate(const bake_job *job) { return passes_penetration(job) && passes_cut(job); }

json_object *bake_report(const bake_job *job, bool passed) {
    json_object *report = json_object_new_object();
    json_set_integer(report, "version", REPORT_VERSION);
    json_set_text(report, "input", job->options->input);
    json_set_text(report, "output", job->options->output);
    json_set_text(report, "physics", job->physics_path);
    json_set_number(report, "solver_revision",
                    sinew_reply_number(sinew_client_hello(job->client), "solver_revision", 0));
    json_set(report, "passed", json_object_new_boolean(passed));
    json_set_integer(report, "chains", json_count(json_member(job->physics, "chains")));
    json_set_integer(report, "bones", job->output_count);
    json_set(report, "warnings", json_object_get(job->asset->warnings));
    json_set_number(report, "seconds", bake_clock() - job->started);
    json_set(report, "clips", json_object_get(job->clip_reports));
    return report;
}
