#include "clients/godot/nodes/character.h"

#include "clients/godot/nodes/definition.h"
#include "clients/godot/nodes/overlay.h"
#include "solver/base/minmax.h"

#include <math.h>

enum { CLOCK_MANUAL = 2, DETAIL_LEVELS = 16 };

// Animation and chains carry bones this much beyond their reach at rest.
static const float REACH_MARGIN = 1.5f;

static character *character_of_actor(actor *who) { return (character *)who->owner; }

void character_restart(character *self) {
    if (self->stage) stage_unload(self->stage, &self->actor);
    follower_close(self->follower);
    free(self->actor.pose);
    free(self->animated);
    free(self->modified);
    free(self->tails);
    self->follower = NULL;
    self->actor.pose = self->animated = self->modified = NULL;
    self->actor.pose_count = 0;
    self->tails = NULL;
    self->place = -1;
}

static bool comes_after_modifiers(character *self) {
    for (int64_t i = 0; i < self->place; i++)
        if (is_a(CALL(of_object(self->skeleton), "get_child", of_integer(i)), "SkeletonModifier3D"))
            return true;
    return false;
}

static bool find_skeleton(character *self) {
    godot_object *skeleton = NULL;
    FAST_CALL(self->base.object, get_skeleton, &skeleton, NULL);
    int64_t version = skeleton ? engine_integer(skeleton, godot.get_version) : 0, place = 0;
    if (skeleton != self->skeleton || version != self->skeleton_version) character_restart(self);
    self->skeleton = skeleton;
    self->skeleton_version = version;
    if (!skeleton) return false;
    FAST_CALL(self->base.object, get_index, &place, &(uint8_t){false});
    if (place != self->place) {
        self->place = place;
        self->actor.prefers_own_turn = comes_after_modifiers(self);
    }
    return true;
}

static float reach_of(const sinew_remote_def *def) {
    const affine *frames = skeleton_rest_frames(def->bones, def->bone_count);
    float reach = 0;
    for (uint32_t i = 2; i < def->bone_count; i++)
        reach = fmaxf(reach, norm(offset_from(frames[i].origin, frames[1].origin)));
    return reach;
}

static void load(character *self, json_object *document, sinew_remote_def def) {
    actor *who = &self->actor;
    const char *tails = json_object_to_json_string(json_at(document, "tails"));
    if (!self->tails || strcmp(tails, self->tails) != 0) {
        stage_unload(self->stage, who);
        who->is_stale = false;
        free(self->tails);
        self->tails = strcpy(allocate(strlen(tails), 1), tails);
    }
    if (!who->pose) who->pose = allocate(who->pose_count = def.bone_count, sizeof *who->pose);
    self->reach = reach_of(&def);
    if (*as_text(&self->rig_name)) def.name = as_text(&self->rig_name);
    for (uint32_t i = 0; i < self->grips.count; i++)
        ((grip *)self->grips.items[i])->is_resolved = false;
    stage_set_sharing(self->stage, who, definition_shares(document));
    node_report(&self->base, NULL);
    stage_load(self->stage, who, &def);
}

static void define(actor *who) {
    character *self = character_of_actor(who);
    if (self->is_following || !find_skeleton(self)) return;
    who->is_stale = false;
    // A JSON does not tell when a script gives it other data.
    tuning_read(&self->tuning, &self->document);
    if (!self->tuning.text) {
        stage_unload(self->stage, who);
        who->is_stale = false;
        node_report(&self->base,
                    godot.is_editor ? "Press Set Up, or give it a .sinew.json file as its document."
                                    : NULL);
        return;
    }
    sinew_error error;
    sinew_remote_def def;
    json_object *document = tuning_document(&self->tuning, &error);
    if (document && definition_make(self->skeleton, document, self->share_colliders, &def, &error))
        load(self, document, def);
    else
        node_report(&self->base, error.message);
    json_object_put(document);
}

static float choose_detail(character *self, const camera_view *camera) {
    double share = 1, near = self->full_detail_distance, far = self->no_detail_distance;
    bool is_seen = engine_flag(self->skeleton, godot.is_visible_in_tree);
    if (camera->exists && self->actor.pose_count > 1) {
        const sinew_transform *pose = self->actor.pose;
        vec3 center = moved(child_frame(WORLD, &pose[0]), load3(pose[1].translation));
        for (int i = 0; i < 6; i++)
            is_seen &= dot(camera->planes[i].normal, center) - camera->planes[i].distance <
                       REACH_MARGIN * self->reach;
        double distance = norm(sub(center, camera->eye));
        if (far > 0 && distance > near)
            share = distance < far ? (far - distance) / (far - near) : 0;
    }
    share = ceil(share * DETAIL_LEVELS) / DETAIL_LEVELS;
    if (!is_seen) share = fmin(share, self->unseen_detail);
    return (float)fmin(fmax(self->detail * share, 0), 1);
}

static void resolve(character *self, grip *hold) {
    const actor *who = &self->actor;
    const char *name = as_text(hold->bone_name);
    int64_t bone = 1 + as_integer(CALL(of_object(self->skeleton), "find_bone", of_text(name)));
    hold->is_resolved = true;
    hold->bone = 0;
    for (uint32_t i = 0; i < who->output_count; i++)
        if (who->outputs[i] == bone) hold->bone = (uint32_t)bone;
    node_report(hold->owner, hold->bone ? NULL
                                        : scope_format(bone ? "bone: '%s' is in no chain"
                                                            : "bone: no bone is named '%s'",
                                                       name));
}

static void gather_pins(character *self) {
    actor *who = &self->actor;
    uint32_t count = 0;
    for (uint32_t i = 0; i < self->grips.count; i++) {
        grip *hold = self->grips.items[i];
        if (!hold->is_resolved) resolve(self, hold);
        point target = global_frame(hold->owner->object).origin;
        if (!hold->bone || !(*hold->strength > 0)) continue;
        if (count == SINEW_MAX_PINS)
            node_report(hold->owner,
                        scope_format("a character takes %d pins at most", SINEW_MAX_PINS));
        else if (!isfinite(target.x + target.y + target.z))
            node_report(hold->owner, "its position is not finite");
        else
            who->pins[count++] = (sinew_pin){
                hold->bone, (float)fmin(*hold->strength, 1), {target.x, target.y, target.z}};
    }
    who->step.sets_pins |= count > 0 || who->step.pin_count > 0;
    who->step.pin_count = count;
}

// The modifiers before this one have yet to run, so the bones that they moved are as last frame.
static void anticipate_modifiers(character *self) {
    actor *who = &self->actor;
    if (!self->animated) self->animated = allocate(who->pose_count, sizeof *who->pose);
    for (uint32_t i = 1; i < who->pose_count; i++) {
        bool was_moved = self->modified &&
                         memcmp(&self->animated[i], &self->modified[i], sizeof *who->pose) != 0;
        self->animated[i] = who->pose[i];
        if (was_moved) who->pose[i] = self->modified[i];
    }
}

static bool is_due(character *self, const cue *turn) {
    return !self->actor.has_stepped && turn->clock != CLOCK_MANUAL &&
           engine_flag(self->base.object, godot.is_active) && find_skeleton(self) &&
           engine_flag(self->skeleton, godot.can_process) &&
           engine_integer(self->skeleton, godot.get_modifier_callback_mode_process) ==
               turn->clock &&
           (turn->has_shared || !self->actor.prefers_own_turn);
}

// Reading its pose would then be most of its cost, and only others' chains could want that.
static bool has_faded_out(const character *self) {
    const actor *who = &self->actor;
    return who->step.detail == 0 && !who->step.sets_detail && !self->has_changed_pose &&
           !who->shares;
}

static bool join_step(actor *who, const cue *turn) {
    character *self = character_of_actor(who);
    if (self->is_following || (who != turn->leader && !is_due(self, turn))) return false;
    who->has_stepped = true;
    if (!who->is_ready) return false;
    skeleton_read_pose(self->skeleton, who->pose, MIN(who->pose_count, 2));
    float detail = choose_detail(self, &turn->camera);
    if (detail == 0 && has_faded_out(self)) {
        who->has_results = false;
        who->step.teleport = SINEW_JUMP_RESET;
        return false;
    }
    skeleton_read_pose(self->skeleton, who->pose, who->pose_count);
    if (who != turn->leader && who->prefers_own_turn) anticipate_modifiers(self);
    who->step.sets_detail |= detail != who->step.detail;
    who->step.detail = detail;
    gather_pins(self);
    return true;
}

void character_enter(character *self) {
    self->actor = (actor){.owner = &self->base, .gather = join_step, .define = define};
    self->stage = stage_enter(&self->base);
    stage_add_actor(self->stage, &self->actor);
    character_restart(self);
}

void character_leave(character *self) {
    character_restart(self);
    stage_remove_actor(self->stage, &self->actor);
    stage_leave(self->stage);
    self->stage = NULL;
}

static bool follow(character *self) {
    const char *address = self->stage->settings.address;
    if (self->follower_epoch != self->stage->epoch) character_restart(self);
    self->follower_epoch = self->stage->epoch;
    sinew_error error;
    if (!self->follower)
        self->follower =
            follower_open(*address ? address : "default", as_text(&self->follow_rig), &error);
    node_report(&self->base,
                self->follower ? follower_apply(self->follower, self->skeleton) : error.message);
    return !self->base.fault;
}

static void draw(character *self) {
    sinew_inspection picture;
    bool is_drawn = self->debug_draw && stage_inspect(self->stage, &self->actor, &picture);
    if (is_drawn || self->is_drawn)
        overlay_show_rig(&self->base, &self->overlay, is_drawn ? &picture : NULL);
    self->is_drawn = is_drawn;
}

// Godot also runs modifiers with no time passed, whenever a pose is set. The last results then
// hold.
static bool simulate(character *self, double dt) {
    actor *who = &self->actor;
    bool is_leader = dt > 0 && !who->has_stepped;
    if (!is_leader && !who->has_stepped && !self->has_changed_pose) return false;
    if (is_leader) {
        stage_step(self->stage, who,
                   engine_integer(self->skeleton, godot.get_modifier_callback_mode_process), dt);
    } else if (who->has_stepped && self->animated) {
        if (!self->modified) self->modified = allocate(who->pose_count, sizeof *who->pose);
        skeleton_read_pose(self->skeleton, self->modified, who->pose_count);
    }
    bool has_same_pose = who->has_stepped && who->is_ready && (is_leader || !self->animated);
    bool has_changed_pose = who->has_stepped = false;
    for (uint32_t i = 0; who->has_results && i < who->output_count; i++) {
        uint32_t bone = who->outputs[i];
        has_changed_pose |= skeleton_write_bone(self->skeleton, bone, &who->results[i],
                                                has_same_pose ? &who->pose[bone] : NULL);
    }
    return has_changed_pose;
}

void character_modify(character *self, double dt) {
    if (!self->stage || !find_skeleton(self)) return;
    bool has_changed_pose = self->is_following ? follow(self) : simulate(self, dt);
    if (self->has_changed_pose && !has_changed_pose) skeleton_redraw(self->skeleton);
    self->has_changed_pose = has_changed_pose;
    draw(self);
}
