// The module's border with ../src/engine.ts.
#ifndef SINEW_PAGE_SYSTEM_H
#define SINEW_PAGE_SYSTEM_H

#include <stdbool.h>

#ifdef __wasm__
#define PAGE_IMPORT(name) __attribute__((import_module("page"), import_name(#name)))
#define PAGE_EXPORT(name) __attribute__((export_name(#name)))
#else // for the linter
#define PAGE_IMPORT(name)
#define PAGE_EXPORT(name)
#endif

// Reading the page's clock makes garbage there, so it runs only during requests.
extern bool system_clock_runs;

#endif
