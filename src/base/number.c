#include "base/number.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* These change the calling thread's locale alone. Asking for "C" allocates nothing. */
static locale_t enter_c_locale(void) { return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0)); }
static void leave_c_locale(locale_t before) { freelocale(uselocale(before)); }

double number_read(const char *text) {
    locale_t before = enter_c_locale();
    double value = strtod(text, NULL);
    leave_c_locale(before);
    return value;
}

NumberText number_write(double value, bool single) {
    NumberText out = {"nan"};
    if (isnan(value)) return out;
    locale_t before = enter_c_locale();
    int size = 0;
    for (int digits = single ? 6 : 15; digits <= 17; digits++) {
        size = snprintf(out.text, sizeof out.text, "%.*g", digits, value);
        if (single ? strtof(out.text, NULL) == (float)value : strtod(out.text, NULL) == value) break;
    }
    leave_c_locale(before);
    if (!strpbrk(out.text, ".en")) memcpy(out.text + size, ".0", 3);
    return out;
}
