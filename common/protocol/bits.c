#include "common/protocol/bits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *const value_type_names[TYPE_COUNT] = {
    [TYPE_I32] = "i32", [TYPE_U32] = "u32", [TYPE_I64] = "i64",
    [TYPE_U64] = "u64", [TYPE_F32] = "f32", [TYPE_F64] = "f64",
};

static const struct {
    int digits;
    uint64_t sign;     /* 0 for an unsigned type */
    uint64_t infinity; /* 0 for an integer */
} layouts[TYPE_COUNT] = {
    [TYPE_I32] = {8, UINT64_C(1) << 31, 0},
    [TYPE_U32] = {8, 0, 0},
    [TYPE_I64] = {16, UINT64_C(1) << 63, 0},
    [TYPE_U64] = {16, 0, 0},
    [TYPE_F32] = {8, UINT64_C(1) << 31, UINT64_C(0x7f800000)},
    [TYPE_F64] = {16, UINT64_C(1) << 63, UINT64_C(0x7ff0000000000000)},
};

struct bits_text bits_format(enum value_type type, uint64_t bits)
{
    struct bits_text out;

    snprintf(out.text, sizeof out.text, "0x%0*" PRIx64, layouts[type].digits & 31, bits);
    return out;
}

struct bits_text bits_decimal(enum value_type type, uint64_t bits)
{
    union {
        uint32_t bits;
        float value;
    } narrow = {.bits = (uint32_t)bits};
    union {
        uint64_t bits;
        double value;
    } wide = {.bits = bits};
    struct bits_text out;

    if (type == TYPE_F32)
        snprintf(out.text, sizeof out.text, "%.9g", (double)narrow.value);
    else if (type == TYPE_F64)
        snprintf(out.text, sizeof out.text, "%.17g", wide.value);
    else if (layouts[type].sign)
        snprintf(out.text, sizeof out.text, "%" PRId64,
                 type == TYPE_I32 ? (int32_t)narrow.bits : (int64_t)bits);
    else
        snprintf(out.text, sizeof out.text, "%" PRIu64, bits);
    return out;
}

bool bits_parse(enum value_type type, const char *text, uint64_t *bits)
{
    size_t digits = (size_t)layouts[type].digits;

    if (strncasecmp(text, "0x", 2) != 0 || strspn(text + 2, "0123456789abcdefABCDEF") != digits ||
        text[2 + digits])
        return false;
    *bits = strtoull(text + 2, NULL, 16);
    return true;
}

uint64_t field_bits(struct field field, enum value_type type)
{
    const char *text = field_line(field, 64);
    uint64_t bits = 0;

    if (field.json && !(text && bits_parse(type, text, &bits)))
        field_fail(&field, "must be 0x and %d hex digits, for the type %s", layouts[type].digits,
                   value_type_names[type]);
    return bits;
}

/* Maps the bits to an unsigned number that orders as the values do. */
static uint64_t rank(enum value_type type, uint64_t bits)
{
    uint64_t sign = layouts[type].sign;

    if (layouts[type].infinity && (bits & sign))
        return ~bits & (sign - 1);
    return bits ^ sign;
}

static bool is_nan(enum value_type type, uint64_t bits)
{
    return layouts[type].infinity && (bits & ~layouts[type].sign) > layouts[type].infinity;
}

uint64_t bits_distance(enum value_type type, uint64_t a, uint64_t b)
{
    if (a != b && (is_nan(type, a) || is_nan(type, b)))
        return UINT64_MAX;
    a = rank(type, a);
    b = rank(type, b);
    return a > b ? a - b : b - a;
}
