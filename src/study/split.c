#include "study/split.h"

#include "base/groups.h"
#include "base/random.h"
#include "base/sort.h"
#include "io/text.h"

#include <string.h>

#define UNDECIDED OST_SPLIT_COUNT

static ost_status read_shares(ost_run *run, double *shares) {
    char text[sizeof run->options.split];
    for (size_t i = 0; i < sizeof text; i++) {
        text[i] = (char)(run->options.split[i] == '/' ? ' ' : run->options.split[i]);
    }
    if (ost_parse_numbers(text, shares, OST_SPLIT_COUNT) != OST_SPLIT_COUNT ||
        !(shares[0] >= 0 && shares[1] >= 0 && shares[2] >= 0 &&
          isnormal(shares[0] + shares[1] + shares[2]))) {
        return ost_fail(
            run->error, OST_BAD_OPTION,
            "--split takes the shares of training, validation and test, such as 40/5/10, not \"%s\"",
            run->options.split);
    }
    return OST_OK;
}

static bool are_same(const char *a, const char *b) {
    return a && b && ost_same_text(a, b);
}

static ost_status take_stated(ost_run *run, const ost_case *one, ost_split *split) {
    static const char *const spellings[][3] = {
        {"train", "training"}, {"validation", "val", "valid"}, {"test", "testing"}};
    int stated = 0;
    while (stated < UNDECIDED && !are_same(one->split, spellings[stated][0]) &&
           !are_same(one->split, spellings[stated][1]) && !are_same(one->split, spellings[stated][2])) {
        stated++;
    }
    if (stated == UNDECIDED) {
        return ost_fail(run->error, OST_BAD_INPUT,
                        "case %s has the split \"%s\"; write train, validation or test", one->name,
                        one->split);
    }
    if (*split != UNDECIDED && (int)*split != stated) {
        return ost_fail(run->error, OST_BAD_INPUT,
                        "case %s is to %s, but another with its patient, mask or image is to %s; keep a "
                        "patient in one split",
                        one->name, ost_split_names[stated], ost_split_names[*split]);
    }
    *split = (ost_split)stated;
    return OST_OK;
}

// By the name alone, so that a patient's place in the order does not depend on the others.
static uint32_t lot_of(const ost_case *one, int seed) {
    ost_random random = {(uint64_t)seed};
    for (const char *c = one->name; *c; c++) {
        random.state = ost_random_bits(&random) ^ (unsigned char)*c;
    }
    return (uint32_t)ost_random_bits(&random);
}

// Validation and test get a patient each wherever their share is above 0 and training keeps one.
static int count_for(const double *shares, ost_split split, int patients, int left) {
    int count = (int)lround(patients * shares[split] / (shares[0] + shares[1] + shares[2]));
    return ost_max_int(
        ost_min_int(ost_max_int(count, shares[split] > 0), left - (shares[OST_SPLIT_TRAIN] > 0)), 0);
}

ost_status ost_cases_split(ost_run *run, const ost_cases *cases, const ost_case_state *states,
                           ost_split *splits) {
    OST_SCRATCH(scratch);
    double shares[OST_SPLIT_COUNT];
    int *leader = ost_groups_new(scratch, cases->count), *open = OST_NEW(scratch, int, cases->count),
        count = 0;
    uint32_t *lots = OST_NEW(scratch, uint32_t, cases->count);
    OST_CHECK_MEMORY(scratch, run->error);
    OST_TRY(read_shares(run, shares));
    for (int c = 0; c < cases->count; c++) {
        splits[c] = UNDECIDED;
        for (int other = 0; other < c; other++) {
            if (are_same(cases->at[c].patient, cases->at[other].patient) ||
                are_same(states[c].checksums[OST_CASE_ANATOMY], states[other].checksums[OST_CASE_ANATOMY]) ||
                are_same(states[c].checksums[OST_CASE_IMAGE], states[other].checksums[OST_CASE_IMAGE])) {
                ost_groups_join(leader, c, other);
            }
        }
    }
    for (int c = 0; c < cases->count; c++) {
        OST_TRY(cases->at[c].split ? take_stated(run, &cases->at[c], &splits[ost_group_of(leader, c)])
                                   : OST_OK);
    }
    for (int c = 0; c < cases->count; c++) {
        if (ost_group_of(leader, c) == c && splits[c] == UNDECIDED) {
            lots[count] = lot_of(&cases->at[c], run->options.seed);
            open[count++] = c;
        }
    }
    const int *order = ost_order_by_key(scratch, lots, count);
    OST_CHECK_MEMORY(scratch, run->error);
    int validated = count_for(shares, OST_SPLIT_VALIDATION, count, count);
    int tested = shares[OST_SPLIT_TRAIN] > 0 ? count_for(shares, OST_SPLIT_TEST, count, count - validated)
                                             : count - validated;
    for (int rank = 0; rank < count; rank++) {
        splits[open[order[rank]]] = rank < tested               ? OST_SPLIT_TEST
                                    : rank < tested + validated ? OST_SPLIT_VALIDATION
                                                                : OST_SPLIT_TRAIN;
    }
    for (int c = 0; c < cases->count; c++) {
        splits[c] = splits[ost_group_of(leader, c)];
    }
    return OST_OK;
}
