#include "common/analysis/infer/ballot.h"

bool record_is_excluded(const struct survey *survey, const struct exclusions *exclusions,
                        const struct record *record)
{
    return exclusions->suspects[record_witness(survey, record)->machine] ||
           cover_of(exclusions->settled, record);
}

/* One cell's votes, counted a volunteer at a time. */
struct count {
    struct split by_trust[2];
    struct split machines; /* of the volunteer in hand */
    const struct witness *witness;
};

static struct split scale(struct split split, int64_t total)
{
    int64_t bad = total * split.bad / (split.bad + split.good);

    return (struct split){bad, total - bad};
}

static void close_volunteer(struct count *count)
{
    int64_t machines = count->machines.bad + count->machines.good;

    if (!machines)
        return;
    struct split weight = scale(count->machines, 2 * VOTE - VOTE / machines);
    count->by_trust[count->witness->trusted].bad += weight.bad;
    count->by_trust[count->witness->trusted].good += weight.good;
    count->machines = (struct split){0};
}

static struct weight close_cell(struct count *count)
{
    close_volunteer(count);
    struct split others = count->by_trust[false], trusted = count->by_trust[true];

    if (trusted.bad + trusted.good > 0 && others.bad + others.good > VOTE)
        others = scale(others, VOTE);
    *count = (struct count){0};
    return (struct weight){(int32_t)(trusted.bad + others.bad),
                           (int32_t)(trusted.good + others.good)};
}

static bool *mark_reproduced(struct arena *arena, const struct survey *survey,
                             enum outcome_class class)
{
    bool *reproduced = ARENA_ARRAY(arena, bool, survey->record_count);

    for (size_t i = 0; i < survey->diagnoses.count; i++) {
        const struct survey_diagnosis *given = &survey->diagnoses.items[i];

        if (given->class == class &&
            (given->diagnosis->cause != CAUSE_UNDETERMINED || given->diagnosis->workarounds.count))
            reproduced[given->record - survey->records] = true;
    }
    return reproduced;
}

const struct ballot *ballot_make(struct arena *arena, const struct survey *survey,
                                 enum outcome_class class, const struct exclusions *exclusions)
{
    struct ballot *ballot = ARENA_NEW(arena, struct ballot);
    const bool *reproduced = mark_reproduced(arena, survey, class);
    struct group *group = NULL;
    struct count count = {0};

    ballot->profiles = ARENA_ARRAY(arena, uint32_t, survey->record_count);
    ballot->weights = ARENA_ARRAY(arena, struct weight, survey->record_count);
    ballot->reproduced = ARENA_ARRAY(arena, bool, survey->record_count);
    for (size_t i = 0; i < survey->record_count; i++) {
        const struct record *record = &survey->records[i];
        const struct witness *witness = record_witness(survey, record);
        struct split vote = record_vote(record, class);

        if (vote.bad + vote.good == 0 || record_is_excluded(survey, exclusions, record))
            continue;
        bool new_group = !group || group->toolchain != record->at[SIDE_TOOLCHAIN] ||
                         group->build != record->at[SIDE_BUILD];
        if (new_group) {
            group = LIST_PUSH(arena, &ballot->groups);
            *group = (struct group){record->at[SIDE_TOOLCHAIN], record->at[SIDE_BUILD],
                                    (uint32_t)ballot->cell_count};
        }
        if (new_group || witness->profile != count.witness->profile) {
            if (ballot->cell_count)
                ballot->weights[ballot->cell_count - 1] = close_cell(&count);
            ballot->profiles[ballot->cell_count++] = witness->profile;
            group->end = (uint32_t)ballot->cell_count;
        } else if (witness->volunteer != count.witness->volunteer) {
            close_volunteer(&count);
        }
        count.witness = witness;
        count.machines.bad += vote.bad;
        count.machines.good += vote.good;
        ballot->reproduced[ballot->cell_count - 1] |= reproduced[i];
    }
    if (ballot->cell_count)
        ballot->weights[ballot->cell_count - 1] = close_cell(&count);
    return ballot;
}
