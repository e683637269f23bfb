// Bergstra et al., NeurIPS 2011. The best tenth of the trials and the rest each give a density, a sum of
// Gaussians cut off at the range's ends. Of some draws from the first, the one with the highest ratio of the
// two is tried. Each parameter is treated alone; the counts and kernel widths are Optuna 3.1's defaults.
#include "learn/refine/parzen.h"

#include "base/vec3.h"
#include "stats/distributions.h"

enum { CANDIDATES = 24, MOST_GOOD = 25 };

const ost_range ost_paper_ranges[] = {{"trees", 350, 450, true, false},
                                      {"grey_zone_weight", 4, 7, false, false},
                                      {"depth", 7, 9, true, false},
                                      {"learning_rate", 0.01, 0.03, false, false}};
const ost_range ost_small_ranges[] = {{"trees", 20, 100, true, false},
                                      {"grey_zone_weight", 1, 7, false, true},
                                      {"depth", 1, 4, true, false},
                                      {"learning_rate", 0.02, 0.3, false, true}};

// On the range scaled to [0, 1]. The last kernel is the prior.
typedef struct density {
    int count;
    double centre[OST_MOST_TRIALS + 1], width[OST_MOST_TRIALS + 1];
} density;

static double stretched(const ost_range *range, double value) {
    return range->is_logarithmic ? log(value) : value;
}

// A whole number owns the half step on either side of it.
static double place_of(const ost_range *range, double value) {
    double low = stretched(range, range->low - range->is_whole / 2.0);
    return (stretched(range, value) - low) / (stretched(range, range->high + range->is_whole / 2.0) - low);
}

static double value_at(const ost_range *range, double place) {
    double low = stretched(range, range->low - range->is_whole / 2.0);
    double value = low + place * (stretched(range, range->high + range->is_whole / 2.0) - low);
    value = range->is_logarithmic ? exp(value) : value;
    return ost_clamp(range->is_whole ? round(value) : value, range->low, range->high);
}

// A kernel reaches to the further of its two neighbours.
static void set_widths(density *d) {
    d->centre[d->count++] = 0.5;
    for (int k = 0; k < d->count; k++) {
        double gaps[2] = {INFINITY, INFINITY};
        for (int other = 0; other < d->count; other++) {
            double gap = d->centre[other] - d->centre[k];
            bool is_above = gap > 0 || (gap == 0 && other > k);
            gaps[is_above] = other == k ? gaps[is_above] : ost_min(gaps[is_above], fabs(gap));
        }
        double reach = ost_max(isinf(gaps[0]) ? 0 : gaps[0], isinf(gaps[1]) ? 0 : gaps[1]);
        d->width[k] = k == d->count - 1 ? 1 : ost_max(reach, 1 / ost_min(100, d->count + 1));
    }
}

static double mass_between(const density *d, double from, double to) {
    double sum = 1e-300;
    for (int k = 0; k < d->count; k++) {
        double centre = d->centre[k], width = d->width[k];
        sum += (ost_normal_below((to - centre) / width) - ost_normal_below((from - centre) / width)) /
               (ost_normal_below((1 - centre) / width) - ost_normal_below(-centre / width));
    }
    return sum / d->count;
}

static double draw(const density *d, ost_random *random) {
    int k = (int)(ost_random_bits(random) % (uint64_t)d->count);
    double place;
    do {
        place = ost_random_normal(random, d->centre[k], d->width[k]);
    } while (place < 0 || place > 1);
    return place;
}

static bool is_good(const ost_trial *trials, int count, int which) {
    int better = 0;
    for (int t = 0; t < count; t++) {
        better += trials[t].loss < trials[which].loss || (trials[t].loss == trials[which].loss && t < which);
    }
    return better < ost_min_int((count + 9) / 10, MOST_GOOD);
}

static double propose(const ost_range *range, int parameter, const ost_trial *trials, int count,
                      ost_random *random) {
    density good = {0}, rest = {0};
    for (int t = 0; t < count; t++) {
        density *d = is_good(trials, count, t) ? &good : &rest;
        d->centre[d->count++] = place_of(range, trials[t].at[parameter]);
    }
    set_widths(&good);
    set_widths(&rest);
    double best = range->low, best_ratio = -1;
    for (int c = 0; c < CANDIDATES; c++) {
        double value = value_at(range, draw(&good, random));
        double from = place_of(range, value - range->is_whole / 2.0) - 1e-5,
               to = place_of(range, value + range->is_whole / 2.0) + 1e-5;
        double ratio = mass_between(&good, from, to) / mass_between(&rest, from, to);
        best = ratio > best_ratio ? value : best;
        best_ratio = ost_max(ratio, best_ratio);
    }
    return best;
}

void ost_parzen_propose(const ost_range *ranges, ost_trial *trials, int count, ost_random *random) {
    for (int p = 0; p < OST_PARAMETERS; p++) {
        trials[count].at[p] = count < OST_BLIND_TRIALS
                                  ? value_at(&ranges[p], ost_random_uniform(random, 0, 1))
                                  : propose(&ranges[p], p, trials, count, random);
    }
}
