// Reads the result of rig.inspect, as far as it is drawn.
#ifndef SINEW_GODOT_PICTURE_H
#define SINEW_GODOT_PICTURE_H

#include "protocol/value.h"
#include "sinew/inspect.h"

// Its arrays last as long as the scope.
void picture_read(const sinew_value *result, sinew_inspection *picture);

#endif
