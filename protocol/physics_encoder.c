#include "protocol/physics.h"
#include "protocol/setting.h"

#include <string.h>

typedef struct {
    sinew_writer *writer;
    const sinew_section *section;
    sinew_section_def defaults;
    unsigned flags;
} encoder;

static encoder encoder_for(sinew_writer *writer, sinew_section_id id, unsigned flags) {
    encoder out = {.writer = writer, .section = &sinew_sections[id], .flags = flags};
    sinew_section_defaults(out.section, &out.defaults);
    return out;
}

static bool is_wanted(const encoder *out, const sinew_setting *setting, const void *def) {
    bool is_geometry = setting->type == SINEW_TYPE_FLOATS || setting->type == SINEW_TYPE_INDICES;
    if (is_geometry && (out->flags & SINEW_PACK_NO_GEOMETRY)) return false;
    if (!setting->required && !(out->flags & SINEW_PACK_DEFAULTS) &&
        sinew_setting_is_default(setting, def, &out->defaults))
        return false;
    return sinew_setting_applies(out->section, setting, def) &&
           sinew_setting_is_given(setting, def);
}

// The row after the last of the group that starts at `first`, or after `first` if it has none.
static const sinew_setting *group_end(const sinew_section *section, const sinew_setting *first) {
    const sinew_setting *end = first + 1;
    while (first->group && end < section->settings + section->count && end->group &&
           strcmp(end->group, first->group) == 0)
        end++;
    return end;
}

// Returns how many keys it packed into the enclosing map.
static uint32_t pack_settings(const encoder *out, const void *def) {
    const sinew_section *section = out->section;
    uint32_t keys = 0;
    for (const sinew_setting *first = section->settings, *end;
         first < section->settings + section->count; first = end) {
        end = group_end(section, first);
        uint32_t wanted = 0;
        for (const sinew_setting *row = first; row < end; row++) wanted += is_wanted(out, row, def);
        if (wanted == 0) continue;
        if (first->group) sinew_put_map(out->writer, first->group, wanted);
        for (const sinew_setting *row = first; row < end; row++) {
            if (!is_wanted(out, row, def)) continue;
            sinew_pack_text(out->writer, row->key);
            sinew_pack_setting(out->writer, row, def, out->flags & SINEW_PACK_DEFAULTS);
        }
        keys++;
    }
    return keys;
}

static void put_list(sinew_writer *writer, sinew_section_id id, const void *defs, uint32_t count,
                     unsigned flags) {
    encoder out = encoder_for(writer, id, flags);
    sinew_put_list(writer, out.section->list, count);
    for (uint32_t i = 0; i < count; i++) {
        size_t map = sinew_open_map(writer);
        const void *def = (const char *)defs + i * out.section->def_size;
        sinew_close_map(writer, map, pack_settings(&out, def));
    }
}

void sinew_pack_physics(sinew_writer *writer, const sinew_physics_def *physics, unsigned flags) {
    encoder out = encoder_for(writer, SINEW_SECTION_RIG, flags);
    size_t map = sinew_open_map(writer);
    sinew_put_integer(writer, "version", SINEW_DOCUMENT_VERSION);
    uint32_t keys = pack_settings(&out, physics);
    put_list(writer, SINEW_SECTION_CHAIN, physics->chains, physics->chain_count, flags);
    put_list(writer, SINEW_SECTION_COLLIDER, physics->colliders, physics->collider_count, flags);
    put_list(writer, SINEW_SECTION_LINK, physics->links, physics->link_count, flags);
    sinew_close_map(writer, map, keys + 4);
}
