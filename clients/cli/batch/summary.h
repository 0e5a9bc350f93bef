// The records of all jobs, merged into summary.json and summary.html in the state folder.
#ifndef SINEW_CLI_BATCH_SUMMARY_H
#define SINEW_CLI_BATCH_SUMMARY_H

#include "batch/progress.h"
#include "batch/record.h"

#include <stdio.h>

typedef struct {
    uint32_t jobs, done, failed, pending, clips;
    exit_code worst;
} summary_totals;

// After the selected jobs have run. A few jobs of a large manifest do not pay for merging all: they
// remove the outdated summary, and the task that ends last writes it.
bool summary_update(const record_store *store, progress_bar *progress, sinew_error *error);

// Writes it, and tells how the whole manifest stands. Jobs that are not baked yet give EXIT_IO.
exit_code summary_conclude(const record_store *store, progress_bar *progress, sinew_error *error);

// The parts of the page, in order. Each takes an entry of the JSON summary.
void summary_page_begin(FILE *page, const char *title, const summary_totals *totals);
void summary_page_job(FILE *page, json_object *job);
void summary_page_begin_clips(FILE *page, const summary_totals *totals);
void summary_page_clip(FILE *page, uint32_t rank, json_object *clip);
void summary_page_end(FILE *page);

#endif
