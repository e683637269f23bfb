// The guard against features that are made from the measured FFR. It goes by name and by value, and does not
// mistake a strong predictor for a leak: that has noise of its own, while a derived column has only rounding.
#include "learn/refine/features.h"

#include "base/vec3.h"
#include "io/text.h"
#include "stats/distributions.h"
#include "stats/sample.h"

#include <string.h>

#define COPY_CORRELATION 0.95   // above what any simulation has shown against a wire
#define EXACT_CORRELATION 0.998 // all but rounding
#define LEAST_SURPRISE 1000.0   // odds against a pattern that is not taken for chance
#define PAIR_TOLERANCE 0.012    // whole mmHg in a ratio, and an FFR with two decimals

enum { FEWEST_ROWS = 8, MANY_LEVELS = 6 };

static bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

static bool is_letter(char c) {
    return ost_lower(c) >= 'a' && ost_lower(c) <= 'z';
}

bool ost_name_has_word(const char *name, const char *list) {
    while (*name) {
        char word[32] = "";
        size_t length = 0;
        while (is_letter(name[length]) &&
               !(length > 1 && is_upper(name[length]) && !is_upper(name[length - 1]))) { // as in priorPCI
            length++;
        }
        memcpy(word, name, length < sizeof word ? length : 0);
        if (*word && ost_is_listed(list, word)) {
            return true;
        }
        name += length ? length : 1;
    }
    return false;
}

const char *ost_leak_in_name(const char *name) {
    bool is_ffr = strcasestr(name, "ffr"),
         is_history = ost_name_has_word(name, "prior\nprevious\nprev\npast\nhistory\nhx\nstroke");
    if ((ost_name_has_word(name, "invasive") && !ost_name_has_word(name, "non")) ||
        ost_name_has_word(name, "ifr\nrfr\ndpr") ||
        (is_ffr && ost_name_has_word(name, "measured\nwire\ntrue\nreference\nclinical\npost\nrepeat")) ||
        (ost_name_has_word(name, "pd") && !ost_name_has_word(name, "sim\nsimulated\nmld\nct"))) {
        return "its name suggests the pressure wire";
    }
    if (ost_name_has_word(name,
                          "residual\nerror\nerr\ndiff\ndiscrepancy\nrefined\nmisclassified\nconcordant\n"
                          "discordant\ngrey\ngray\nsignificant\nlabel\noutcome")) {
        return "its name suggests that it is worked out from the measured FFR";
    }
    if (!is_history &&
        ost_name_has_word(name, "ischaemia\nischemia\nischaemic\nischemic\npci\nstented\ndeferred\n"
                                "revasc\nrevascularised\nrevascularized\nrevascularisation\n"
                                "revascularization\ndecision")) {
        return "its name suggests a finding or treatment that follows from the measured FFR";
    }
    return NULL;
}

// Whether `values`, in the order of `source`, rise and fall at most once, as a rounding, a class or a
// distance from the threshold would; and whether so few of their orders do that this is no accident.
static bool is_function_of(ost_arena *arena, const double *values, const double *source, int count,
                           int fewest_levels) {
    const int *by_source = ost_order_by_value(arena, source, count),
              *by_value = ost_order_by_value(arena, values, count);
    if (arena->failed) {
        return false;
    }
    int turns = 0, way = 0, levels = 0, largest = 0;
    for (int i = 1; i < count; i++) {
        double step = values[by_source[i]] - values[by_source[i - 1]];
        int now = (step > 1e-9) - (step < -1e-9);
        turns += now * way < 0;
        way = now ? now : way;
    }
    double log_odds = ost_log_factorial(count);
    for (int first = 0, end = 0; first < count; first = end, levels++) {
        while (end < count && values[by_value[end]] == values[by_value[first]]) {
            end++;
        }
        log_odds -= ost_log_factorial(end - first) + (turns ? log(end - first + 1) : 0);
        largest = ost_max_int(largest, end - first);
    }
    log_odds += turns ? log(largest + 1) : 0;
    return turns <= 1 && levels >= fewest_levels && log_odds > log(2 * LEAST_SURPRISE);
}

// What is worked out from the two FFRs.
enum {
    MEASURED,
    SIMULATED,
    ERROR,
    RATIO,
    ERROR_SIZE,
    RATIO_SIZE,
    IS_POSITIVE,
    IS_OVER,
    IS_RIGHT,
    QUANTITIES
};

static void derive(double measured, double simulated, double *at, int stride) {
    double error = round((measured - simulated) * 1e9) / 1e9;
    bool is_positive = ost_is_positive(measured, 0.8);
    const double derived[QUANTITIES] = {measured,
                                        simulated,
                                        error,
                                        measured / simulated,
                                        fabs(error),
                                        fabs(error) / measured,
                                        is_positive,
                                        error,
                                        is_positive == ost_is_positive(simulated, 0.8)};
    for (int q = 0; q < QUANTITIES; q++) {
        at[q * stride] = derived[q];
    }
    at[IS_OVER * stride] = error == 0 ? NAN : error < 0;
}

// Whether a column of two values says what `flag` does, in all but a twentieth of the rarer class.
static bool is_flag(const double *values, const double *flag, int count) {
    int table[2][2] = {{0}};
    double other = NAN;
    for (int i = 0; i < count; i++) {
        other = isnan(other) && values[i] != values[0] ? values[i] : other;
        if (values[i] != values[0] && values[i] != other) {
            return false;
        }
        table[values[i] == other][flag[i] == 1] += !isnan(flag[i]);
    }
    int no = table[0][0] + table[1][0], yes = table[0][1] + table[1][1];
    int wrong = ost_min_int(table[0][1] + table[1][0], table[0][0] + table[1][1]);
    return 20 * wrong <= ost_min_int(no, yes) &&
           ost_log_factorial(no + yes) - ost_log_factorial(no) - ost_log_factorial(yes) > log(LEAST_SURPRISE);
}

const char *ost_leak_in_values(ost_arena *arena, const ost_cohort *cohort, const double *values) {
    const int stride = cohort->row_count;
    double *own = OST_NEW(arena, double, stride), *derived = OST_NEW(arena, double, QUANTITIES *stride);
    int count = 0, copies = 0;
    for (int row = 0; !arena->failed && row < stride; row++) {
        if (!isnan(values[row])) {
            copies += values[row] == cohort->measured_ffr[row];
            derive(cohort->measured_ffr[row], cohort->predicted_ffr[row], derived + count, stride);
            own[count++] = values[row];
        }
    }
    if (2 * copies > count && count > 2) {
        return "it is a copy of the measured FFR";
    }
    if (count < FEWEST_ROWS) {
        return NULL;
    }
    const double *measured = derived + MEASURED * stride, *simulated = derived + SIMULATED * stride;
    double with_measured = ost_correlation(own, measured, count),
           with_simulated = ost_correlation(own, simulated, count);
    double between = ost_correlation(measured, simulated, count);
    double partial = (with_measured - with_simulated * between) /
                     sqrt((1 - ost_square(with_simulated)) * (1 - ost_square(between)));
    double closest = fmax(fabs(with_measured), fabs(ost_rank_correlation(arena, own, measured, count)));
    if ((closest > COPY_CORRELATION && !(fabs(with_simulated) > fabs(with_measured))) ||
        is_function_of(arena, own, measured, count, 2) ||
        is_flag(own, derived + IS_POSITIVE * stride, count)) {
        return "its values follow the measured FFR too closely to be independent of it";
    }
    bool is_from_both = (fabs(partial) > EXACT_CORRELATION && fabs(with_simulated) < 1 - 1e-9) ||
                        is_flag(own, derived + IS_OVER * stride, count) ||
                        is_flag(own, derived + IS_RIGHT * stride, count);
    for (int q = ERROR; q <= RATIO_SIZE && !is_from_both; q++) {
        is_from_both =
            is_function_of(arena, own, derived + q * stride, count, MANY_LEVELS) ||
            fabs(ost_rank_correlation(arena, own, derived + q * stride, count)) > EXACT_CORRELATION;
    }
    return is_from_both ? "its values are worked out from the measured and the simulated FFR" : NULL;
}

bool ost_leak_in_pair(const ost_cohort *cohort, const double *a, const double *b) {
    enum { WAYS = 8 }; // the last two are each column alone
    int count = 0, hits[WAYS] = {0};
    for (int row = 0; row < cohort->row_count; row++) {
        const double x = a[row], y = b[row];
        const double ways[WAYS] = {x / y, y / x, 1 - x / y, 1 - y / x, x + y, fabs(x - y), x, y};
        count += !isnan(x + y);
        for (int w = 0; w < WAYS; w++) {
            hits[w] += fabs(ways[w] - cohort->measured_ffr[row]) < PAIR_TOLERANCE;
        }
    }
    int best = 0;
    for (int w = 0; w < WAYS - 2; w++) {
        best = ost_max_int(best, hits[w]);
    }
    return count >= FEWEST_ROWS && best >= 0.9 * count &&
           ost_max_int(hits[WAYS - 2], hits[WAYS - 1]) < 0.7 * count;
}
