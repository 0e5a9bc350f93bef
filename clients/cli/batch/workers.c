// Each worker takes one job at a time from file to file. There are more workers than cores, so that
// some read and write while the daemon simulates for others; their number bounds the memory.
#include "batch/session.h"

#include <math.h>
#include <stdlib.h>
#include <uv.h>

enum { SPARE_WORKERS = 2 };

typedef struct {
    session *run;
    bool check_only;
    uv_mutex_t lock; // over all below
    progress_bar *progress;
    uint32_t next, finished;
    double under_way; // the sum of the workers' shares
    sinew_error failure;
} worker_pool;

typedef struct {
    worker_pool *pool;
    uv_thread_t thread;
    sinew_client *client;
    bake_cache cache;
    json_object *written; // by the job at hand
    double share;
} worker;

static void note_file(void *context, const char *path, const byte_span *parts, size_t count) {
    record_observe(((worker *)context)->written, path, parts, count);
}

static bool note_progress(void *context, double share) {
    worker *self = context;
    worker_pool *pool = self->pool;
    share = fmin(share, 0.99);
    uv_mutex_lock(&pool->lock);
    pool->under_way += share - self->share;
    self->share = share;
    progress_advance(pool->progress, pool->finished + pool->under_way);
    uv_mutex_unlock(&pool->lock);
    return !command_interrupted();
}

static void stop_pool(worker_pool *pool, const sinew_error *cause) {
    uv_mutex_lock(&pool->lock);
    if (pool->failure.code == SINEW_OK) pool->failure = *cause;
    uv_mutex_unlock(&pool->lock);
}

static batch_job *take_job(worker_pool *pool) {
    manifest *plan = &pool->run->plan;
    uv_mutex_lock(&pool->lock);
    while (pool->next < plan->job_count && !plan->jobs[pool->next].selected) pool->next++;
    bool more =
        pool->next < plan->job_count && pool->failure.code == SINEW_OK && !command_interrupted();
    batch_job *job = more ? &plan->jobs[pool->next++] : NULL;
    uv_mutex_unlock(&pool->lock);
    return job;
}

static void finish_job(worker *self, const batch_job *job, json_object *warnings) {
    worker_pool *pool = self->pool;
    uv_mutex_lock(&pool->lock);
    progress_tell(pool->progress, (uint32_t)(job - pool->run->plan.jobs), job, warnings);
    pool->under_way -= self->share;
    self->share = 0;
    pool->finished++;
    progress_advance(pool->progress, pool->finished + fmax(pool->under_way, 0));
    uv_mutex_unlock(&pool->lock);
}

static void consult_record(const session *run, batch_job *job) {
    sinew_error error = {0};
    json_object *record = record_read(&run->store, job, true, &error);
    if (record && record_exit_code(record) == EXIT_DONE) job->state = JOB_UNCHANGED;
    if (error.code != SINEW_OK) job_fail(job, exit_code_of(&error), error.message);
    json_object_put(record);
}

static bool connect_worker(worker *self) {
    sinew_error error;
    if (!self->client) self->client = sinew_client_open(&self->pool->run->connection, &error);
    if (!self->client) stop_pool(self->pool, &error);
    return self->client != NULL;
}

static void bake_job(worker *self, batch_job *job, bake_result *result) {
    const worker_pool *pool = self->pool;
    const bake_host host = {self->client, pool->check_only, note_progress,
                            self,         note_file,        &self->cache};
    self->written = json_object_new_object();
    int64_t began = file_clock();
    sinew_error error = {0};
    job_options read = {0};
    exit_code code = job_options_read(&read, &pool->run->plan, job->settings, &error)
                         ? bake_run(read.options, &host, result, &error)
                         : exit_code_of(&error);
    if (code == EXIT_IO) {
        sinew_client_close(self->client);
        self->client = NULL;
    }
    if (code == EXIT_DONE)
        job->state = pool->check_only ? JOB_CHECKED : JOB_BAKED;
    else if (!command_interrupted())
        job_fail(job, code, error.message);

    bool has_news = job->state == JOB_BAKED || job->state == JOB_FAILED;
    if (has_news &&
        !record_write(&pool->run->store, job, read.options, result, self->written, began, &error))
        job_fail(job, exit_code_of(&error), error.message);
    job_options_release(&read);
    json_object_put(self->written);
}

static void work(void *context) {
    worker *self = context;
    const session *run = self->pool->run;
    for (batch_job *job; (job = take_job(self->pool));) {
        bake_result result = {0};
        if (job->state == JOB_PENDING && !run->options->force) consult_record(run, job);
        if (job->state == JOB_PENDING && connect_worker(self)) bake_job(self, job, &result);
        if (job->state != JOB_PENDING) finish_job(self, job, result.warnings);
        bake_result_release(&result);
    }
    sinew_client_close(self->client);
    bake_cache_release(&self->cache);
}

static int count_processors(void) {
    uv_cpu_info_t *processors;
    int count = 1;
    if (uv_cpu_info(&processors, &count) == 0) uv_free_cpu_info(processors, count);
    return count;
}

static uint32_t usual_workers(const session *run) {
    double threads = sinew_reply_number(sinew_client_hello(run->client), "threads", 1);
    return (uint32_t)fmax(fmin(threads, count_processors()), 1) + SPARE_WORKERS;
}

bool session_work(session *run, bool check_only, uint32_t workers, progress_bar *progress,
                  sinew_error *error) {
    if (workers == 0) workers = usual_workers(run);
    worker *all = calloc(workers, sizeof *all);
    worker_pool pool = {run, check_only, .progress = progress};
    if (!all || uv_mutex_init(&pool.lock) != 0) {
        free(all);
        return sinew_fail(error, SINEW_IO, "out of memory");
    }
    progress_advance(progress, 0);

    // This thread is the first worker, so the work gets done even if no other can start.
    uint32_t started = 1;
    for (uint32_t i = 0; i < workers; i++) all[i].pool = &pool;
    while (started < workers && started < progress->total &&
           uv_thread_create(&all[started].thread, work, &all[started]) == 0)
        started++;
    work(&all[0]);
    for (uint32_t i = 1; i < started; i++) uv_thread_join(&all[i].thread);
    uv_mutex_destroy(&pool.lock);
    free(all);
    progress_finish(progress);

    if (command_interrupted())
        return sinew_fail(error, SINEW_IO, "interrupted; the same command goes on from here");
    if (pool.failure.code != SINEW_OK) *error = pool.failure;
    return pool.failure.code == SINEW_OK;
}
