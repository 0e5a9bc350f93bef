// Numbers as people write them: 0.1, not 0.100000001.
#ifndef SINEW_PROTOCOL_NUMBER_H
#define SINEW_PROTOCOL_NUMBER_H

typedef struct {
    char text[32];
} sinew_spelled;

// A short spelling that reads back as the same double, or the same float.
sinew_spelled sinew_spell(double number);
sinew_spelled sinew_spell_float(float number);

// The double that the float's spelling stands for.
double sinew_widen(float number);

#endif
