#include "protocol/physics.h"
#include "protocol/setting.h"

#include <string.h>

typedef struct {
    sinew_writer *writer;
    const sinew_section *section;
    sinew_section_def defaults; // what the decoder takes where a key is left out
    unsigned flags;
    bool is_group;
} encoder;

static encoder encoder_for(sinew_writer *writer, sinew_section_id id, unsigned flags) {
    encoder out = {.writer = writer, .section = &sinew_sections[id], .flags = flags};
    sinew_section_defaults(out.section, &out.defaults);
    return out;
}

static bool is_wanted(const encoder *out, const sinew_setting *setting, const void *def) {
    bool is_geometry = setting->type == SINEW_TYPE_FLOATS || setting->type == SINEW_TYPE_INDICES;
    if (is_geometry && (out->flags & SINEW_PACK_NO_GEOMETRY)) return false;
    if (setting->own && out->is_group) return false;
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
            sinew_pack_setting(out->writer, row, def,
                               out->flags & (SINEW_PACK_DEFAULTS | SINEW_PACK_FOR_PEOPLE));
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

static void put_groups(sinew_writer *writer, const sinew_physics_def *physics, unsigned flags) {
    sinew_put_map(writer, "groups", physics->group_count);
    for (uint32_t i = 0; i < physics->group_count; i++) {
        const sinew_group_def *group = &physics->groups[i];
        encoder out = encoder_for(writer, SINEW_SECTION_CHAIN, flags);
        out.is_group = true;
        sinew_pack_text(writer, group->name);
        size_t map = sinew_open_map(writer);
        if (group->preset) {
            sinew_put_text(writer, "preset", group->preset);
            sinew_apply_preset(&out.defaults.chain, group->preset);
        }
        sinew_close_map(writer, map,
                        (group->preset != NULL) + pack_settings(&out, &group->settings));
    }
}

// The chain's group, unless that has a setting which the chain lacks: no key can take one away.
static const sinew_group_def *group_of(const sinew_physics_def *physics,
                                       const sinew_chain_def *chain) {
    const sinew_section *section = &sinew_sections[SINEW_SECTION_CHAIN];
    for (uint32_t i = 0; chain->group && i < physics->group_count; i++) {
        const sinew_group_def *group = &physics->groups[i];
        if (strcmp(group->name, chain->group) != 0) continue;
        for (const sinew_setting *row = section->settings; row < section->settings + section->count;
             row++)
            if (!row->own && sinew_setting_applies(section, row, chain) &&
                sinew_setting_is_given(row, &group->settings) &&
                !sinew_setting_is_given(row, chain))
                return NULL;
        return group;
    }
    return NULL;
}

static void put_chains(sinew_writer *writer, const sinew_physics_def *physics, unsigned flags) {
    sinew_put_list(writer, "chains", physics->chain_count);
    for (uint32_t i = 0; i < physics->chain_count; i++) {
        encoder out = encoder_for(writer, SINEW_SECTION_CHAIN, flags);
        sinew_chain_def chain = physics->chains[i];
        const sinew_group_def *group = group_of(physics, &chain);
        if (group) {
            sinew_chain_def *inherited = &out.defaults.chain;
            *inherited = group->settings;
            inherited->name = inherited->end = inherited->group = NULL;
            inherited->skip.count = 0;
        } else {
            chain.group = NULL;
        }
        size_t map = sinew_open_map(writer);
        // Under a group a preset could not be told from the keys that override it.
        bool has_preset = !group && !(flags & SINEW_PACK_DEFAULTS) &&
                          chain.motion != SINEW_MOTION_VRM && chain.preset &&
                          sinew_apply_preset(&out.defaults.chain, chain.preset);
        uint32_t keys = pack_settings(&out, &chain);
        if (has_preset) sinew_put_text(writer, "preset", chain.preset);
        sinew_close_map(writer, map, keys + has_preset);
    }
}

void sinew_pack_physics(sinew_writer *writer, const sinew_physics_def *physics, unsigned flags) {
    encoder out = encoder_for(writer, SINEW_SECTION_RIG, flags);
    size_t map = sinew_open_map(writer);
    sinew_put_integer(writer, "version", SINEW_DOCUMENT_VERSION);
    uint32_t keys = pack_settings(&out, physics);
    if (physics->group_count > 0) {
        put_groups(writer, physics, flags);
        keys++;
    }
    put_chains(writer, physics, flags);
    put_list(writer, SINEW_SECTION_COLLIDER, physics->colliders, physics->collider_count, flags);
    put_list(writer, SINEW_SECTION_LINK, physics->links, physics->link_count, flags);
    if (physics->force_count > 0) {
        put_list(writer, SINEW_SECTION_FORCE, physics->forces, physics->force_count, flags);
        keys++;
    }
    sinew_close_map(writer, map, keys + 4);
}
