#include "common/analysis/infer/suspects.h"

#include <math.h>

#include "common/analysis/infer/wording.h"
#include "common/base/text.h"

/* Beyond the bits that it takes to pick one machine out. */
static const double SURPRISE_BITS = 10;
enum { TWINS_MIN = 2, CANDIDATES_MAX = 2 * SUSPECTS_MAX };

/* One machine's part in the records that no rule covers. */
struct conduct {
    struct split votes, runs;
    uint32_t host;
};

struct inquiry {
    const struct survey *survey;
    enum outcome_class class;
    const struct cover *rules;
};

static bool is_surprising(struct split own, struct split all, size_t machines)
{
    double others_bad = (double)(all.bad - own.bad), others_good = (double)(all.good - own.good);
    double usual = (others_bad + 0.5) / (others_bad + others_good + 1);
    double rate = (double)own.bad / (double)(own.bad + own.good);

    if (own.bad == all.bad)
        return true;
    if (rate <= usual || own.bad < 2)
        return false;
    double bits = (double)own.bad * log2(rate / usual) +
                  (own.good ? (double)own.good * log2((1 - rate) / (1 - usual)) : 0);
    return bits > log2((double)machines) + SURPRISE_BITS;
}

/* The twins that pass with a toolchain and a build that the accused machine fails with. */
static int64_t count_twins(const struct inquiry *inquiry, const struct witness *accused)
{
    const struct survey *survey = inquiry->survey;
    const struct record *end = survey->records + survey->record_count;
    struct arena scratch = {0};
    bool *toolchains = ARENA_ARRAY(&scratch, bool, survey->parts[SIDE_TOOLCHAIN].count);
    bool *builds = ARENA_ARRAY(&scratch, bool, survey->parts[SIDE_BUILD].count);
    int64_t *balance = ARENA_ARRAY(&scratch, int64_t, survey->machine_count), twins = 0;

    for (const struct record *record = survey->records; record < end; record++)
        if (record_witness(survey, record)->machine == accused->machine &&
            record_vote(record, inquiry->class).bad && !cover_of(inquiry->rules, record))
            toolchains[record->at[SIDE_TOOLCHAIN]] = builds[record->at[SIDE_BUILD]] = true;
    for (const struct record *record = survey->records; record < end; record++) {
        if (!toolchains[record->at[SIDE_TOOLCHAIN]] || !builds[record->at[SIDE_BUILD]])
            continue;
        const struct witness *witness = record_witness(survey, record);
        struct split vote = record_vote(record, inquiry->class);

        if (witness->kind == accused->kind && witness->trusted >= accused->trusted &&
            !cover_of(inquiry->rules, record))
            balance[witness->machine] += vote.good - vote.bad;
    }
    for (size_t machine = 0; machine < survey->machine_count; machine++)
        twins += machine != accused->machine && balance[machine] > 0;
    arena_free(&scratch);
    return twins;
}

static struct suspect describe_suspect(struct arena *arena, const struct survey *survey,
                                       const struct conduct *conduct, int64_t twins)
{
    struct terms host = survey->parts[SIDE_HOST].items[conduct->host];
    struct suspect suspect = {
        .machine = arena_strdup(arena, terms_value(host, "machine")),
        .volunteer = arena_strdup(arena, terms_value(host, "volunteer")),
        .runs = conduct->runs.bad + conduct->runs.good,
        .failing_runs = conduct->runs.bad,
        .twins = twins,
    };

    suspect.text = words_for_suspect(arena, &suspect, host);
    return suspect;
}

bool suspects_find(struct arena *arena, const struct survey *survey, enum outcome_class class,
                   const struct cover *rules, bool *marked, struct suspects *suspects)
{
    const struct inquiry inquiry = {survey, class, rules};
    struct arena scratch = {0};
    struct conduct *conducts = ARENA_ARRAY(&scratch, struct conduct, survey->machine_count);
    struct split all = {0};
    size_t before = suspects->count, candidates = 0;

    for (size_t i = 0; i < survey->record_count; i++) {
        const struct record *record = &survey->records[i];
        uint32_t machine = record_witness(survey, record)->machine;

        if (marked[machine] || cover_of(rules, record))
            continue;
        conducts[machine].host = record->at[SIDE_HOST];
        split_add(&conducts[machine].votes, record_vote(record, class));
        split_add(&conducts[machine].runs, record_split(record, class));
        split_add(&all, record_vote(record, class));
    }
    for (size_t machine = 0; machine < survey->machine_count; machine++) {
        const struct conduct *conduct = &conducts[machine];

        if (!conduct->votes.bad || !is_surprising(conduct->votes, all, survey->machine_count))
            continue;
        if (suspects->count == SUSPECTS_MAX || ++candidates > CANDIDATES_MAX)
            break;
        int64_t twins = count_twins(&inquiry, &survey->witnesses[conduct->host]);
        marked[machine] = twins >= TWINS_MIN;
        if (marked[machine])
            *LIST_PUSH(arena, suspects) = describe_suspect(arena, survey, conduct, twins);
    }
    arena_free(&scratch);
    return suspects->count > before;
}

void suspects_mark(const struct survey *survey, struct suspects suspects, bool *marked)
{
    for (size_t i = 0; i < suspects.count; i++)
        for (size_t host = 0; host < survey->parts[SIDE_HOST].count; host++) {
            struct terms terms = survey->parts[SIDE_HOST].items[host];

            if (text_equal(terms_value(terms, "machine"), suspects.items[i].machine) &&
                text_equal(terms_value(terms, "volunteer"), suspects.items[i].volunteer))
                marked[survey->witnesses[host].machine] = true;
        }
}
