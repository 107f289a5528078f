#include "common/base/signature.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/fields.h"
#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/text.h"

enum { KEY_FORMAT = 1, KEY_FILE_BYTES_MAX = 4096 };

static bool hex_decode(const char *text, unsigned char *bytes, size_t size)
{
    return text && strlen(text) == 2 * size &&
           sodium_hex2bin(bytes, size, text, 2 * size, NULL, NULL, NULL) == 0;
}

static void key_from_seed(struct arena *arena, const unsigned char *seed, struct signing_key *key)
{
    unsigned char public_key[crypto_sign_PUBLICKEYBYTES];

    crypto_sign_seed_keypair(public_key, key->secret, seed);
    key->public_key = hex_encode(arena, public_key, sizeof public_key);
}

bool signing_key_create(struct arena *arena, const char *path, struct signing_key *key,
                        struct error *error)
{
    unsigned char seed[crypto_sign_SEEDBYTES];
    int claim = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (claim < 0)
        return error_set_errno(error, "cannot make %s", path);
    close(claim);
    randombytes_buf(seed, sizeof seed);
    key_from_seed(arena, seed, key);
    const char *text =
        arena_printf(arena, "{\"format\": %d, \"public\": \"%s\", \"secret\": \"%s\"}\n",
                     KEY_FORMAT, key->public_key, hex_encode(arena, seed, sizeof seed));
    return file_replace(path, text, strlen(text), 0600, error);
}

bool signing_key_read(struct arena *arena, const char *path, struct signing_key *key,
                      struct error *error)
{
    unsigned char seed[crypto_sign_SEEDBYTES];
    struct stat status;
    struct file file;

    if (!file_read(arena, path, KEY_FILE_BYTES_MAX, &file, error))
        return false;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mode & (S_IRWXG | S_IRWXO))
        return error_set(error, "others can read the key %s; mend that with chmod 600", path);
    file.data = text_from_file(arena, file.data, &file.size);
    json_t *json = json_loadb(file.data, file.size, 0, NULL);
    /* The parser's own message could quote the secret. */
    if (!json)
        return error_set(error, "%s is not a key from 'culprit-server keygen'", path);
    struct field root = field_root(arena, json, error), secret = field_get(&root, "secret");
    field_format(&root, KEY_FORMAT);
    if (hex_decode(json_string_value(secret.json), seed, sizeof seed))
        key_from_seed(arena, seed, key);
    else
        field_fail(&secret, "must be %zu hex digits", 2 * sizeof seed);
    json_decref(json);
    return fields_ok(&root) || error_prefix(error, path);
}

const char *public_key_parse(struct arena *arena, const char *text)
{
    unsigned char key[crypto_sign_PUBLICKEYBYTES];

    if (!text || !hex_decode(text_trim(arena, text), key, sizeof key))
        return NULL;
    return hex_encode(arena, key, sizeof key);
}

const char *signature_make(struct arena *arena, const struct signing_key *key, const char *purpose,
                           const char *text)
{
    const char *message = arena_printf(arena, "%s\n%s", purpose, text);
    unsigned char signature[crypto_sign_BYTES];

    crypto_sign_detached(signature, NULL, (const unsigned char *)message, strlen(message),
                         key->secret);
    return hex_encode(arena, signature, sizeof signature);
}

bool signature_holds(const char *signature, const char *public_key, const char *purpose,
                     const char *text)
{
    unsigned char bytes[crypto_sign_BYTES], key[crypto_sign_PUBLICKEYBYTES];
    struct arena arena = {0};
    const char *message = arena_printf(&arena, "%s\n%s", purpose, text);
    bool holds =
        hex_decode(signature, bytes, sizeof bytes) && hex_decode(public_key, key, sizeof key) &&
        crypto_sign_verify_detached(bytes, (const unsigned char *)message, strlen(message), key) ==
            0;

    arena_free(&arena);
    return holds;
}
