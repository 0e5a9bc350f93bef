// Reads a BVH file as a bake does, and retargets its clip.
#include "clients/assets/bvh/bvh.h"
#include "clients/assets/load.h"
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    byte_span content = {data, size};
    character_asset *asset =
        bvh_recognizes(content) ? asset_parse(content, &(sinew_error){0}) : NULL;
    if (asset) exercise_asset(asset, content);
    asset_destroy(asset);
    return 0;
}
