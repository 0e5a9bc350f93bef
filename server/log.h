// Lines on standard error. Any thread may log. No argument can start a line.
#ifndef SINEWD_LOG_H
#define SINEWD_LOG_H

typedef enum { LOG_ERROR, LOG_WARNING, LOG_INFO, LOG_DEBUG } log_level;

// By level, then NULL.
extern const char *const log_level_names[];

// Call it before any thread starts.
void log_set_level(log_level level);

void log_line(log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
