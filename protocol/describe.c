#include "protocol/describe.h"

#include "protocol/methods.h"
#include "protocol/scanner.h"
#include "protocol/setting.h"

#define TYPE_NAME(type, name) name,
static const char *const type_names[] = {SINEW_TYPES(TYPE_NAME)};

// A map whose keys are counted as they come.
typedef struct {
    sinew_writer *writer;
    size_t start;
    uint32_t count;
} open_map;

static sinew_writer *key(open_map *map, const char *name) {
    map->count++;
    sinew_pack_text(map->writer, name);
    return map->writer;
}

static void pack_texts(sinew_writer *writer, const char *const *texts, uint32_t count) {
    sinew_pack_list(writer, count);
    for (uint32_t i = 0; i < count; i++) sinew_pack_text(writer, texts[i]);
}

static void pack_method(sinew_writer *writer, const sinew_method *method) {
    const char *const *optional = method->params + method->required_count;
    uint32_t optional_count = 0;
    while (optional[optional_count]) optional_count++;
    sinew_pack_map(writer, 4);
    sinew_put_text(writer, "name", method->name);
    sinew_put_text(writer, "help", method->help);
    sinew_pack_text(writer, "params");
    pack_texts(writer, method->params, method->required_count);
    sinew_pack_text(writer, "optional");
    pack_texts(writer, optional, optional_count);
}

static void pack_bound(sinew_writer *writer, const sinew_setting *setting, double bound) {
    if (sinew_setting_is_whole(setting))
        sinew_pack_integer(writer, (int64_t)bound);
    else
        sinew_pack_double(writer, bound);
}

static void put_range(open_map *map, const sinew_setting *setting) {
    if (setting->min > -SINEW_UNBOUNDED) pack_bound(key(map, "min"), setting, setting->min);
    if (setting->max < SINEW_UNBOUNDED) pack_bound(key(map, "max"), setting, setting->max);
    if (setting->type == SINEW_TYPE_VECTOR) return;
    bool is_narrower = setting->slider[0] < setting->slider[1];
    sinew_pack_list(key(map, "slider"), 2);
    pack_bound(map->writer, setting, is_narrower ? setting->slider[0] : setting->min);
    pack_bound(map->writer, setting, is_narrower ? setting->slider[1] : setting->max);
}

static void put_applies(open_map *map, const sinew_setting *selector, unsigned applies) {
    sinew_pack_list(key(map, "applies"), (uint32_t)__builtin_popcount(applies));
    for (unsigned i = 0; selector->choices[i]; i++)
        if (applies >> i & 1) sinew_pack_text(map->writer, selector->choices[i]);
}

static void pack_setting(sinew_writer *writer, const sinew_section *section,
                         const sinew_setting *setting) {
    sinew_section_def defaults;
    sinew_section_defaults(section, &defaults);
    const char *choices[SINEW_MAX_CHOICES];
    uint32_t choice_count = sinew_setting_choices(setting, choices);
    open_map map = {.writer = writer, .start = sinew_open_map(writer)};
    sinew_pack_text(key(&map, "section"), section->name);
    sinew_pack_text(key(&map, "key"), sinew_setting_key(setting).text);
    sinew_pack_text(key(&map, "type"), type_names[setting->type]);
    sinew_pack_text(key(&map, "help"), setting->help);
    if (setting->required)
        sinew_pack_bool(key(&map, "required"), true);
    else if (sinew_setting_is_given(setting, &defaults))
        sinew_pack_setting(key(&map, "default"), setting, &defaults, true);
    if (sinew_setting_has_range(setting)) put_range(&map, setting);
    if (choice_count > 0) pack_texts(key(&map, "choices"), choices, choice_count);
    if (sinew_setting_is_curve(setting)) sinew_pack_bool(key(&map, "curve"), true);
    if (setting->may_be_auto) sinew_pack_bool(key(&map, "auto"), true);
    if (setting->applies) put_applies(&map, section->selector, setting->applies);
    if (setting->own) sinew_pack_bool(key(&map, "own"), true);
    if (setting->type == SINEW_TYPE_MAPS) {
        const sinew_section *items = &sinew_sections[setting->items];
        sinew_pack_list(key(&map, "items"), items->count);
        for (uint32_t row = 0; row < items->count; row++)
            pack_setting(writer, items, &items->settings[row]);
    }
    sinew_close_map(writer, map.start, map.count);
}

static void put_settings(sinew_writer *writer) {
    const sinew_section *end = sinew_sections + SINEW_FIRST_ITEM_SECTION;
    uint32_t count = 0;
    for (const sinew_section *section = sinew_sections; section < end; section++)
        count += section->count;
    sinew_put_list(writer, "settings", count);
    for (const sinew_section *section = sinew_sections; section < end; section++)
        for (uint32_t row = 0; row < section->count; row++)
            pack_setting(writer, section, &section->settings[row]);
}

static void pack_preset(sinew_writer *writer, const char *name) {
    const sinew_section *section = &sinew_sections[SINEW_SECTION_CHAIN];
    const sinew_chain_def defaults = sinew_default_chain();
    sinew_chain_def chain = defaults;
    sinew_apply_preset(&chain, name);
    const char *help = sinew_preset_help(name);
    sinew_pack_map(writer, 3);
    sinew_put_text(writer, "name", name);
    sinew_put_text(writer, "help", help ? help : "");
    sinew_pack_text(writer, "values");
    open_map map = {.writer = writer, .start = sinew_open_map(writer)};
    for (const sinew_setting *row = section->settings; row < section->settings + section->count;
         row++)
        if (row == section->selector || !sinew_setting_is_default(row, &chain, &defaults))
            sinew_pack_setting(key(&map, sinew_setting_key(row).text), row, &chain, true);
    sinew_close_map(writer, map.start, map.count);
}

void sinew_pack_description(sinew_writer *writer) {
    sinew_pack_map(writer, 4);
    sinew_put_integer(writer, "protocol", SINEW_PROTOCOL_VERSION);
    sinew_put_list(writer, "methods", SINEW_METHOD_COUNT);
    for (size_t i = 0; i < SINEW_METHOD_COUNT; i++) pack_method(writer, &sinew_methods[i]);
    put_settings(writer);
    uint32_t preset_count = 0;
    while (sinew_preset_name(preset_count)) preset_count++;
    sinew_put_list(writer, "presets", preset_count);
    for (uint32_t i = 0; i < preset_count; i++) pack_preset(writer, sinew_preset_name(i));
}
