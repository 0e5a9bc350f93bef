#include "setup/jury.h"

#include "clients/assets/file.h"
#include "sinew/client.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

typedef struct {
    jury *all;
    uv_thread_t thread;
    bake_trials *trials;
    bool has_failed;
    sinew_error error;
} judge;

struct jury {
    sinew_arena memory;
    sinew_client *client; // keeps a private daemon alive
    bake_options options;
    uint32_t judge_count;
    judge *judges;

    json_object *const *documents;
    trial_score *scores;
    uint32_t count;
    atomic_uint next;
};

static const char *text_of(json_object *document) {
    return json_object_to_json_string_ext(document, JSON_C_TO_STRING_PLAIN);
}

// What is no file is the name of one of the character's own clips.
static bool choose_clips(jury *all, const jury_request *request, sinew_error *error) {
    bake_options *options = &all->options;
    for (uint32_t i = 0; i < request->clips.count; i++) {
        const char *clip = request->clips.items[i];
        if (path_same_file(clip, request->input)) clip = "*";
        text_list *list = access(clip, F_OK) == 0 ? &options->anims : &options->clips;
        if (!sinew_text_list_add(list, clip, &all->memory, error)) return false;
    }
    return true;
}

static bool connect_to_daemon(jury *all, const jury_request *request, sinew_error *error) {
    sinew_client_options options = sinew_default_client_options();
    options.address = request->server;
    options.token_file = all->options.token_file = request->token_file;
    options.shared = true;
    all->client = sinew_client_open(&options, error);
    if (all->client) all->options.server = sinew_client_address(all->client);
    return all->client != NULL;
}

// One more than the cores, so that one scores while the daemon simulates for another.
static bool seat_judges(jury *all, json_object *document, uint32_t most, sinew_error *error) {
    double threads = sinew_reply_number(sinew_client_hello(all->client), "threads", 1);
    uint32_t count = threads < most ? (uint32_t)threads + 1 : most;
    if (!TAKE(&all->memory, all->judges, count, error)) return false;
    for (; all->judge_count < count; all->judge_count++) {
        judge *own = &all->judges[all->judge_count];
        own->all = all;
        if (!(own->trials = bake_trials_open(&all->options, text_of(document), error)))
            return false;
    }
    return true;
}

jury *jury_open(const jury_request *request, json_object *document, uint32_t most_threads,
                sinew_error *error) {
    jury *all = calloc(1, sizeof *all);
    if (!all) {
        sinew_fail(error, SINEW_IO, "out of memory");
        return NULL;
    }
    all->options = *(const bake_options *)bake_option_table.defaults;
    all->options.input = request->input;
    all->options.allow_outside = request->allow_outside;
    if (choose_clips(all, request, error) && connect_to_daemon(all, request, error) &&
        seat_judges(all, document, most_threads, error))
        return all;
    jury_close(all);
    return NULL;
}

void jury_close(jury *judges) {
    if (!judges) return;
    for (uint32_t i = 0; i < judges->judge_count; i++) bake_trials_close(judges->judges[i].trials);
    sinew_client_close(judges->client);
    sinew_arena_release(&judges->memory);
    free(judges);
}

uint32_t jury_garment_count(const jury *judges) {
    return bake_trials_garment_count(judges->judges[0].trials);
}

static void work(void *context) {
    judge *own = context;
    jury *all = own->all;
    for (uint32_t at; !own->has_failed && (at = atomic_fetch_add(&all->next, 1)) < all->count;)
        own->has_failed = !bake_trials_run(own->trials, text_of(all->documents[at]),
                                           &all->scores[at], &own->error);
}

bool jury_judge(jury *judges, json_object *const *documents, uint32_t count, trial_score *scores,
                sinew_error *error) {
    judges->documents = documents;
    judges->scores = scores;
    judges->count = count;
    atomic_store(&judges->next, 0);
    // This thread is the first judge, so the work gets done even if no other can start.
    judge *first = judges->judges, *end = first + 1;
    while (end < first + judges->judge_count && uv_thread_create(&end->thread, work, end) == 0)
        end++;
    work(first);
    for (judge *own = first + 1; own < end; own++) uv_thread_join(&own->thread);
    for (const judge *own = first; own < end; own++)
        if (own->has_failed) return sinew_fail(error, own->error.code, "%s", own->error.message);
    return true;
}
