#include "protocol/number.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

sinew_spelled sinew_spell(double number) {
    sinew_spelled spelled;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        (void)snprintf(spelled.text, sizeof spelled.text, "%.*g", digits, number);
        if (strtod(spelled.text, NULL) == number) break;
    }
    return spelled;
}

double sinew_widen(float number) {
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        sinew_spelled spelled;
        (void)snprintf(spelled.text, sizeof spelled.text, "%.*g", digits, (double)number);
        double wide = strtod(spelled.text, NULL);
        if ((float)wide == number) return wide;
    }
    return number;
}

sinew_spelled sinew_spell_float(float number) { return sinew_spell(sinew_widen(number)); }
