#include "clients/godot/nodes/tuning.h"

#include "clients/c/document.h"
#include "protocol/number.h"
#include "protocol/physics.h"
#include "protocol/setting.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct knob {
    const char *name;
    const sinew_setting *setting;
    const void *def;   // that holds its value in the document
    const char *group; // of a group's knob
    int32_t chain;     // of the knob of a chain without a group, else -1
} knob;

static void forget_knobs(tuning *self) {
    sinew_arena_release(&self->memory);
    self->is_listed = false;
    self->knob_count = 0;
}

void tuning_read(tuning *self, const variant *resource) {
    const variant *text = CALL(resource, "stringify", ASK(resource, "get_data"), of_text(""),
                               of_bool(false), of_bool(true));
    const char *given = as_object(resource) ? as_text(text) : NULL;
    if (given && self->text && strcmp(given, self->text) == 0) return;
    forget_knobs(self);
    free(self->text);
    self->text = given ? strcpy(allocate(strlen(given), 1), given) : NULL;
}

void tuning_release(tuning *self) {
    tuning_read(self, of_nil());
    json_object_put(self->overrides);
}

static bool is_tunable(const sinew_section *section, const sinew_setting *setting,
                       const void *def) {
    sinew_setting_type type = setting->type;
    return (type == SINEW_TYPE_BOOL || type == SINEW_TYPE_INTEGER || type == SINEW_TYPE_NUMBER ||
            type == SINEW_TYPE_CURVE) &&
           !setting->own && !setting->may_be_auto && sinew_setting_applies(section, setting, def) &&
           sinew_setting_is_given(setting, def);
}

static void add_knobs(tuning *self, sinew_section_id id, const char *folder, knob model) {
    const sinew_section *section = &sinew_sections[id];
    for (const sinew_setting *each = section->settings; each < section->settings + section->count;
         each++) {
        if (!is_tunable(section, each, model.def)) continue;
        model.setting = each;
        model.name =
            sinew_arena_format(&self->memory, NULL, "%s/%s%s%s", folder,
                               each->group ? each->group : "", each->group ? "_" : "", each->key);
        if (model.name) self->knobs[self->knob_count++] = model;
    }
}

// Only the chains and the top level matter here, and colliders may name nodes.
static bool decode(tuning *self, sinew_physics_def *physics) {
    json_object *json = self->text ? sinew_parse_object(self->text, NULL) : NULL;
    if (!json) return false;
    json_object_object_del(json, "tails");
    json_object_object_del(json, "colliders");
    sinew_writer packed = {0};
    sinew_pack_json(&packed, json);
    bool is_decoded = !packed.failed && sinew_unpack_physics(&packed, physics, &self->memory, NULL);
    sinew_writer_release(&packed);
    json_object_put(json);
    return is_decoded;
}

// A group shows the values of its first chain.
static void list_knobs(tuning *self) {
    if (self->is_listed) return;
    self->is_listed = true;
    sinew_physics_def *physics = NULL;
    if (!TAKE(&self->memory, physics, 1, NULL) || !decode(self, physics) ||
        !TAKE(&self->memory, self->knobs, (physics->chain_count + (size_t)1) * SINEW_MAX_SETTINGS,
              NULL))
        return;
    json_object *seen = json_object_new_object();
    for (uint32_t i = 0; i < physics->chain_count; i++) {
        const sinew_chain_def *chain = &physics->chains[i];
        const char *folder =
            chain->group ? scope_format("groups/%s", chain->group)
                         : scope_format("chains/%s", chain->name ? chain->name : chain->start);
        if (json_at(seen, folder)) continue;
        put_flag(seen, folder, true);
        add_knobs(
            self, SINEW_SECTION_CHAIN, folder,
            (knob){.def = chain, .group = chain->group, .chain = chain->group ? -1 : (int32_t)i});
    }
    json_object_put(seen);
    add_knobs(self, SINEW_SECTION_RIG, "rig", (knob){.def = physics, .chain = -1});
}

static bool is_knob_name(const char *name) {
    return strncmp(name, "groups/", 7) == 0 || strncmp(name, "chains/", 7) == 0 ||
           strncmp(name, "rig/", 4) == 0;
}

static const knob *find_knob(tuning *self, const char *name) {
    if (!is_knob_name(name)) return NULL;
    list_knobs(self);
    for (uint32_t i = 0; i < self->knob_count; i++)
        if (strcmp(self->knobs[i].name, name) == 0) return &self->knobs[i];
    return NULL;
}

// With NULL it removes the setting.
static void put_setting(json_object *map, const sinew_setting *setting, json_object *value) {
    if (setting->group && value && !json_at(map, setting->group))
        json_object_object_add(map, setting->group, json_object_new_object());
    if (setting->group) map = json_at(map, setting->group);
    if (value)
        json_object_object_add(map, setting->key, json_object_get(value));
    else if (map)
        json_object_object_del(map, setting->key);
}

// NULL unless the document's value varies along the chain.
static const sinew_curve *curve_of(const knob *which) {
    const sinew_curve *curve = (const void *)((const char *)which->def + which->setting->offset);
    return which->setting->type == SINEW_TYPE_CURVE && curve->count > 0 ? curve : NULL;
}

static float peak_of(const sinew_curve *curve) {
    float peak = 0;
    for (uint32_t i = 0; i < curve->count; i++)
        if (fabsf(curve->values[i]) > fabsf(peak)) peak = curve->values[i];
    return peak;
}

// A curve's slider stands at its peak, and keeps its shape. The caller owns the result.
static json_object *shaped(const knob *which, json_object *value) {
    const sinew_curve *curve = curve_of(which);
    if (!curve || peak_of(curve) == 0 || json_object_is_type(value, json_type_array))
        return json_object_get(value);
    double factor = json_object_get_double(value) / peak_of(curve);
    json_object *list = json_object_new_array();
    for (uint32_t i = 0; i < curve->count; i++)
        json_object_array_add(
            list, json_object_new_double(bounded(curve->values[i] * factor, which->setting->min,
                                                 which->setting->max)));
    return list;
}

// A group's override outranks its chains' own keys, or its slider would do nothing.
static void override(json_object *document, const knob *which, json_object *value) {
    json_object *chains = json_at(document, "chains"), *map = document;
    if (which->group) map = json_at(json_at(document, "groups"), which->group);
    if (which->chain >= 0) map = json_object_array_get_idx(chains, (size_t)which->chain);
    value = shaped(which, value);
    put_setting(map, which->setting, value);
    json_object_put(value);
    for (size_t i = 0; which->group && i < json_length(chains); i++) {
        json_object *chain = json_object_array_get_idx(chains, i);
        const char *group = json_text_at(chain, "group");
        if (group && strcmp(group, which->group) == 0) put_setting(chain, which->setting, NULL);
    }
}

json_object *tuning_document(tuning *self, sinew_error *error) {
    json_object *document = sinew_parse_object(self->text, error);
    if (!document || !self->overrides) return document;
    json_object_object_foreach(self->overrides, name, value) {
        const knob *which = find_knob(self, name);
        if (which) override(document, which, value);
    }
    return document;
}

static variant *value_of(json_object *json) {
    if (json_object_is_type(json, json_type_boolean)) return of_bool(json_object_get_boolean(json));
    if (json_object_is_type(json, json_type_int)) return of_integer(json_object_get_int64(json));
    if (!json_object_is_type(json, json_type_array)) return of_number(json_object_get_double(json));
    variant *curve = MAKE(PACKED_FLOAT32_ARRAY, NULL);
    for (size_t i = 0; i < json_length(json); i++)
        CALL(curve, "append",
             of_number(json_object_get_double(json_object_array_get_idx(json, i))));
    return curve;
}

static json_object *json_of(const variant *value) {
    if (type_of(value) == TYPE(BOOL)) return json_object_new_boolean(as_bool(value));
    if (type_of(value) == TYPE(INT)) return json_object_new_int64(as_integer(value));
    if (type_of(value) == TYPE(FLOAT)) return json_object_new_double(as_number(value));
    uint32_t count;
    const float *numbers = packed_numbers(MAKE(PACKED_FLOAT32_ARRAY, value), &count);
    return json_of_floats(numbers, count);
}

static variant *written_value(const knob *which) {
    if (curve_of(which)) return of_number(sinew_widen(peak_of(curve_of(which))));
    sinew_writer packed = {0};
    sinew_pack_setting(&packed, which->setting, which->def, true);
    json_object *json = sinew_json_from_writer(&packed);
    variant *value = value_of(json);
    json_object_put(json);
    sinew_writer_release(&packed);
    bool is_number = which->setting->type != SINEW_TYPE_INTEGER && type_of(value) == TYPE(INT);
    return is_number ? MAKE(FLOAT, value) : value;
}

variant *tuning_revert(tuning *self, const char *name) {
    const knob *which = find_knob(self, name);
    return which ? written_value(which) : NULL;
}

variant *tuning_get(tuning *self, const char *name) {
    json_object *value = json_at(self->overrides, name);
    return value ? value_of(value) : tuning_revert(self, name);
}

bool tuning_set(tuning *self, const char *name, const variant *value) {
    if (!is_knob_name(name)) return false;
    if (!self->overrides) self->overrides = json_object_new_object();
    const variant *written = tuning_revert(self, name);
    json_object *given = json_of(value), *usual = written ? json_of(written) : NULL;
    if (type_of(value) == TYPE(NIL) || json_object_equal(given, usual))
        json_object_object_del(self->overrides, name);
    else
        json_object_object_add(self->overrides, name, json_object_get(given));
    json_object_put(given);
    json_object_put(usual);
    return true;
}

static const char *slider_of(const sinew_setting *setting) {
    const double *slider = setting->slider;
    bool is_whole_range = slider[0] == slider[1];
    double low = is_whole_range ? setting->min : slider[0],
           high = is_whole_range ? setting->max : slider[1];
    return scope_format("%s,%s,%s%s%s", sinew_spell(low).text, sinew_spell(high).text,
                        sinew_setting_is_whole(setting) ? "1" : "0.001",
                        low > setting->min ? ",or_less" : "",
                        high < setting->max ? ",or_greater" : "");
}

// Overrides are stored even where the document has no such knob, so that replacing it loses none.
GDExtensionPropertyInfo *tuning_list(tuning *self, uint32_t *count) {
    list_knobs(self);
    if (!self->overrides) self->overrides = json_object_new_object();
    size_t most = self->knob_count + (size_t)json_object_object_length(self->overrides) + 2;
    GDExtensionPropertyInfo *listed = scope_take(most, sizeof *listed);
    *count = 0;
    for (const knob *each = self->knobs; each < self->knobs + self->knob_count; each++) {
        json_object *changed = json_at(self->overrides, each->name);
        GDExtensionVariantType type = type_of(changed ? value_of(changed) : written_value(each));
        if (type == TYPE(INT) && !sinew_setting_is_whole(each->setting)) type = TYPE(FLOAT);
        bool slides = type == TYPE(FLOAT) || type == TYPE(INT);
        listed[(*count)++] = property_info(each->name, type, slides ? HINT_RANGE : 0,
                                           slides ? slider_of(each->setting) : NULL,
                                           USAGE_EDITOR | (changed ? USAGE_STORAGE : 0));
    }
    json_object_object_foreach(self->overrides, name, value) {
        if (!find_knob(self, name))
            listed[(*count)++] =
                property_info(name, type_of(value_of(value)), 0, NULL, USAGE_STORAGE);
    }
    return listed;
}
