// Reads the value of one setting into its field of a definition.
#ifndef SINEW_PROTOCOL_SETTING_READER_H
#define SINEW_PROTOCOL_SETTING_READER_H

#include "protocol/field.h"
#include "protocol/setting.h"

bool sinew_read_setting(const sinew_value *value, const sinew_path *path,
                        const sinew_setting *setting, void *def, sinew_arena *arena,
                        sinew_error *error);

#endif
