// The daemon's flags.
#ifndef SINEWD_OPTIONS_H
#define SINEWD_OPTIONS_H

#include "protocol/address.h"
#include "protocol/token.h"
#include "sinew/solver.h"

#include <stdio.h>

enum { MAX_ADDRESSES = 16, MAX_ORIGINS = 32, MAX_IO_THREADS = 64 };

typedef struct {
    sinew_address addresses[MAX_ADDRESSES];
    size_t address_count;
    const char *origins[MAX_ORIGINS]; // into argv
    size_t origin_count;
    char token[SINEW_TOKEN_SIZE]; // empty: none
    bool stdio, wants_help, wants_version;
    bool uses_default_address;
    sinew_simd simd;
    int log_level;
    size_t threads, io_threads;
    size_t max_message, max_depth, max_bones, max_triangles, max_connections;
    size_t max_memory, max_backlog;
    size_t hello_timeout, drain_timeout; // seconds
} options;

// With no address.
options options_default(void);

bool options_parse(options *chosen, int argc, char **argv, sinew_error *error);
void options_print_usage(void);

#endif
