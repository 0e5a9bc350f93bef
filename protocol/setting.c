#include "protocol/setting.h"

#include "protocol/number.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define FIELD(type, def, offset) (*(type const *)((const char *)(def) + (offset)))

_Static_assert(sizeof(sinew_motion) == sizeof(int), "choices are stored as int");

void sinew_section_defaults(const sinew_section *section, void *def) {
    switch ((sinew_section_id)(section - sinew_sections)) {
    case SINEW_SECTION_CHAIN: *(sinew_chain_def *)def = sinew_default_chain(); break;
    case SINEW_SECTION_COLLIDER: *(sinew_collider_def *)def = sinew_default_collider(); break;
    case SINEW_SECTION_LINK: *(sinew_link_def *)def = sinew_default_link(); break;
    case SINEW_SECTION_FOLLOW: *(sinew_follow_def *)def = sinew_default_follow(); break;
    case SINEW_SECTION_FORCE: *(sinew_force_def *)def = sinew_default_force(); break;
    case SINEW_SECTION_PIN: *(sinew_pin_def *)def = sinew_default_pin(); break;
    default: *(sinew_physics_def *)def = sinew_default_physics();
    }
}

int sinew_section_selected(const sinew_section *section, const void *def) {
    return FIELD(int, def, section->selector->offset);
}

bool sinew_setting_applies(const sinew_section *section, const sinew_setting *setting,
                           const void *def) {
    if (setting->applies == 0) return true;
    unsigned selected = (unsigned)sinew_section_selected(section, def);
    return selected < SINEW_MAX_CHOICES && (setting->applies >> selected & 1);
}

sinew_setting_text sinew_setting_key(const sinew_setting *setting) {
    sinew_setting_text key;
    (void)snprintf(key.text, sizeof key.text, "%s%s%s", setting->group ? setting->group : "",
                   setting->group ? "." : "", setting->key);
    return key;
}

bool sinew_setting_has_range(const sinew_setting *setting) { return setting->min < setting->max; }

bool sinew_setting_is_whole(const sinew_setting *setting) {
    return setting->type == SINEW_TYPE_INTEGER || setting->type == SINEW_TYPE_INTEGER_CURVE;
}

bool sinew_setting_is_curve(const sinew_setting *setting) {
    return setting->type == SINEW_TYPE_CURVE || setting->type == SINEW_TYPE_INTEGER_CURVE ||
           setting->type == SINEW_TYPE_VECTOR_CURVE;
}

sinew_setting_text sinew_setting_range(const sinew_setting *setting) {
    sinew_setting_text range;
    const char *noun = sinew_setting_is_whole(setting) ? "a whole number" : "a number";
    sinew_spelled min = sinew_spell(setting->min);
    if (setting->max < SINEW_UNBOUNDED)
        (void)snprintf(range.text, sizeof range.text, "%s from %s to %s", noun, min.text,
                       sinew_spell(setting->max).text);
    else if (setting->min > -SINEW_UNBOUNDED)
        (void)snprintf(range.text, sizeof range.text, "%s of %s or more", noun, min.text);
    else
        (void)snprintf(range.text, sizeof range.text, "a finite number");
    return range;
}

uint32_t sinew_setting_choices(const sinew_setting *setting,
                               const char *choices[SINEW_MAX_CHOICES]) {
    uint32_t count = 0;
    for (; count + 1 < SINEW_MAX_CHOICES; count++) {
        if (setting->type == SINEW_TYPE_PRESET)
            choices[count] = sinew_preset_name(count);
        else
            choices[count] = setting->choices ? setting->choices[count] : NULL;
        if (!choices[count]) break;
    }
    choices[count] = NULL;
    return count;
}

bool sinew_setting_is_given(const sinew_setting *setting, const void *def) {
    size_t at = setting->offset;
    switch (setting->type) {
    case SINEW_TYPE_NUMBER: return !setting->optional || FIELD(float, def, at) >= 0;
    case SINEW_TYPE_CURVE:
        return !setting->optional || FIELD(sinew_curve, def, at).count > 0 ||
               FIELD(sinew_curve, def, at).value >= 0;
    case SINEW_TYPE_NAME: return FIELD(const char *, def, at) != NULL;
    case SINEW_TYPE_NAMES: return !setting->optional || FIELD(sinew_names, def, at).names != NULL;
    case SINEW_TYPE_RANGE: return FIELD(sinew_axis_limit, def, at).enabled;
    case SINEW_TYPE_FLOATS:
    case SINEW_TYPE_INDICES: return FIELD(uint32_t, def, setting->count_offset) > 0;
    case SINEW_TYPE_PRESET:
    case SINEW_TYPE_NODE: return false;
    default: return true;
    }
}

// Bits are compared, so that -0 survives packing.
static bool same_bits(const sinew_setting *setting, const void *a, const void *b, size_t size) {
    return memcmp((const char *)a + setting->offset, (const char *)b + setting->offset, size) == 0;
}

static bool same_numbers(uint32_t count, const float *a, const float *b) {
    return count == 0 || memcmp(a, b, count * sizeof *a) == 0;
}

static bool same_curve(const sinew_curve *a, const sinew_curve *b) {
    return a->count == b->count && (a->count > 0 ? same_numbers(a->count, a->values, b->values)
                                                 : same_numbers(1, &a->value, &b->value));
}

static bool same_vector_curve(const sinew_vector_curve *a, const sinew_vector_curve *b) {
    return a->count == b->count && (a->count > 0 ? same_numbers(3 * a->count, a->values, b->values)
                                                 : same_numbers(3, a->value, b->value));
}

static bool same_names(sinew_names a, sinew_names b) {
    for (uint32_t i = 0; a.count == b.count && i < a.count; i++)
        if (strcmp(a.names[i], b.names[i]) != 0) return false;
    return a.count == b.count;
}

bool sinew_setting_is_default(const sinew_setting *setting, const void *def, const void *defaults) {
    size_t at = setting->offset;
    bool is_given = sinew_setting_is_given(setting, def);
    if (is_given != sinew_setting_is_given(setting, defaults)) return false;
    if (!is_given) return true;
    switch (setting->type) {
    case SINEW_TYPE_BOOL: return same_bits(setting, def, defaults, sizeof(bool));
    case SINEW_TYPE_INTEGER:
    case SINEW_TYPE_NUMBER:
    case SINEW_TYPE_CHOICE: return same_bits(setting, def, defaults, sizeof(float));
    case SINEW_TYPE_VECTOR: return same_bits(setting, def, defaults, sizeof(float[3]));
    case SINEW_TYPE_QUATERNION: return same_bits(setting, def, defaults, sizeof(float[4]));
    case SINEW_TYPE_CURVE:
    case SINEW_TYPE_INTEGER_CURVE:
        return same_curve(&FIELD(sinew_curve, def, at), &FIELD(sinew_curve, defaults, at));
    case SINEW_TYPE_VECTOR_CURVE:
        return same_vector_curve(&FIELD(sinew_vector_curve, def, at),
                                 &FIELD(sinew_vector_curve, defaults, at));
    case SINEW_TYPE_NAME:
        return strcmp(FIELD(const char *, def, at), FIELD(const char *, defaults, at)) == 0;
    case SINEW_TYPE_NAMES:
    case SINEW_TYPE_NAME_PAIRS:
        return same_names(FIELD(sinew_names, def, at), FIELD(sinew_names, defaults, at));
    case SINEW_TYPE_RANGE:
        return same_numbers(2, FIELD(sinew_axis_limit, def, at).range,
                            FIELD(sinew_axis_limit, defaults, at).range);
    case SINEW_TYPE_MAPS:
        return FIELD(uint32_t, def, setting->count_offset) == 0 &&
               FIELD(uint32_t, defaults, setting->count_offset) == 0;
    default: return false;
    }
}

typedef struct {
    sinew_writer *writer;
    bool for_people, whole;
} number_style;

static void pack_number(number_style style, float value) {
    if (style.whole)
        sinew_pack_integer(style.writer, llroundf(value));
    else if (style.for_people)
        sinew_pack_double(style.writer, sinew_widen(value));
    else
        sinew_pack_float(style.writer, value);
}

static void pack_numbers(number_style style, const float *values, uint32_t count) {
    sinew_pack_list(style.writer, count);
    for (uint32_t i = 0; i < count; i++) pack_number(style, values[i]);
}

static void pack_curve(number_style style, const sinew_curve *curve) {
    if (curve->count > 0)
        pack_numbers(style, curve->values, curve->count);
    else
        pack_number(style, curve->value);
}

static void pack_vector_curve(number_style style, const sinew_vector_curve *curve) {
    if (curve->count > 0)
        sinew_pack_list(style.writer, curve->count);
    else
        pack_numbers(style, curve->value, 3);
    for (size_t i = 0; i < curve->count; i++) pack_numbers(style, curve->values + 3 * i, 3);
}

// A value outside its enum goes as a number, for the decoder to refuse by name.
static void pack_choice(sinew_writer *writer, const sinew_setting *setting, int value) {
    const char *choices[SINEW_MAX_CHOICES];
    if ((uint32_t)value < sinew_setting_choices(setting, choices))
        sinew_pack_text(writer, choices[value]);
    else
        sinew_pack_integer(writer, value);
}

static void pack_names(sinew_writer *writer, sinew_names names, bool in_pairs) {
    uint32_t count = in_pairs ? names.count / 2 * 2 : names.count;
    sinew_pack_list(writer, in_pairs ? count / 2 : count);
    for (uint32_t i = 0; i < count; i++) {
        if (in_pairs && i % 2 == 0) sinew_pack_list(writer, 2);
        sinew_pack_text(writer, names.names[i]);
    }
}

static void pack_maps(number_style style, const sinew_setting *setting, const void *def) {
    const sinew_section *section = &sinew_sections[setting->items];
    uint32_t count = FIELD(uint32_t, def, setting->count_offset);
    sinew_pack_list(style.writer, count);
    for (uint32_t i = 0; i < count; i++) {
        const void *item = FIELD(const char *, def, setting->offset) + i * section->def_size;
        size_t map = sinew_open_map(style.writer);
        uint32_t keys = 0;
        for (const sinew_setting *row = section->settings; row < section->settings + section->count;
             row++) {
            if (!sinew_setting_applies(section, row, item) || !sinew_setting_is_given(row, item))
                continue;
            sinew_pack_text(style.writer, row->key);
            sinew_pack_setting(style.writer, row, item, style.for_people);
            keys++;
        }
        sinew_close_map(style.writer, map, keys);
    }
}

void sinew_pack_setting(sinew_writer *writer, const sinew_setting *setting, const void *def,
                        bool for_people) {
    number_style style = {writer, for_people, sinew_setting_is_whole(setting)};
    size_t at = setting->offset;
    switch (setting->type) {
    case SINEW_TYPE_BOOL: sinew_pack_bool(writer, FIELD(bool, def, at)); break;
    case SINEW_TYPE_INTEGER: sinew_pack_integer(writer, FIELD(int32_t, def, at)); break;
    case SINEW_TYPE_NUMBER:
        if (setting->may_be_auto && FIELD(float, def, at) == 0)
            sinew_pack_text(writer, "auto");
        else
            pack_number(style, FIELD(float, def, at));
        break;
    case SINEW_TYPE_CURVE:
    case SINEW_TYPE_INTEGER_CURVE: pack_curve(style, &FIELD(sinew_curve, def, at)); break;
    case SINEW_TYPE_CHOICE: pack_choice(writer, setting, FIELD(int, def, at)); break;
    case SINEW_TYPE_NAME: sinew_pack_text(writer, FIELD(const char *, def, at)); break;
    case SINEW_TYPE_NAMES: pack_names(writer, FIELD(sinew_names, def, at), false); break;
    case SINEW_TYPE_NAME_PAIRS: pack_names(writer, FIELD(sinew_names, def, at), true); break;
    case SINEW_TYPE_VECTOR: pack_numbers(style, &FIELD(float, def, at), 3); break;
    case SINEW_TYPE_VECTOR_CURVE:
        pack_vector_curve(style, &FIELD(sinew_vector_curve, def, at));
        break;
    case SINEW_TYPE_QUATERNION: pack_numbers(style, &FIELD(float, def, at), 4); break;
    case SINEW_TYPE_RANGE: pack_numbers(style, FIELD(sinew_axis_limit, def, at).range, 2); break;
    case SINEW_TYPE_FLOATS:
        sinew_pack_bin(writer, FIELD(const float *, def, at),
                       sizeof(float) * FIELD(uint32_t, def, setting->count_offset));
        break;
    case SINEW_TYPE_INDICES:
        sinew_pack_bin(writer, FIELD(const uint32_t *, def, at),
                       sizeof(uint32_t) * FIELD(uint32_t, def, setting->count_offset));
        break;
    case SINEW_TYPE_MAPS: pack_maps(style, setting, def); break;
    case SINEW_TYPE_PRESET:
    case SINEW_TYPE_NODE: sinew_pack_nil(writer); break;
    }
}
