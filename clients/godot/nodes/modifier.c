// SinewModifier3D, as scripts and the inspector see it.
#include "clients/godot/nodes/character.h"
#include "clients/godot/nodes/definition.h"
#include "clients/godot/nodes/nodes.h"

static const char BUTTON[] = "set_up_button";

static variant *reread_document(void *instance, const variant *const *arguments) {
    (void)arguments;
    character *self = instance;
    tuning_read(&self->tuning, &self->document);
    self->actor.is_stale = true;
    ASK(of_object(self->base.object), "notify_property_list_changed");
    return NULL;
}

static void changed(void *instance, const property *which) {
    character *self = instance;
    if (which->offset == offsetof(character, document)) {
        node_watch(&self->base, &self->watched, &self->document, "_reread_document");
        reread_document(self, NULL);
    }
    self->actor.is_stale |= which->offset == offsetof(character, share_colliders);
    if (which->type == TYPE(STRING)) character_restart(self);
    self->is_following = *as_text(&self->follow_rig);
}

static void notify(void *self, int32_t what) {
    if (what == NOTIFICATION_ENTER_WORLD) character_enter(self);
    if (what == NOTIFICATION_EXIT_WORLD) character_leave(self);
}

static void release(void *instance) {
    character *self = instance;
    tuning_release(&self->tuning);
    value_keep(&self->watched, NULL);
    free(self->grips.items);
}

static void modify(void *self, double dt) { character_modify(self, dt); }

static void set_undoably(character *self, const variant *document) {
    const variant *object = of_object(self->base.object), *name = of_text("document");
    const variant *history = ASK(singleton("EditorInterface"), "get_editor_undo_redo");
    CALL(history, "create_action", of_text("Set up Sinew"));
    CALL(history, "add_do_property", object, name, document);
    CALL(history, "add_undo_property", object, name, &self->document);
    ASK(history, "commit_action");
}

static variant *set_up(void *instance, const variant *const *arguments) {
    (void)arguments;
    character *self = instance;
    const variant *object = of_object(self->base.object), *parent = ASK(object, "get_parent");
    variant *notes = MAKE(PACKED_STRING_ARRAY, NULL);
    sinew_error error = {.message = "set-up needs a Skeleton3D as the parent, in the scene tree"};
    const variant *document = self->stage && is_a(parent, "Skeleton3D")
                                  ? definition_set_up(as_object(parent), notes, &error)
                                  : NULL;
    if (!document)
        node_report(&self->base, error.message);
    else if (godot.is_editor)
        set_undoably(self, document);
    else
        set(object, "document", document);
    if (godot.is_editor)
        godot.print(NULL, (const void *const[]){CALL(of_text("\n"), "join", notes)}, 1);
    return notes;
}

static variant *kick(void *instance, const variant *const *arguments) {
    character *self = instance;
    float velocity[3];
    store3(velocity, as_vector(arguments[0]));
    uint32_t count = (uint32_t)as_integer(ASK(arguments[1], "size"));
    const char **names = scope_take(count, sizeof *names);
    for (uint32_t i = 0; i < count; i++) names[i] = as_text(item(arguments[1], i));
    const sinew_kick blow = {.velocity = velocity, .chains = {count, count ? names : NULL}};
    stage_kick(self->stage, &self->actor, &blow);
    return NULL;
}

static variant *teleport(void *instance, const variant *const *arguments) {
    ((character *)instance)->actor.step.teleport =
        as_bool(arguments[0]) ? SINEW_JUMP_RESET : SINEW_JUMP_KEEP;
    return NULL;
}

static variant *restart(void *instance, const variant *const *arguments) {
    (void)arguments;
    character_restart(instance);
    return NULL;
}

static variant *get_current_detail(void *instance, const variant *const *arguments) {
    (void)arguments;
    return of_number(((character *)instance)->actor.step.detail);
}

static variant *get_simulated_bones(void *instance, const variant *const *arguments) {
    (void)arguments;
    const actor *who = &((character *)instance)->actor;
    variant *bones = MAKE(PACKED_INT32_ARRAY, NULL);
    for (uint32_t i = 0; i < who->output_count; i++)
        CALL(bones, "append", of_integer((int64_t)who->outputs[i] - 1));
    return bones;
}

static const GDExtensionPropertyInfo *list_extras(void *instance, uint32_t *count) {
    GDExtensionPropertyInfo *listed = tuning_list(&((character *)instance)->tuning, count);
    memmove(listed + 2, listed, *count * sizeof *listed);
    *count += 2;
    listed[0] = property_info("", TYPE(NIL), 0, NULL, USAGE_GROUP); // ends the last section
    listed[1] = property_info(BUTTON, TYPE(CALLABLE), HINT_BUTTON, "Set Up,Bone", USAGE_EDITOR);
    return listed;
}

static variant *get_extra(void *instance, const char *name) {
    character *self = instance;
    if (strcmp(name, BUTTON) == 0)
        return MAKE(CALLABLE, of_object(self->base.object), of_text("set_up"));
    return tuning_get(&self->tuning, name);
}

static bool set_extra(void *instance, const char *name, const variant *value) {
    character *self = instance;
    if (!tuning_set(&self->tuning, name, value)) return false;
    return self->actor.is_stale = true;
}

static variant *revert_extra(void *instance, const char *name) {
    return tuning_revert(&((character *)instance)->tuning, name);
}

#define NODE character
static const property properties[] = {
    {FIELD(document, OBJECT), .hint = HINT_RESOURCE, .hint_text = "JSON"},
    {FIELD(share_colliders, BOOL)},
    {FIELD(debug_draw, BOOL)},
    {FIELD(detail, FLOAT), RANGE("0,1,0.01"), .section = "Level of Detail"},
    {FIELD(full_detail_distance, FLOAT), RANGE("0,100,0.1,or_greater,suffix:m")},
    {FIELD(no_detail_distance, FLOAT), RANGE("0,100,0.1,or_greater,suffix:m")},
    {FIELD(unseen_detail, FLOAT), RANGE("0,1,0.01")},
    {FIELD(rig_name, STRING), .section = "Daemon"},
    {FIELD(follow_rig, STRING)},
    {0},
};

static const method methods[] = {
    {.name = "set_up", .run = set_up, .result = TYPE(PACKED_STRING_ARRAY)},
    {.name = "kick",
     .run = kick,
     .required = 1,
     .arguments = {{"velocity", TYPE(VECTOR3)}, {"chains", TYPE(PACKED_STRING_ARRAY)}}},
    {.name = "teleport", .run = teleport, .arguments = {{"reset", TYPE(BOOL)}}},
    {.name = "restart", .run = restart},
    {.name = "get_current_detail", .run = get_current_detail, .result = TYPE(FLOAT)},
    {.name = "get_simulated_bones", .run = get_simulated_bones, .result = TYPE(PACKED_INT32_ARRAY)},
    {.name = "_reread_document", .run = reread_document},
    {0},
};

const node_class modifier_class = {
    .name = "SinewModifier3D",
    .parent = "SkeletonModifier3D",
    .size = sizeof(character),
    .defaults =
        &(const character){.detail = 1, .full_detail_distance = 10, .no_detail_distance = 40},
    .properties = properties,
    .methods = methods,
    .changed = changed,
    .notify = notify,
    .release = release,
    .modify = modify,
    .list = list_extras,
    .get = get_extra,
    .set = set_extra,
    .revert = revert_extra,
};
