#include "common/protocol/output.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/hash.h"

#define SPACE " \t\r\n"

uint64_t output_digest(const char *text)
{
    struct arena arena = {0};
    struct hash hash;

    hash_start(&hash);
    while (*(text += strspn(text, SPACE))) {
        size_t length = strcspn(text, SPACE);

        hash_add(&hash, text, length);
        text += length;
    }
    uint64_t digest = strtoull(arena_copy(&arena, hash_finish(&hash, &arena), 16), NULL, 16);
    arena_free(&arena);
    return digest;
}

/* Reads the number that starts here, if one does. Fortran may write its exponent with a D. */
static bool take_number(const char **text, double *number)
{
    const char *digits = *text + (**text == '-' || **text == '+');
    char *end;

    if (!isdigit((unsigned char)digits[*digits == '.']))
        return false;
    *number = strtod(*text, &end);
    size_t length = (size_t)(end - *text);
    if (*end == 'D' && (end[1] == '+' || end[1] == '-') && isdigit((unsigned char)end[2])) {
        /* Multiplying by a power of ten would round twice, and can overflow on the way. */
        struct arena arena = {0};
        char *copy = arena_copy(&arena, *text, length + 2 + strspn(end + 2, "0123456789"));

        copy[length] = 'E';
        *number = strtod(copy, &end);
        length = (size_t)(end - copy);
        arena_free(&arena);
    }
    *text += length;
    return true;
}

static bool is_close(double got, double want, double tolerance)
{
    double scale = want == 0 ? 1 : fmax(fabs(got), fabs(want));

    return got == want || (isfinite(scale) && fabs(got - want) <= tolerance * scale);
}

bool output_matches(const char *got, const char *want, double tolerance)
{
    if (tolerance == 0)
        return output_digest(got) == output_digest(want);
    for (;;) {
        double got_number, want_number;

        got += strspn(got, SPACE);
        want += strspn(want, SPACE);
        if (take_number(&want, &want_number)) {
            if (!take_number(&got, &got_number) || !is_close(got_number, want_number, tolerance))
                return false;
        } else if (*got != *want || !*want) {
            return *got == *want;
        } else {
            got++;
            want++;
        }
    }
}
