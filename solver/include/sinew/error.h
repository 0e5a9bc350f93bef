// The one error type, from the solver to the terminal.
#ifndef SINEW_ERROR_H
#define SINEW_ERROR_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// Each code with its name on the wire. `io` never travels: it is a client's own failure.
#define SINEW_CODES(X)                        \
    X(SINEW_OK, "ok")                         \
    X(SINEW_UNKNOWN_METHOD, "unknown_method") \
    X(SINEW_INVALID_PARAMS, "invalid_params") \
    X(SINEW_NOT_FOUND, "not_found")           \
    X(SINEW_CONFLICT, "conflict")             \
    X(SINEW_LIMIT_EXCEEDED, "limit_exceeded") \
    X(SINEW_UNAUTHORIZED, "unauthorized")     \
    X(SINEW_INTERNAL, "internal")             \
    X(SINEW_IO, "io")

#define SINEW_CODE_ENUMERATOR(code, name) code,
typedef enum { SINEW_CODES(SINEW_CODE_ENUMERATOR) } sinew_code;
#undef SINEW_CODE_ENUMERATOR

typedef struct {
    sinew_code code;
    char message[1020]; // names the culprit; if it is cut, then between two UTF-8 characters
} sinew_error;

// Fills `error`, which may be NULL. Returns false, so that a caller can `return sinew_fail(...)`.
bool sinew_fail(sinew_error *error, sinew_code code, const char *format, ...)
#ifdef __GNUC__
    __attribute__((format(printf, 3, 4)))
#endif
    ;

const char *sinew_code_name(sinew_code code);

// An unknown name gives SINEW_INTERNAL.
sinew_code sinew_code_from_name(const char *name);

// Finds the likeliest spelling for a "did you mean". Start from {.wanted = name}, offer every
// candidate, and read `best`, which stays NULL if none is close.
typedef struct {
    const char *wanted;
    const char *best;
    unsigned distance;
} sinew_spelling;

void sinew_spelling_offer(sinew_spelling *spelling, const char *candidate);

// Fails with "PATH: no NOUN is named 'WANTED'", and the suggestion if there is one.
bool sinew_fail_unknown(sinew_error *error, const char *path, const char *noun,
                        const sinew_spelling *spelling);

#ifdef __cplusplus
}
#endif
#endif
