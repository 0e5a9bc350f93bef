// A character to try things on, made by code.
#ifndef SINEW_CLI_SAMPLE_H
#define SINEW_CLI_SAMPLE_H

#include "clients/assets/gltf/document.h"
#include "sample/skeleton.h"

// Fills a new asset with the bones, the meshes and the clips.
bool sample_fill_asset(character_asset *asset, const sample_skeleton *skeleton, sinew_error *error);

// For the first garment. The caller puts the result.
json_object *sample_physics(const sample_skeleton *skeleton);

#endif
