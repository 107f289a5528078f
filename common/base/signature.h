/* Ed25519 keys and signatures, as lower-case hex.
 *
 * What is signed is a `purpose`, a newline and the text, so that a signature made for one purpose
 * is good for no other. */
#ifndef CULPRIT_BASE_SIGNATURE_H
#define CULPRIT_BASE_SIGNATURE_H

#include <sodium.h>

#include "common/base/error.h"

enum { SIGNATURE_DIGITS = 2 * crypto_sign_BYTES };

struct signing_key {
    const char *public_key;
    unsigned char secret[crypto_sign_SECRETKEYBYTES];
};

/* Makes a key in a new file, which only its owner can read. It never replaces a file. */
bool signing_key_create(struct arena *arena, const char *path, struct signing_key *key,
                        struct error *error);
/* Refuses a file that others can read. */
bool signing_key_read(struct arena *arena, const char *path, struct signing_key *key,
                      struct error *error);

/* A public key as someone typed it, in its one spelling; NULL if it is not one. */
const char *public_key_parse(struct arena *arena, const char *text);

const char *signature_make(struct arena *arena, const struct signing_key *key, const char *purpose,
                           const char *text);
bool signature_holds(const char *signature, const char *public_key, const char *purpose,
                     const char *text);

#endif
