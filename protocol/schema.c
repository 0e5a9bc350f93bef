#include "protocol/schema.h"

#include "protocol/json.h"
#include "protocol/number.h"
#include "protocol/setting.h"

// Sets a key and returns the map, so that calls can nest.
static json_object *with(json_object *map, const char *key, json_object *value) {
    json_object_object_add(map, key, value);
    return map;
}

static json_object *map_of(const char *key, json_object *value) {
    return with(json_object_new_object(), key, value);
}

static json_object *text(const char *value) { return json_object_new_string(value); }
static json_object *typed(const char *type) { return map_of("type", text(type)); }

static json_object *texts(const char *const *values) {
    json_object *list = json_object_new_array();
    while (*values) json_object_array_add(list, text(*values++));
    return list;
}

static json_object *either(json_object *one, json_object *other) {
    json_object *both = json_object_new_array();
    json_object_array_add(both, one);
    json_object_array_add(both, other);
    return map_of("anyOf", both);
}

static json_object *list_of(json_object *item, int least) {
    json_object *list = with(typed("array"), "items", item);
    return least > 0 ? with(list, "minItems", json_object_new_int(least)) : list;
}

static json_object *tuple_of(json_object *item, int count) {
    return with(list_of(item, count), "maxItems", json_object_new_int(count));
}

static json_object *closed_map(void) {
    json_object *map = with(typed("object"), "additionalProperties", json_object_new_boolean(0));
    return with(map, "properties", json_object_new_object());
}

static json_object *properties(json_object *map) {
    return json_object_object_get(map, "properties");
}

static json_object *bound(double value) {
    return json_object_new_double_s(value, sinew_spell(value).text);
}

static json_object *number(const sinew_setting *setting) {
    json_object *schema = typed(sinew_setting_is_whole(setting) ? "integer" : "number");
    if (!sinew_setting_has_range(setting)) return schema;
    if (setting->min > -SINEW_UNBOUNDED) with(schema, "minimum", bound(setting->min));
    if (setting->max < SINEW_UNBOUNDED) with(schema, "maximum", bound(setting->max));
    return schema;
}

static json_object *add_section(json_object *map, const sinew_section *section);

// One value, which a curve may repeat in a list.
static json_object *single_value(const sinew_setting *setting) {
    const char *choices[SINEW_MAX_CHOICES];
    if (sinew_setting_choices(setting, choices) > 0) return map_of("enum", texts(choices));
    switch (setting->type) {
    case SINEW_TYPE_BOOL: return typed("boolean");
    case SINEW_TYPE_NAME:
    case SINEW_TYPE_NODE: return typed("string");
    case SINEW_TYPE_NAMES: return list_of(typed("string"), 0);
    case SINEW_TYPE_NAME_PAIRS: return list_of(tuple_of(typed("string"), 2), 0);
    case SINEW_TYPE_VECTOR:
    case SINEW_TYPE_VECTOR_CURVE: return tuple_of(number(setting), 3);
    case SINEW_TYPE_QUATERNION: return tuple_of(number(setting), 4);
    case SINEW_TYPE_RANGE: return tuple_of(number(setting), 2);
    case SINEW_TYPE_FLOATS: return list_of(number(setting), 1);
    case SINEW_TYPE_INDICES: return list_of(with(typed("integer"), "minimum", bound(0)), 1);
    case SINEW_TYPE_MAPS:
        return list_of(add_section(closed_map(), &sinew_sections[setting->items]), 0);
    default: return number(setting);
    }
}

json_object *sinew_setting_json(const sinew_setting *setting, const void *def) {
    sinew_writer packed = {0};
    sinew_pack_setting(&packed, setting, def, true);
    json_object *json = sinew_json_from_writer(&packed);
    sinew_writer_release(&packed);
    return json;
}

static json_object *setting_schema(const sinew_setting *setting, const void *defaults) {
    json_object *schema = single_value(setting);
    if (sinew_setting_is_curve(setting)) schema = either(schema, list_of(single_value(setting), 1));
    if (setting->may_be_auto) schema = either(schema, map_of("const", text("auto")));
    with(schema, "description", text(setting->help));
    if (!setting->required && sinew_setting_is_given(setting, defaults))
        with(schema, "default", sinew_setting_json(setting, defaults));
    return schema;
}

// "If the motion or shape is this one, then these keys are refused and those are required."
static json_object *selector_rule(const sinew_section *section, unsigned choice) {
    const sinew_setting *selector = section->selector;
    sinew_section_def defaults;
    sinew_section_defaults(section, &defaults);
    json_object *is_chosen = map_of("const", text(selector->choices[choice]));
    json_object *condition = map_of("properties", map_of(selector->key, is_chosen));
    if (selector->required || sinew_section_selected(section, &defaults) != (int)choice)
        with(condition, "required", texts((const char *[]){selector->key, NULL}));
    else if (section == &sinew_sections[SINEW_SECTION_CHAIN]) // a group may choose the motion
        with(condition, "not", map_of("required", texts((const char *[]){"group", NULL})));

    json_object *refused = json_object_new_object();
    json_object *required = json_object_new_array();
    for (const sinew_setting *row = section->settings; row < section->settings + section->count;
         row++) {
        if (row->applies == 0) continue;
        if (!(row->applies >> choice & 1))
            with(refused, row->group ? row->group : row->key, json_object_new_boolean(0));
        else if (row->required)
            json_object_array_add(required, text(row->key));
    }
    json_object *consequence = with(map_of("properties", refused), "required", required);
    return with(map_of("if", condition), "then", consequence);
}

static json_object *group_in(json_object *map, const char *group) {
    if (!group) return map;
    if (!json_object_object_get(properties(map), group)) with(properties(map), group, closed_map());
    return json_object_object_get(properties(map), group);
}

static json_object *add_section(json_object *map, const sinew_section *section) {
    sinew_section_def defaults;
    sinew_section_defaults(section, &defaults);
    json_object *required = json_object_new_array();
    for (const sinew_setting *row = section->settings; row < section->settings + section->count;
         row++) {
        with(properties(group_in(map, row->group)), row->key, setting_schema(row, &defaults));
        if (row->required && row->applies == 0) json_object_array_add(required, text(row->key));
    }
    with(map, "required", required);
    if (!section->selector) return map;
    json_object *rules = json_object_new_array();
    for (unsigned choice = 0; section->selector->choices[choice]; choice++)
        json_object_array_add(rules, selector_rule(section, choice));
    return with(map, "allOf", rules);
}

// A group takes a chain's keys, less those that say which chain it is.
static json_object *groups_schema(void) {
    const sinew_section *section = &sinew_sections[SINEW_SECTION_CHAIN];
    json_object *group = add_section(closed_map(), section);
    json_object_object_del(group, "required");
    for (uint32_t row = 0; row < section->count; row++)
        if (section->settings[row].own)
            json_object_object_del(properties(group), section->settings[row].key);
    return with(with(typed("object"), "additionalProperties", group), "description",
                text("Settings that several chains share, by the group's name"));
}

json_object *sinew_schema(void) {
    json_object *schema = map_of("$schema", text("http://json-schema.org/draft-07/schema#"));
    with(schema, "title", text("Sinew physics document"));
    with(schema, "description", text(sinew_sections[SINEW_SECTION_RIG].help));
    with(schema, "type", text("object"));
    with(schema, "additionalProperties", json_object_new_boolean(0));
    json_object *top = map_of("$schema", typed("string"));
    with(top, "version", map_of("const", json_object_new_int(SINEW_DOCUMENT_VERSION)));
    json_object *tails =
        with(typed("object"), "additionalProperties", tuple_of(typed("number"), 3));
    with(top, "tails",
         with(tails, "description",
              text("The far ends of bones, each in its own space, by the bone's name")));
    with(schema, "properties", top);
    add_section(schema, &sinew_sections[SINEW_SECTION_RIG]);
    with(top, "groups", groups_schema());
    for (size_t id = SINEW_SECTION_CHAIN; id < SINEW_FIRST_ITEM_SECTION; id++) {
        const sinew_section *section = &sinew_sections[id];
        json_object *list = list_of(add_section(closed_map(), section), 0);
        with(top, section->list, with(list, "description", text(section->help)));
    }
    return schema;
}
