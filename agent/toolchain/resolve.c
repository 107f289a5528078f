/* What a flag list means to a toolchain, from the compiler's own answers. */
#include <string.h>

#include "agent/toolchain/isa.h"
#include "agent/toolchain/permits.h"
#include "agent/toolchain/probe.h"
#include "common/base/hash.h"
#include "common/base/text.h"

struct question {
    struct arena *arena;
    const struct toolchain *toolchain;
    enum language language;
    struct strlist flags;
    struct plan plan;
};

static struct answer ask(const struct question *question, struct strlist words)
{
    return probe_ask(question->arena, question->toolchain, question->language, question->flags,
                     words);
}

/* As C for Fortran, whose preprocessor knows nothing of the target. */
static struct answer ask_macros(const struct question *question)
{
    const char *language = question->language == LANGUAGE_CXX ? "c++" : "c";

    return ask(question, STRLIST("-w", "-dM", "-E", "-x", language, "/dev/null"));
}

static bool targets_x86(const struct question *question)
{
    return text_starts(question->toolchain->info.target, "x86_64");
}

static const char *planned_march(const struct question *question)
{
    struct strlist compile = question->plan.compile;
    struct strlist named = command_arguments(question->arena, compile, "-target-cpu");
    const char *march = named.count ? named.items[named.count - 1] : NULL;

    if (!march && !targets_x86(question))
        march = command_value(compile, "-mcpu=");
    if (!march)
        march = command_value(compile, "-march=");
    return march ? arena_copy(question->arena, march, strcspn(march, "+")) : NULL;
}

static const char *unknown_processor(const struct question *question, const char *march)
{
    return arena_printf(question->arena, "cannot tell which instructions %s needs", march);
}

/* Each of these returns NULL or the refusal. */

static const char *resolve_gcc(const struct question *question, struct resolved_flags *resolved)
{
    struct answer macros = ask_macros(question), options = {.text = ""};

    if (macros.failure)
        return macros.failure;
    if (gcc_options_needed(macros.text))
        options = ask(question, STRLIST("-w", "-Q", "--help=optimizers"));
    resolved->permits = gcc_permits(&question->plan, question->language, macros.text, options.text);
    resolved->march = planned_march(question);
    resolved->isa = isa_from_macros(question->arena, macros.text);
    return options.failure;
}

static const char *resolve_clang(const struct question *question, struct resolved_flags *resolved)
{
    struct answer macros = ask_macros(question);

    resolved->permits = llvm_permits(&question->plan, question->language, macros.text);
    resolved->march = planned_march(question);
    resolved->isa = isa_from_macros(question->arena, macros.text);
    return macros.failure;
}

static const char *resolve_flang(const struct question *question, struct resolved_flags *resolved)
{
    struct strlist switches =
        command_arguments(question->arena, question->plan.compile, "-target-feature");
    struct strlist features = {0};

    for (size_t i = 0; i < switches.count; i++)
        if (switches.items[i][0] == '+')
            strlist_add(question->arena, &features, switches.items[i] + 1);
    resolved->permits = llvm_permits(&question->plan, question->language, "");
    resolved->march = planned_march(question);

    /* The driver spells out every feature for `native`, and for any AArch64 processor. */
    bool spelled_out =
        !targets_x86(question) || text_equal(command_value(question->flags, "-march="), "native");
    if (!isa_from_names(question->arena, spelled_out ? NULL : resolved->march, features,
                        &resolved->isa))
        return unknown_processor(question, resolved->march);
    return NULL;
}

static const char *resolve_nvcc(const struct question *question, struct resolved_flags *resolved)
{
    struct strlist command = question->plan.host_compile, flags = {0};

    resolved->permits = nvcc_permits(&question->plan);
    for (size_t i = 1; i < command.count; i++) {
        const char *word = command.items[i];

        if ((text_starts(word, "-f") || text_starts(word, "-m") || text_equal(word, "-Ofast")) &&
            !text_equal(word, "-m64"))
            strlist_add(question->arena, &flags, word);
    }
    if (!flags.count)
        return NULL;

    const struct resolved_flags *host =
        toolchain_resolve(question->toolchain->host, LANGUAGE_CXX, flags);
    resolved->permits |= host->permits;
    /* The host's default to contract must not undo -fmad=false where it has no means to. */
    if (targets_x86(question) && !strlist_has(host->isa, "fma"))
        resolved->permits &= nvcc_permits(&question->plan) | ~PERMIT_BIT(PERMIT_CONTRACT);
    resolved->march = host->march;
    resolved->isa = host->isa;
    return host->refusal;
}

/* The processor that NVIDIA's or Intel's flags name, as GCC would; NULL for this machine's own. */
static const char *documented_march(struct strlist flags)
{
    static const char *const synonyms[][2] = {
        {"-tp=native"},
        {"-tp=host"},
        {"-march=native"},
        {"-xHost"},
        {"-tp=px", "x86-64"},
        {"-tp=skylake", "skylake-avx512"},
        {"-tp=zen2", "znver2"},
        {"-tp=zen3", "znver3"},
        {"-tp=zen4", "znver4"},
        {"-xCORE-AVX2", "haswell"},
        {"-xCORE-AVX512", "skylake-avx512"},
    };

    for (size_t i = flags.count; i-- > 0;) {
        const char *flag = flags.items[i];

        for (size_t j = 0; j < COUNT_OF(synonyms); j++)
            if (strcasecmp(flag, synonyms[j][0]) == 0)
                return synonyms[j][1];
        if (text_starts(flag, "-tp=") || text_starts(flag, "-march="))
            return strchr(flag, '=') + 1;
        if (text_starts(flag, "-tp") || text_starts(flag, "-x"))
            return flag;
    }
    return NULL;
}

static const char *resolve_documented(const struct question *question,
                                      struct resolved_flags *resolved)
{
    struct answer compiled =
        ask(question, STRLIST("-c", probe_source(question->language), "-o", "/dev/null"));
    struct strlist features = {0};

    if (compiled.failure)
        return compiled.failure;
    for (size_t i = 0; i < question->flags.count; i++)
        if (text_starts(question->flags.items[i], "-m"))
            strlist_add(question->arena, &features, question->flags.items[i] + strlen("-m"));
    resolved->march = documented_march(question->flags);
    if (!isa_from_names(question->arena, resolved->march, features, &resolved->isa))
        return unknown_processor(question, resolved->march);
    return NULL;
}

static const char *(*const resolvers[DIALECT_COUNT])(const struct question *,
                                                     struct resolved_flags *) = {
    [DIALECT_GCC] = resolve_gcc,
    [DIALECT_CLANG] = resolve_clang,
    [DIALECT_FLANG] = resolve_flang,
    [DIALECT_NVCC] = resolve_nvcc,
    [DIALECT_DOCUMENTED] = resolve_documented,
};

/* A digest of the command without its temporary files, and of the flags that start with one of the
 * prefixes. */
static const char *command_key(const struct question *question, struct strlist command,
                               struct strlist prefixes)
{
    struct hash hash;

    hash_start(&hash);
    for (size_t i = 0; i < command.count; i++)
        if (!strstr(command.items[i], PROBE_FOLDER_MARK))
            hash_add_text(&hash, command.items[i]);
    for (size_t i = 0; i < question->flags.count; i++)
        for (size_t j = 0; j < prefixes.count; j++)
            if (text_starts(question->flags.items[i], prefixes.items[j]))
                hash_add_text(&hash, question->flags.items[i]);
    return hash_finish(&hash, question->arena);
}

static void add_keys(const struct question *question, struct resolved_flags *resolved)
{
    const struct plan *plan = &question->plan;
    enum dialect dialect = question->toolchain->family->dialect;

    if (dialect == DIALECT_NVCC || dialect == DIALECT_DOCUMENTED) {
        resolved->assemble_key = command_key(question, (struct strlist){0}, STRLIST(""));
        resolved->link_key = dialect == DIALECT_NVCC ? resolved->assemble_key : NULL;
        return;
    }
    resolved->assemble_key =
        plan->assemble.count
            ? command_key(question, plan->assemble, STRLIST("-gz"))
            : command_key(question, plan->assemble, STRLIST("-Wa,", "-Xassembler", "-m", "-g"));
    /* The plan is for a program. These flags can also set start-up code in a shared library, and
     * from GCC 13 on they do so when -ffast-math does not. */
    if (!command_value(plan->compile, "-flto") || strlist_has(plan->compile, "-fno-lto"))
        resolved->link_key =
            command_key(question, plan->link, STRLIST("-mdaz-ftz", "-mno-daz-ftz"));
}

struct other_tools {
    const char *failure;
    struct toolchain_info info;
};

static const void *find_other_tools(struct arena *arena, const void *context)
{
    const struct question *question = context;
    struct other_tools *tools = ARENA_NEW(arena, struct other_tools);

    tools->info = question->toolchain->info;
    tools->failure = probe_tools(arena, question->toolchain, question->language, question->flags,
                                 &question->plan, &tools->info);
    return tools;
}

static struct tool copy_tool(struct arena *arena, struct tool tool)
{
    return (struct tool){arena_strdup(arena, tool.family), arena_strdup(arena, tool.version),
                         arena_strdup(arena, tool.build)};
}

static const void *keep_other_tools(struct arena *arena, const void *value)
{
    struct other_tools *tools = ARENA_NEW(arena, struct other_tools);

    *tools = *(const struct other_tools *)value;
    tools->failure = arena_strdup(arena, tools->failure);
    tools->info.assembler = copy_tool(arena, tools->info.assembler);
    tools->info.linker = copy_tool(arena, tools->info.linker);
    return tools;
}

static bool same_tool(struct tool a, struct tool b)
{
    return text_equal(a.family, b.family) && text_equal(a.version, b.version) &&
           text_equal(a.build, b.build);
}

static const char *resolve_tools(const struct question *question, struct resolved_flags *resolved)
{
    const struct toolchain *toolchain = question->toolchain;
    const char *key = probe_tools_key(question->arena, &question->plan);

    if (!toolchain->memo->tools_key || text_equal(key, toolchain->memo->tools_key))
        return NULL;
    const struct other_tools *tools = probe_once(
        toolchain, &(struct memo_job){key, find_other_tools, keep_other_tools, question});
    if (!same_tool(tools->info.assembler, toolchain->info.assembler) ||
        !same_tool(tools->info.linker, toolchain->info.linker))
        resolved->info = &tools->info;
    return tools->failure;
}

static const char *resolve(struct question *question, struct resolved_flags *resolved)
{
    const struct toolchain *toolchain = question->toolchain;
    const struct family *family = toolchain->family;
    const char *refusal = NULL;

    if (!toolchain->drivers[question->language].count)
        return arena_printf(question->arena, "it has no %s compiler",
                            language_names[question->language]);
    if (family->dialect != DIALECT_DOCUMENTED)
        refusal = probe_plan(question->arena, toolchain, question->language, question->flags,
                             &question->plan);
    if (refusal || (refusal = resolvers[family->dialect](question, resolved)))
        return refusal;
    resolved->permits |= documented_permits(family, question->flags);
    if (resolved->march && !text_is_slug(resolved->march))
        resolved->march = NULL;
    add_keys(question, resolved);
    return resolve_tools(question, resolved);
}

static const void *compute_resolved(struct arena *arena, const void *context)
{
    struct question question = *(const struct question *)context;
    struct resolved_flags *resolved = ARENA_NEW(arena, struct resolved_flags);

    question.arena = arena;
    resolved->info = &question.toolchain->info;
    const char *refusal = resolve(&question, resolved);
    if (refusal)
        *resolved = (struct resolved_flags){.refusal = refusal, .info = &question.toolchain->info};
    return resolved;
}

static const void *keep_resolved(struct arena *arena, const void *value)
{
    struct resolved_flags *resolved = ARENA_NEW(arena, struct resolved_flags);

    *resolved = *(const struct resolved_flags *)value;
    resolved->refusal = arena_strdup(arena, resolved->refusal);
    resolved->march = arena_strdup(arena, resolved->march);
    resolved->isa = strlist_concat(arena, resolved->isa, (struct strlist){0});
    resolved->link_key = arena_strdup(arena, resolved->link_key);
    resolved->assemble_key = arena_strdup(arena, resolved->assemble_key);
    return resolved;
}

const struct resolved_flags *toolchain_resolve(const struct toolchain *toolchain,
                                               enum language language, struct strlist flags)
{
    struct question question = {.toolchain = toolchain, .language = language, .flags = flags};
    struct arena arena = {0};
    struct hash hash;

    hash_start(&hash);
    hash_add_number(&hash, language);
    hash_add_list(&hash, flags);
    const struct resolved_flags *resolved =
        probe_once(toolchain, &(struct memo_job){hash_finish(&hash, &arena), compute_resolved,
                                                 keep_resolved, &question});
    arena_free(&arena);
    return resolved;
}
