// rig.list, rig.subscribe and rig.unsubscribe.
#include "server/methods/handlers.h"
#include "server/subscription.h"

static bool list(request *call) {
    sinew_pack_map(&call->reply, 1);
    sinew_pack_text(&call->reply, "rigs");
    channel_pack_list(call->owner->names, &call->reply);
    return request_charge_reply(call);
}

const handler list_handler = {.accept = list};

static bool subscribe(request *call) {
    char name[MAX_RIG_NAME + 1];
    return channel_read_name(sinew_get(call->params, "name"), name, &call->error) &&
           subscription_add(call->client, name, &call->reply, &call->error);
}

const handler subscribe_handler = {.accept = subscribe};

static bool unsubscribe(request *call) {
    char name[MAX_RIG_NAME + 1];
    return channel_read_name(sinew_get(call->params, "name"), name, &call->error) &&
           subscription_remove(call->client, name, &call->reply, &call->error);
}

const handler unsubscribe_handler = {.accept = unsubscribe};
