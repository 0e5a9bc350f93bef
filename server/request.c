#include "server/request.h"

enum { LARGE_BYTES = 256 << 10, LARGE_ITEMS = 1 << 10 };

bool request_charge(request *call, size_t bytes) {
    if (!budget_take(&call->owner->account, bytes, &call->error)) return false;
    call->charged += bytes;
    return true;
}

bool request_charge_reply(request *call) {
    return call->reply.failed ? out_of_memory(&call->error)
                              : request_charge(call, call->reply.capacity);
}

bool request_is_large(const request *call) {
    return call->raw.size > LARGE_BYTES || call->raw.items > LARGE_ITEMS;
}
