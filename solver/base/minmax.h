// Each may evaluate an argument twice.
#ifndef SINEW_MINMAX_H
#define SINEW_MINMAX_H

#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif

#endif
