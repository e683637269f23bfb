// probe_parzen TRIALS SEARCHES: searches the paper's ranges with the seeds 1 to SEARCHES. It prints each
// trial's trees, weight, depth and learning rate, and then reads that trial's loss from standard input.
#include "learn/refine/parzen.h"

#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments) {
    long trial_count = count == 3 ? strtol(arguments[1], NULL, 10) : 0;
    if (trial_count < 1 || trial_count > OST_MOST_TRIALS) {
        fputs("usage: probe_parzen TRIALS SEARCHES\n", stderr);
        return 2;
    }
    for (long seed = 1; seed <= strtol(arguments[2], NULL, 10); seed++) {
        ost_random random = {(uint64_t)seed};
        ost_trial trials[OST_MOST_TRIALS];
        for (int t = 0; t < trial_count; t++) {
            ost_parzen_propose(ost_paper_ranges, trials, t, &random);
            const double *at = trials[t].at;
            printf("%g %.17g %g %.17g\n", at[OST_TREES], at[OST_GREY_WEIGHT], at[OST_DEPTH],
                   at[OST_LEARNING_RATE]);
            char line[64];
            if (fflush(stdout) != 0 || !fgets(line, sizeof line, stdin)) {
                return 1;
            }
            trials[t].loss = strtod(line, NULL);
        }
    }
    return 0;
}
