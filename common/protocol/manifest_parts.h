/* What the files that decode a manifest share. Nothing else includes this. */
#ifndef CULPRIT_PROTOCOL_MANIFEST_PARTS_H
#define CULPRIT_PROTOCOL_MANIFEST_PARTS_H

#include "common/protocol/manifest.h"

enum { NAME_BYTES_MAX = 100, NAMES_MAX = 32 };

/* A file's or library's name, which ends up on a command line: never a path or an option. */
const char *field_plain_name(struct field field);
/* Flags that are on the allow-list, so that a manifest can never make a compiler run a command. */
struct strlist field_allowed_flags(struct field field);
/* Reads an object's key as `read` would read the same text as a value. */
const char *field_key(const struct field *object, const char *key,
                      const char *(*read)(struct field));

void variant_decode(const struct field *field, struct file_set files, struct variant *variant);
/* How the program is run and judged. Its sources must be decoded first. */
void variant_decode_checks(const struct field *field, struct variant *variant);
const char *variant_revision(struct arena *arena, const struct variant *variant);

#endif
