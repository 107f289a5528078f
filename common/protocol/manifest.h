/* A reproducer, as its manifest describes it. docs/reproducers.md explains each field.
 * Optional text is NULL when it is left out. */
#ifndef CULPRIT_PROTOCOL_MANIFEST_H
#define CULPRIT_PROTOCOL_MANIFEST_H

#include "common/base/file.h"
#include "common/protocol/bits.h"
#include "common/protocol/enums.h"

#define MANIFEST_NAME "manifest.json"
#define EXIT_CHECK_NAME "exit"
#define OUTPUT_CHECK_NAME "output"
#define FAILS_CHECK_NAME "fails"
#define STANDARD_OUTPUT "/dev/stdout"
#define STANDARD_ERROR "/dev/stderr"

enum {
    MANIFEST_FORMAT = 1,
    SOURCE_BYTES_MAX = 256 * 1024,
    VARIANTS_MAX = 8,
    SOURCES_MAX = 32,
    STEPS_MAX = 8,
    CHECKS_MAX = 64,
    EMITTED_MAX = 16,
    THREADS_MAX = 1024,
    TIMEOUT_S_DEFAULT = 10,
    TIMEOUT_S_MAX = 120,
};

enum axis { AXIS_MARCH, AXIS_FP, AXIS_X87, AXIS_LTO, AXIS_PTXAS, AXIS_COUNT };
extern const char *const axis_names[AXIS_COUNT];

struct known_value {
    const char *name;
    uint64_t bits;
};

struct check {
    const char *name;
    enum value_type type;
    uint64_t want;
    uint64_t allowed_error;
    permit_set excused_by;
    LIST(struct known_value) known;
    const char *derivation;
};

enum step_kind { STEP_PROGRAM, STEP_OBJECTS, STEP_SHARED_LIBRARY, STEP_KIND_COUNT };
extern const char *const step_kind_names[STEP_KIND_COUNT];

struct build_step {
    enum step_kind kind;
    struct strlist sources;
    struct strlist flags;
    bool tried_flags;
};

struct flag_set {
    const char *family;
    struct strlist flags;
};

struct emitted_query {
    const char *name, *question;
    const char *sass, *ptx;
};

/* Flag lines under which a variant is skipped: those that match every pattern of `flags`, unless
 * they match every pattern of one list in `unless`. */
struct skip_rule {
    struct strlist flags;
    LIST(struct strlist) unless;
};

struct variant {
    const struct reproducer *reproducer;
    const char *name;
    const char *revision;
    enum language language;        /* the one whose driver links the program */
    struct file_set sources;       /* with LF line endings and no byte order mark */
    LIST(struct build_step) steps; /* never empty; the last is the program */
    struct strlist required_flags, libraries;
    struct strlist default_flags; /* go first, and the tried flags may override them */
    LIST(struct skip_rule) skip_rules;
    bool openmp;
    bool offload;             /* its OpenMP target regions must run on a GPU */
    struct strlist compilers; /* empty for all */
    const char *arch;
    struct strlist isa;
    LIST(int) threads;
    int timeout_s;
    struct strlist arguments;
    struct strlist environment; /* NAME=VALUE */
    /* It must exit with a status other than 0, or crash. It then has a check named
     * FAILS_CHECK_NAME, and any exit status passes. */
    bool should_fail;
    /* A POSIX extended regular expression that must occur in standard output and standard error,
     * taken as one stream. It then has a check named OUTPUT_CHECK_NAME. */
    const char *output_pattern;
    const struct file *input;           /* for its standard input, or NULL */
    struct file_set data;               /* put in its working folder, under their names */
    const struct file *expected_output; /* if set, it has a check named OUTPUT_CHECK_NAME */
    double tolerance;                   /* for the numbers in that output */
    /* What is compared with it: STANDARD_OUTPUT, STANDARD_ERROR and the names of files that the
     * program writes. Empty for standard output alone. */
    struct strlist outputs;
    /* These four are for a user's own program, and never come from a manifest. */
    const char *folder; /* if set, the sources are compiled where they lie, from this folder */
    struct strlist include_flags, library_flags; /* -I and its like; -L and its like */
    struct strlist outside_folders; /* what its linker and the program itself may read */
    bool axes[AXIS_COUNT];
    LIST(struct flag_set) flag_sets;
    LIST(struct check) checks; /* the last is always the exit status */
    size_t declared_checks;    /* how many come before the implicit ones */
    LIST(struct emitted_query) emitted;
};

struct citation {
    const char *title, *url, *reported;
};

enum remedy_kind { REMEDY_FLAG, REMEDY_SOURCE, REMEDY_UPGRADE, REMEDY_KIND_COUNT };
extern const char *const remedy_kind_names[REMEDY_KIND_COUNT];

struct remedy {
    enum remedy_kind kind;
    const char *text;
    struct strlist flags;
    struct strlist compilers; /* empty for all */
};

/* Where an imported test comes from. All are NULL for any other reproducer. */
struct origin {
    const char *suite; /* see suite.h */
    const char *path;  /* in the suite's tree */
    const char *licence;
    /* The first and last day on which the tree's change logs name it, as YYYY-MM-DD, or NULL. */
    const char *added, *changed;
    bool every_level; /* its suite runs it at each optimization level, and not just one */
};

struct reproducer {
    const char *id, *title;
    struct origin origin;
    struct strlist story;
    const char *measured, *inferred;
    LIST(struct citation) citations;
    enum cause cause;
    enum component component;
    LIST(struct remedy) remedies;
    LIST(struct variant) variants;
    struct file_set files; /* the manifest and every source: enough to load it again */
    const char *digest;    /* of its files; only the server's index, which drops them, sets it */
    const struct abridgement *abridgement; /* NULL if it is whole; see abridged.h */
    bool built_in;
    bool is_signed;   /* it came in a signed catalogue */
    bool is_proposed; /* its author is publishing it, and so its results */
};

/* Loads a reproducer from its folder's files, whose data it may go on pointing to. An error names
 * the field, not the folder. */
struct reproducer *reproducer_load(struct arena *arena, struct file_set files, struct error *error);
/* Makes it forget its files and its variants' sources, so that their memory can be freed. */
void reproducer_drop_files(struct reproducer *reproducer);

/* The file with LF line endings and no byte order mark. It is copied only if that changes it. */
struct file file_normalized(struct arena *arena, struct file file);

/* These return NULL if there is none. */
const struct variant *reproducer_variant(const struct reproducer *reproducer, const char *name);
const struct check *variant_check(const struct variant *variant, const char *name);
const char *check_known_name(const struct check *check, uint64_t bits);

bool variant_needs_gpu(const struct variant *variant);

/* Whether a variant may set the environment variable: only those of the OpenMP and Fortran
 * runtimes. */
bool environment_allows(const char *name);

/* Whether an `output_pattern` is valid, and simple enough to be matched in bounded memory. */
bool output_pattern_is_allowed(const char *pattern, struct error *error);

/* Whether a manifest's list of compilers, where empty means all, covers the family. */
bool compilers_include(struct strlist compilers, const char *family);

/* For a variant made without a manifest, in this order. */
void variant_add_program_step(struct arena *arena, struct variant *variant);
void variant_add_implicit_checks(struct arena *arena, struct variant *variant);

#endif
