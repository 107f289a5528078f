#include "common/analysis/wording.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "common/analysis/factor_priors.h"
#include "common/analysis/rule_cover.h"
#include "common/base/buffer.h"
#include "common/base/hash.h"
#include "common/base/text.h"

enum { LISTED_VALUES_MAX = 8, RANGE_VERSIONS_MIN = 4 };

/* Values that people know by another name. */
static const struct {
    const char *factor, *value, *name;
} names[] = {
    {"assembler", "gnu", "GNU as"},
    {"assembler", "llvm", "LLVM's assembler"},
    {"linker", "bfd", "GNU ld"},
    {"cpu_vendor", "GenuineIntel", "Intel"},
    {"cpu_vendor", "AuthenticAMD", "AMD"},
    {"opt_level", "default", "no -O flag"},
    {"flags", "", "no flags"},
    {"permit", "contract", "contraction"},
    {"permit", "reassociate", "reassociation"},
    {"permit", "no-signed-zeros", "ignoring the sign of zero"},
    {"permit", "finite-only", "assuming finite values"},
    {"permit", "reciprocal", "division by reciprocals"},
    {"permit", "approximate", "approximate functions"},
    {"permit", "flush", "flush to zero"},
    {"permit", "excess-precision", "excess precision"},
    {"permit", "limited-complex", "limited-range complex arithmetic"},
    {"permit", "reduction-order", "any order of reduction"},
};

static const char *name_of(struct arena *arena, const char *factor, const char *value)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(names[i].factor, factor) && text_equal(names[i].value, value))
            return names[i].name;
    if (text_equal(factor, "flags"))
        return arena_printf(arena, "\"%s\"", value);
    if (!text_equal(factor, "isa"))
        return value;

    char *name = text_starts(value, "avx512") ? arena_printf(arena, "avx-%s", value + strlen("avx"))
                                              : arena_strdup(arena, value);
    for (char *letter = name; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return name;
}

const char *words_for_unverified(struct arena *arena, const struct factor *factor,
                                 const char *value)
{
    char *label = arena_strdup(arena, factor->label);

    if (islower((unsigned char)label[1]))
        label[0] = (char)tolower((unsigned char)label[0]);
    return arena_printf(arena, "[unverified %s %.4s]", label, hash_of(arena, value, strlen(value)));
}

/* "a, b or c" */
static const char *series(struct arena *arena, struct strlist items, const char *last_word)
{
    if (items.count < 2)
        return items.count ? items.items[0] : "";
    if (items.count > LISTED_VALUES_MAX) {
        size_t more = items.count - (LISTED_VALUES_MAX - 1);

        items.count -= more;
        return arena_printf(arena, "%s %s %zu others", strlist_join(arena, items, ", "), last_word,
                            more);
    }
    const char *last = items.items[--items.count];
    return arena_printf(arena, "%s %s %s", strlist_join(arena, items, ", "), last_word, last);
}

static const char *phrase(struct arena *arena, const struct factor *factor, const char *family,
                          const char *values)
{
    const struct factor_prior *prior = prior_of(factor);

    if (family)
        return arena_printf(arena, "%s %s", name_of(arena, factor->within, family), values);
    if (!prior->before)
        return arena_printf(arena, "%s %s", factor->label, values);
    return arena_printf(arena, "%s%s%s", prior->before, values, prior->after);
}

const char *words_for_value(struct arena *arena, const struct factor *factor, const char *family,
                            const char *value)
{
    return phrase(arena, factor, family, name_of(arena, factor->name, value));
}

static const char *family_of(struct conditions conditions, const struct factor *factor)
{
    const struct condition *family =
        factor->within ? conditions_find(conditions, factor_find(factor->within), CONDITION_IN)
                       : NULL;

    return family ? family->values.items[0] : NULL;
}

static bool is_named_by_version(struct conditions conditions, const struct factor *factor)
{
    for (size_t i = 0; i < conditions.count; i++)
        if (text_equal(conditions.items[i].factor->within, factor->name))
            return true;
    return false;
}

static bool lies_within(const char *version, struct strlist versions)
{
    return version_compare(versions.items[0], version) < 0 &&
           version_compare(version, versions.items[versions.count - 1]) < 0;
}

static void note_holes(struct arena *arena, struct strlist run, struct strlist bad,
                       struct strlist *holes)
{
    for (size_t i = 0; i < run.count; i++)
        if (lies_within(run.items[i], bad) && !strlist_has(bad, run.items[i]))
            strlist_add(arena, holes, run.items[i]);
}

/* Words many versions as a range, less the others within it. Returns NULL if a list is better. */
static const char *as_range(struct arena *arena, const struct finding *finding,
                            const struct condition *condition, const char *family)
{
    for (size_t i = 0; finding && i < finding->versions.count; i++) {
        const struct version_history *history = &finding->versions.items[i];
        struct strlist bad = condition->values, holes = {0};

        if (history->factor != condition->factor || !text_equal(history->family, family))
            continue;
        note_holes(arena, history->good, bad, &holes);
        note_holes(arena, history->bad, bad, &holes);
        if (bad.count >= RANGE_VERSIONS_MIN + holes.count && holes.count <= LISTED_VALUES_MAX)
            return arena_printf(arena, "%s to %s (%zu versions run%s%s)", bad.items[0],
                                bad.items[bad.count - 1], bad.count + holes.count,
                                holes.count ? ", all but " : "", series(arena, holes, "and"));
    }
    return NULL;
}

static const char *list_values(struct arena *arena, const struct condition *condition,
                               const char *last_word)
{
    struct strlist values = {0};

    for (size_t v = 0; v < condition->values.count; v++) {
        const char *value = condition->values.items[v];

        strlist_add(arena, &values,
                    strlist_has(condition->unverified, value)
                        ? words_for_unverified(arena, condition->factor, value)
                        : name_of(arena, condition->factor->name, value));
    }
    return series(arena, values, last_word);
}

/* Among alternatives a level reads "gcc at -O2", since "and" and "or" could no longer be parsed. */
static const char *join_conditions(struct arena *arena, struct conditions conditions,
                                   const struct finding *finding)
{
    struct strlist with = {0}, without = {0};
    bool lists = false;

    for (size_t i = 0; i < conditions.count; i++) {
        const struct condition *condition = &conditions.items[i];
        const struct factor *factor = condition->factor;
        const char *family = family_of(conditions, factor);
        const char *range = as_range(arena, finding, condition, family);

        if (is_named_by_version(conditions, factor))
            continue;
        const char *words = phrase(
            arena, factor, family,
            range ? range
                  : list_values(arena, condition, condition->op == CONDITION_ALL ? "and" : "or"));
        if (finding && finding->library && !with.count && prior_of(factor)->topic == TOPIC_COMPILER)
            words = arena_printf(arena, "%s as used by %s", finding->library, words);
        lists |= condition->values.count > 1 && !range && condition->op == CONDITION_IN;
        if (finding && finding->rules.count > 1 && with.count &&
            text_equal(factor->name, "opt_level"))
            with.items[with.count - 1] =
                arena_printf(arena, "%s at %s", with.items[with.count - 1], words);
        else
            strlist_add(arena, condition->op == CONDITION_NOT ? &without : &with, words);
    }
    const char *words = strlist_join(arena, with, lists ? ", and " : " and ");
    if (!without.count)
        return words;
    return arena_printf(arena, "%s without %s",
                        with.count ? arena_printf(arena, "%s,", words) : "any build",
                        strlist_join(arena, without, " or "));
}

/* A compiler is named with each alternative, so that its versions are read as its own. */
static bool all_rules_have(const struct finding *finding, const struct condition *condition)
{
    for (size_t i = 0; i < finding->rules.count; i++) {
        const struct condition *own =
            conditions_find(finding->rules.items[i].conditions, condition->factor, condition->op);

        if (!own || !strlist_equal(own->values, condition->values))
            return false;
    }
    return condition->factor->source != FACTOR_OF_TOOLCHAIN;
}

/* One rule's conditions: those that all rules have, with and without, and its own. */
struct rule_parts {
    struct conditions with, without, own;
};

static struct rule_parts split_rule(struct arena *arena, const struct finding *finding, size_t rule)
{
    struct conditions all = finding->rules.items[rule].conditions;
    struct rule_parts parts = {0};

    FOR_EACH (c, all) {
        struct conditions *part = !all_rules_have(finding, c) ? &parts.own
                                  : c->op == CONDITION_NOT    ? &parts.without
                                                              : &parts.with;

        *LIST_PUSH(arena, part) = *c;
    }
    return parts;
}

/* "-flto, either with gcc 14.1.0, or with gcc 13.2.0 at -O3" */
static const char *join_rules(struct arena *arena, const struct finding *finding)
{
    const char *user = arena_printf(arena, "%s as used ", finding->library ? finding->library : "");
    struct rule_parts first = split_rule(arena, finding, 0);
    bool after_user = false, names_compiler = false;
    struct buffer text = {0};

    for (size_t i = 0; i < finding->rules.count; i++) {
        const struct finding_rule *rule = &finding->rules.items[i];

        if (!split_rule(arena, finding, i).own.count)
            return rule->when;
        names_compiler |=
            conditions_find(rule->conditions, factor_find("compiler"), CONDITION_IN) != NULL;
    }
    if (first.with.count)
        buffer_printf(&text, "%s, either with ", join_conditions(arena, first.with, finding));
    for (size_t i = 0; i < finding->rules.count; i++) {
        struct conditions own = split_rule(arena, finding, i).own;
        const char *way = join_conditions(arena, own, finding);
        bool any_compiler =
            names_compiler && own.count && text_equal(own.items[0].factor->name, "opt_level");

        if (after_user && text_starts(way, user))
            buffer_printf(&text, ", or %s", way + strlen(user));
        else
            buffer_printf(&text, "%s%s%s", i ? ", or with " : "",
                          any_compiler ? "any tested compiler at " : "", way);
        after_user = text_starts(way, user);
    }
    if (first.without.count)
        buffer_printf(&text, ", in %s", join_conditions(arena, first.without, finding));
    return buffer_finish(&text, arena);
}

const char *words_for_conditions(struct arena *arena, struct conditions conditions)
{
    return join_conditions(arena, conditions, NULL);
}

static const char *hardware_of(struct terms machine)
{
    const char *gpu = terms_value(machine, "gpu");

    return gpu ? gpu : terms_value(machine, "microarch");
}

const char *words_for_setting(struct arena *arena, struct terms machine, struct terms toolchain,
                              struct terms build)
{
    const char *compiler = terms_value(toolchain, "compiler");
    const struct term *flags = terms_find(build, "flags");
    const char *version = terms_value(toolchain, "compiler_version");
    const char *threads = terms_value(build, "threads"), *hardware = hardware_of(machine);
    struct buffer text = {0};

    buffer_add_text(&text, compiler ? compiler : "an unknown compiler");
    if (version)
        buffer_printf(&text, " %s", version);
    if (flags && flags->unverified)
        buffer_printf(&text, " with %s", words_for_unverified(arena, flags->factor, flags->value));
    else
        buffer_printf(&text, " with %s", flags && *flags->value ? flags->value : "no flags");
    if (threads)
        buffer_printf(&text, " and %s threads", threads);
    if (hardware)
        buffer_printf(&text, " on %s", hardware);
    return buffer_finish(&text, arena);
}

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

const char *words_for_suspect(struct arena *arena, const struct suspect *suspect,
                              struct terms machine)
{
    const char *hardware = hardware_of(machine);

    return arena_printf(arena,
                        "One %s%smachine misbehaves in %" PRId64 " of %" PRId64
                        " run%s that no finding covers, where %" PRId64 " like it pass.",
                        hardware ? hardware : "", hardware ? " " : "", suspect->failing_runs,
                        suspect->runs, plural(suspect->runs), suspect->twins);
}

void confounder_put_in_words(struct arena *arena, struct confounder *confounder)
{
    const char *named = words_for_conditions(arena, confounder->named);
    const char *instead = words_for_conditions(arena, confounder->instead);
    const char *own = topic_nouns[prior_of(confounder->factor)->topic];
    const char *rival = topic_nouns[prior_of(confounder->rival)->topic];

    confounder->settle_by = arena_printf(arena, "%s with another %s, or %s with another %s", named,
                                         rival, instead, own);
    confounder->text = arena_printf(
        arena, "The results cannot tell the %s from the %s: %s would explain them as well.", own,
        rival, instead);
}

void bystander_put_in_words(struct arena *arena, struct confounder *confounder)
{
    const char *own = topic_nouns[prior_of(confounder->factor)->topic];
    const char *rival = confounder->factor->source == FACTOR_OF_MACHINE ? "toolchain" : "compiler";

    confounder->settle_by =
        arena_printf(arena, "a failing %s and its flags with another %s", rival, own);
    confounder->text =
        arena_printf(arena,
                     "The results cannot tell the %s from the %s: no %s has run the same flags "
                     "both with %s and without.",
                     own, rival, rival, words_for_conditions(arena, confounder->named));
}

static const char *misbehaviour(struct arena *arena, const struct finding *finding)
{
    static const char *const verbs[OUTCOME_COUNT] = {
        [OUTCOME_DIFFERS] = "differs", [OUTCOME_WRONG] = "wrong",
        [OUTCOME_CRASH] = "crashes",   [OUTCOME_TIMEOUT] = "times out",
        [OUTCOME_FLAKY] = "flaky",     [OUTCOME_COMPILER_CRASH] = "crashes the compiler",
    };
    struct strlist seen = {0};

    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        if (finding->outcomes[outcome] && class_of(outcome) == finding->outcome_class)
            strlist_add(arena, &seen, verbs[outcome]);

    char *words = arena_strdup(arena, series(arena, seen, "or"));
    words[0] = (char)toupper((unsigned char)words[0]);
    return words;
}

static void add_witnesses(struct buffer *text, const struct run_counts *inside)
{
    buffer_printf(text, ". Seen by %" PRId64 " volunteer%s on %" PRId64 " machine%s.",
                  inside->failing_volunteers, plural(inside->failing_volunteers),
                  inside->failing_machines, plural(inside->failing_machines));
}

static void add_counts(struct buffer *text, const struct finding *finding,
                       const struct run_counts *trusted)
{
    const struct run_counts *inside = &finding->inside, *outside = &finding->outside;

    buffer_printf(text, ": %" PRId64 " of %" PRId64 " run%s", inside->failing_runs, inside->runs,
                  plural(inside->runs));
    if (outside->runs)
        buffer_printf(text, ", and %" PRId64 " of %" PRId64 " other%s", outside->failing_runs,
                      outside->runs, plural(outside->runs));
    add_witnesses(text, inside);
    if (trusted && trusted->runs - trusted->failing_runs < inside->runs - inside->failing_runs)
        buffer_printf(text, " Trusted volunteers saw it in %" PRId64 " of %" PRId64 " run%s.",
                      trusted->failing_runs, trusted->runs, plural(trusted->runs));
}

static void add_history(struct arena *arena, struct buffer *text,
                        const struct version_history *history)
{
    struct strlist fixes = {0};

    for (size_t i = 0; i < history->series.count; i++)
        if (history->series.items[i].first_fixed)
            strlist_add_unique(arena, &fixes, history->series.items[i].first_fixed);
    if (history->first_fixed)
        strlist_add_unique(arena, &fixes, history->first_fixed);
    if (!history->last_good && !fixes.count)
        return;

    buffer_add_text(text, " It passes");
    if (history->last_good)
        buffer_printf(text, " with %s%s",
                      phrase(arena, history->factor, history->family, history->last_good),
                      fixes.count ? ", and again" : "");
    if (fixes.count && history->last_good)
        buffer_printf(text, " with %s", series(arena, fixes, "and"));
    else if (fixes.count)
        buffer_printf(text, " with %s",
                      phrase(arena, history->factor, history->family, series(arena, fixes, "and")));
    buffer_add_text(text, ".");
}

static const char *words_for_cause(struct arena *arena, enum cause cause, enum component component,
                                   const char *library)
{
    static const char *const conclusions[CAUSE_COUNT] = {
        [CAUSE_TEST_TOO_STRICT] = "a test that is too strict",
        [CAUSE_NONPORTABLE_CODE] = "undefined or unspecified behaviour in the program",
        [CAUSE_PERMITTED_OPTIMIZATION] = "an optimization that the flags permit",
    };

    if (cause != CAUSE_TOOLCHAIN_BUG)
        return conclusions[cause];
    return arena_printf(arena, "a bug in %s%s", library ? "" : "the ",
                        library     ? library
                        : component ? component_names[component]
                                    : "toolchain");
}

static void add_cause(struct arena *arena, struct buffer *text, struct finding *finding)
{
    enum component blamed = finding->diagnosed.component;
    const char *diagnosed =
        finding->diagnosed.cause == CAUSE_TOOLCHAIN_BUG
            ? arena_printf(arena, "a likely %s bug", blamed ? component_names[blamed] : "toolchain")
            : words_for_cause(arena, finding->diagnosed.cause, blamed, NULL);

    if (!finding->from_manifest) {
        if (diagnosed)
            buffer_printf(text, " Experiments point to %s.", diagnosed);
        return;
    }
    const char *given = arena_printf(
        arena, "The catalogue gives the cause as %s",
        finding->cause == CAUSE_NONPORTABLE_CODE
            ? "non-portable code"
            : words_for_cause(arena, finding->cause, finding->component, finding->library));
    if (!diagnosed) {
        buffer_printf(text, " %s.", given);
    } else if (finding->diagnosed.cause == finding->cause &&
               (!blamed || blamed == finding->component)) {
        buffer_printf(text, " %s, and experiments agree.", given);
    } else {
        finding->disagreement = arena_printf(
            arena, "%s. Volunteers' diagnoses disagree, and point to %s.", given, diagnosed);
        buffer_printf(text, " %s", finding->disagreement);
    }
}

/* A rule that names no compiler reads as if it held for all, although it may have met only one.
 * This gives the words that say so. If the rule blames another tool and several compiler versions
 * fail, there is nothing to add. */
static const char *limit_of(struct arena *arena, const struct finding *finding,
                            struct common_compiler compiler)
{
    for (size_t i = 0; i < finding->conditions.count; i++) {
        const struct factor *factor = finding->conditions.items[i].factor;

        if (prior_of(factor)->topic == TOPIC_COMPILER ||
            (factor->source == FACTOR_OF_TOOLCHAIN && !compiler.version))
            return "";
    }
    if (!compiler.family)
        return "";
    return arena_printf(arena, " (%s only with %s%s%s)",
                        finding->status == FINDING_CONFIRMED ? "confirmed" : "seen",
                        compiler.family, compiler.version ? " " : "",
                        compiler.version ? compiler.version : "");
}

/* A headline is often read alone, so it must not accuse a possible bystander without a word. */
static const char *doubt_of(struct arena *arena, const struct finding *finding)
{
    for (size_t i = 0; i < finding->confounders.count; i++) {
        const struct confounder *confounder = &finding->confounders.items[i];
        enum topic own = prior_of(confounder->factor)->topic;

        if (topic_tags_along(own))
            return arena_printf(arena, " (the %s may be at fault, and not the %s)",
                                topic_nouns[prior_of(confounder->rival)->topic], topic_nouns[own]);
    }
    return "";
}

void finding_put_in_words(struct arena *arena, const struct variant *variant,
                          struct finding *finding, const struct run_counts *trusted,
                          struct common_compiler compiler)
{
    struct buffer text = {0};

    for (size_t i = 0; i < finding->rules.count; i++)
        finding->rules.items[i].when =
            join_conditions(arena, finding->rules.items[i].conditions, finding);
    finding->when =
        finding->rules.count > 1 ? join_rules(arena, finding) : finding->rules.items[0].when;
    finding->headline = arena_printf(arena, "%s %s%s%s%s", misbehaviour(arena, finding),
                                     *finding->when ? "with " : "wherever it ran", finding->when,
                                     limit_of(arena, finding, compiler), doubt_of(arena, finding));
    buffer_add_text(&text, finding->headline);
    add_counts(&text, finding, trusted);
    for (size_t i = 0; i < finding->versions.count; i++)
        add_history(arena, &text, &finding->versions.items[i]);
    add_cause(arena, &text, finding);
    if (variant && variant->required_flags.count)
        buffer_printf(&text, " Every build of it also has %s.",
                      strlist_join(arena, variant->required_flags, " "));
    if (finding->confounders.count)
        buffer_printf(&text, " %s A run of %s, would settle it.",
                      finding->confounders.items[0].text, finding->confounders.items[0].settle_by);
    finding->text = buffer_finish(&text, arena);
}

void chip_values_put_in_words(struct arena *arena, struct finding *finding, struct strlist designs)
{
    const struct condition *named = &finding->conditions.items[0];
    const struct chip_values *values = &finding->by_chip;
    struct strlist sides = {0}, examples = {0};
    struct buffer text = {0};

    for (size_t i = 0; i < values->groups.count; i++) {
        const struct chip_group *group = &values->groups.items[i];
        const char *side =
            list_values(arena, &(struct condition){named->factor, .values = group->chips}, "or");

        strlist_add(arena, &sides, side);
        strlist_add(arena, &examples,
                    arena_printf(arena, "%s on %s", group->values.items[0], side));
    }
    finding->when = words_for_conditions(arena, finding->conditions);
    finding->headline =
        arena_printf(arena, "Differs between %s",
                     phrase(arena, named->factor, NULL, series(arena, sides, "and")));
    buffer_printf(&text,
                  "%s: one toolchain and flag list gives other bits in %zu check%s, although the "
                  "outcome is the same. For %s, that is %s",
                  finding->headline, values->checks.count, plural((int64_t)values->checks.count),
                  values->checks.items[0], series(arena, examples, "and"));
    add_witnesses(&text, &finding->inside);
    if (!strlist_has(named->values, designs.items[0]))
        buffer_printf(&text, " It has run only on %s.", series(arena, designs, "and"));
    add_cause(arena, &text, finding);
    finding->text = buffer_finish(&text, arena);
}
