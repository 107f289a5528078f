/* The names that must not leave this machine, and their removal from one piece of text.
 *
 * A path becomes `<path>`, and keeps its last part only if that names a source file, an object or
 * a well-known tool. An address becomes `<url>` or `<user>@<host>`, and a name `<user>` or
 * `<host>`. A name that is also an ordinary word, such as "root", "gcc" or "debian", gives nobody
 * away by itself, so it goes only as part of a path or an address.
 *
 * Ordinary are names of one or two letters, common ones, and any word of the built-in catalogue.
 * A compiler's own options, such as -march=skylake, are never changed, and the addresses of GCC,
 * LLVM, binutils and the distributions' bug trackers stay. */
#ifndef CULPRIT_CLIENT_SECRETS_H
#define CULPRIT_CLIENT_SECRETS_H

#include "common/base/strlist.h"

struct secret_name {
    const char *text;
    bool is_host;
    bool is_ordinary;
};

struct secrets {
    LIST(struct secret_name) names; /* longest first */
    struct strlist folders;         /* known ones, so that a space in them does not end a path */
};

/* Each of these passes over NULL. */
void secrets_add_user(struct arena *arena, struct secrets *secrets, const char *user);
void secrets_add_host(struct arena *arena, struct secrets *secrets, const char *host);
void secrets_add_folder(struct arena *arena, struct secrets *secrets, const char *folder);

/* Those of this process. Safe from any thread. */
const struct secrets *secrets_here(void);

/* Replaces the names, but not inside other words or a compiler's options. */
const char *secrets_hide_names(struct arena *arena, const struct secrets *secrets,
                               const char *text);
/* Replaces paths and addresses. */
const char *secrets_hide_places(struct arena *arena, const struct secrets *secrets,
                                const char *text);
/* The same for one flag, where a bare word can be a path too. `previous` may be NULL. */
const char *secrets_hide_flag_path(struct arena *arena, const struct secrets *secrets,
                                   const char *previous, const char *flag);

#endif
