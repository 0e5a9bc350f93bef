#include "server/methods/clip_frames.h"

#include "protocol/field.h"

#include <math.h>
#include <string.h>

enum { REPLY_BYTES = 256 };

static bool all_finite(const sinew_transform *transforms, size_t count) {
    bool good = true;
    for (const sinew_transform *each = transforms; each < transforms + count; each++)
        for (int i = 0; i < 4; i++)
            good &= isfinite(each->rotation[i]) && isfinite(each->translation[i % 3]) &&
                    isfinite(each->scale[i % 3]);
    return good;
}

bool clip_read_poses(request *call, uint32_t bones, sinew_transform **poses,
                     uint32_t *frame_count) {
    const sinew_value *given = sinew_get(call->params, "pose");
    size_t frame_bytes = bones * sizeof(sinew_transform);
    sinew_bytes bytes;
    if (sinew_as_bytes(given, &bytes) && bytes.size > 0 && bytes.size % frame_bytes == 0) {
        *frame_count = (uint32_t)(bytes.size / frame_bytes);
        if (!TAKE(&call->scratch, *poses, (size_t)*frame_count * bones, &call->error)) return false;
        memcpy(*poses, bytes.data, bytes.size);
        if (all_finite(*poses, (size_t)*frame_count * bones)) return true;
    }
    sinew_refuse(&call->error, SINEW_AT_KEY(NULL, "pose"), given,
                 "a bin of frames of %zu bytes (%u finite transforms)", frame_bytes, bones);
    return false;
}

bool clip_reserve_reply(request *call, size_t size) {
    size_t limit = call->owner->flags.max_message;
    size += REPLY_BYTES;
    if (size > limit)
        return sinew_fail(&call->error, SINEW_LIMIT_EXCEEDED,
                          "the reply would have %zu bytes, and the limit is %zu", size, limit);
    return request_charge(call, call->scratch.used + size) &&
           (sinew_writer_reserve(&call->reply, size) || out_of_memory(&call->error));
}
