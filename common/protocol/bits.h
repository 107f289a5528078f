/* The values of checks, which are always handled as raw bits and never as numbers. */
#ifndef CULPRIT_PROTOCOL_BITS_H
#define CULPRIT_PROTOCOL_BITS_H

#include "common/base/fields.h"

enum value_type { TYPE_I32, TYPE_U32, TYPE_I64, TYPE_U64, TYPE_F32, TYPE_F64, TYPE_COUNT };
extern const char *const value_type_names[TYPE_COUNT];

struct bits_text {
    char text[32];
};

/* "0x" and lower-case hex of the type's full width. */
struct bits_text bits_format(enum value_type type, uint64_t bits);
/* The value in decimal, with enough digits to tell it from its neighbours. */
struct bits_text bits_decimal(enum value_type type, uint64_t bits);

/* Reads "0x" and hex of the type's full width, in any letter case. */
bool bits_parse(enum value_type type, const char *text, uint64_t *bits);
uint64_t field_bits(struct field field, enum value_type type);

/* How many values of the type lie between the two: ulps, for floats, where -0 and +0 are one
 * apart. UINT64_MAX if they differ and either is a NaN. */
uint64_t bits_distance(enum value_type type, uint64_t a, uint64_t b);

#endif
