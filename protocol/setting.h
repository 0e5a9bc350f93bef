// What one row of the table means for a definition.
#ifndef SINEW_PROTOCOL_SETTING_H
#define SINEW_PROTOCOL_SETTING_H

#include "protocol/settings.h"

typedef struct {
    char text[160];
} sinew_setting_text;

// Fills a definition of the section's own type.
void sinew_section_defaults(const sinew_section *section, void *def);

// Whether the definition's motion or shape accepts the setting.
bool sinew_setting_applies(const sinew_section *section, const sinew_setting *setting,
                           const void *def);

// The motion or shape of a definition, as an index into the selector's choices.
int sinew_section_selected(const sinew_section *section, const void *def);

// "wind.strength"
sinew_setting_text sinew_setting_key(const sinew_setting *setting);

// "a number from 0 to 1", for a setting that has a range.
sinew_setting_text sinew_setting_range(const sinew_setting *setting);

bool sinew_setting_has_range(const sinew_setting *setting);
bool sinew_setting_is_whole(const sinew_setting *setting);
bool sinew_setting_is_curve(const sinew_setting *setting);

// Fills `choices`, with NULL at the end, and returns their count.
uint32_t sinew_setting_choices(const sinew_setting *setting,
                               const char *choices[SINEW_MAX_CHOICES]);

// Whether the definition holds a value for the setting, and whether two hold the same. Geometry and
// lists of maps count as the same only if both are empty.
bool sinew_setting_is_given(const sinew_setting *setting, const void *def);
bool sinew_setting_is_default(const sinew_setting *setting, const void *def, const void *defaults);

// Packs a value that is given. For people, numbers are the doubles that their spellings stand for.
void sinew_pack_setting(sinew_writer *writer, const sinew_setting *setting, const void *def,
                        bool for_people);

#endif
