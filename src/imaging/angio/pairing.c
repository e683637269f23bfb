#include "imaging/angio/pairing.h"

#include "base/sort.h"

#define PARTNER_SLACK_MM 0.8
#define BAND 1.8       // tolerances
#define LEVEL_SINE 0.2 // below this, the angle to the epipolar line is mostly noise
#define BIN_MM 0.5
enum { MOST_BINS = 401, SEED_REACH = 6 };

static ost_trait *traits_of(ost_arena *arena, const ost_pairing *pairing, int view) {
    const ost_ridges *ridges = pairing->ridges[view];
    ost_epipolar planes = ost_epipolar_make(&pairing->cameras[0], &pairing->cameras[1]);
    ost_trait *traits = OST_NEW(arena, ost_trait, ridges->count);
    for (int p = 0; traits && p < ridges->count; p++) {
        const ost_ridge_point *point = &ridges->points[p];
        double height = ost_epipolar_height(&planes, &pairing->cameras[view], point->place),
               sine = (ost_epipolar_height(&planes, &pairing->cameras[view],
                                           v3_add(point->place, point->along)) -
                       height) /
                      ridges->pixel_mm;
        double mass =
            point->density / ridges->density * ost_square(point->radius_mm) / hypot(sine, LEVEL_SINE);
        // Partners lie up to half a step apart, and a crest strays where vessels meet.
        double slack = 0.17 + ost_clamp(0.6 * (point->radius_mm - 1.4), 0, 0.6) +
                       (point->link_count > 2 || point->chain < 0 ? 0.3 * point->radius_mm : 0);
        traits[p] = (ost_trait){(float)height,
                                (float)slack,
                                (float)log(point->radius_mm + 0.25),
                                (float)(mass * hypot(sine, LEVEL_SINE)),
                                (float)mass,
                                (float)log(mass)};
    }
    return traits;
}

// The rank of the first point that is at least so high.
static int rank_at(const ost_pairing *pairing, double height) {
    int low = 0;
    for (int high = pairing->ridges[1]->count; low < high;) {
        int middle = (low + high) / 2;
        if (pairing->traits[1][pairing->ranked[middle]].height < height) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void ost_pairing_make(ost_arena *arena, double tolerance_mm, ost_pairing *pairing) {
    int count[] = {pairing->ridges[0]->count, pairing->ridges[1]->count};
    pairing->tolerance_mm = tolerance_mm;
    pairing->traits[0] = traits_of(arena, pairing, 0);
    pairing->traits[1] = traits_of(arena, pairing, 1);
    pairing->start = OST_NEW(arena, int, count[0] + 1);
    pairing->lowest = OST_NEW(arena, int, count[0]);
    pairing->rank = OST_NEW(arena, int, count[1]);
    uint32_t *keys = OST_NEW(arena, uint32_t, count[1]);
    for (int b = 0; b < count[1] && !arena->failed; b++) {
        keys[b] = (uint32_t)ost_clamp(100 * (pairing->traits[1][b].height + 5000), 0, 1e6);
    }
    pairing->ranked = arena->failed ? NULL : ost_order_by_key(arena, keys, count[1]);
    if (!pairing->ranked) {
        return;
    }
    for (int r = 0; r < count[1]; r++) {
        pairing->rank[pairing->ranked[r]] = r;
    }
    for (int a = 0; a < count[0]; a++) {
        double height = pairing->traits[0][a].height,
               band = pairing->traits[0][a].slack + PARTNER_SLACK_MM + BAND * tolerance_mm;
        pairing->lowest[a] = rank_at(pairing, height - band);
        pairing->start[a + 1] = pairing->start[a] + rank_at(pairing, height + band) - pairing->lowest[a];
    }
    pairing->count = pairing->start[count[0]];
}

double ost_pair_cost(const ost_pairing *pairing, int a, int b) {
    const ost_trait *first = &pairing->traits[0][a], *second = &pairing->traits[1][b];

    bool is_measured = pairing->ridges[0]->points[a].chain >= 0 && pairing->ridges[1]->points[b].chain >= 0;
    return ost_pair_offset_cost(pairing, a, b) + (is_measured ? ost_traits_differ(first, second) : 0.3);
}

// Each point of one view votes for every rise that gives it a like partner.
static void vote(const ost_pairing *pairing, int view, int half, double *votes) {
    const ost_ridges *own = pairing->ridges[view], *other = pairing->ridges[!view];
    for (int p = 0; p < own->count && own->points[p].chain >= 0; p++) {
        double best[MOST_BINS + 2] = {0};
        for (int q = 0; q < other->count && other->points[q].chain >= 0 && own->points[p].worth > 0.3; q++) {
            const ost_trait *a = &pairing->traits[view][p], *b = &pairing->traits[!view][q];
            // Raising the second camera raises the planes of what it sees.
            double bin = (view ? b->height - a->height : a->height - b->height) / BIN_MM + half + 1;
            if (bin >= 0 && bin < 2 * half + 2) {
                double likeness = other->points[q].worth *
                                  ost_square(ost_max(1 - ost_traits_differ(a, b), 0)) *
                                  (own->points[p].is_tip && other->points[q].is_tip ? 3 : 1);
                for (int near = (int)bin; near <= (int)bin + 1; near++) {
                    best[near] = ost_max(best[near], likeness);
                }
            }
        }
        for (int bin = 0; bin <= 2 * half; bin++) {
            votes[bin] += own->points[p].worth * own->points[p].radius_mm * best[bin + 1];
        }
    }
}

int ost_pairing_likely_rises(const ost_pairing *pairing, double most_mm, int most, double *rises_mm) {
    double votes[MOST_BINS] = {0}, smooth[MOST_BINS] = {0};
    int half = ost_min_int((int)(most_mm / BIN_MM), MOST_BINS / 2), count = 0;
    vote(pairing, 0, half, votes);
    vote(pairing, 1, half, votes);
    for (int bin = 1; bin < 2 * half; bin++) {
        smooth[bin] = votes[bin - 1] + 2 * votes[bin] + votes[bin + 1];
    }
    for (; count < most; count++) {
        int best = 0;
        for (int bin = 0; bin <= 2 * half; bin++) {
            best = smooth[bin] > smooth[best] ? bin : best;
        }
        if (smooth[best] <= 0) {
            break;
        }
        rises_mm[count] = (best - half) * BIN_MM;
        for (int bin = ost_max_int(best - 4, 0); bin <= ost_min_int(best + 4, 2 * half); bin++) {
            smooth[bin] = 0;
        }
    }
    return count;
}

// Follows both chains one way from a pair, keeping their heights together.
static double stretch_worth(const ost_pairing *pairing, int a, int b, int way_a, int way_b) {
    const ost_ridge_point *first = pairing->ridges[0]->points, *second = pairing->ridges[1]->points;
    const ost_chain *chain_a = &pairing->ridges[0]->chains[first[a].chain],
                    *chain_b = &pairing->ridges[1]->chains[second[b].chain];
    double worth = 0;
    for (int step = 0; step < SEED_REACH && a > chain_a->first && a < chain_a->last && b > chain_b->first &&
                       b < chain_b->last;
         step++) {
        double both = ost_pair_cost(pairing, a + way_a, b + way_b),
               only_a = ost_pair_cost(pairing, a + way_a, b), only_b = ost_pair_cost(pairing, a, b + way_b),
               least = ost_min(both - 0.1, ost_min(only_a, only_b));
        a += least == only_b ? 0 : way_a;
        b += least == only_a ? 0 : way_b;
        worth += (0.8 - least) *
                 ost_min(first[a].radius_mm * first[a].worth, second[b].radius_mm * second[b].worth);
    }
    return worth;
}

void ost_pairing_seed(const ost_pairing *pairing, int seed[2]) {
    const ost_ridges *first = pairing->ridges[0], *second = pairing->ridges[1];
    double best = 0;
    seed[0] = seed[1] = -1;
    for (int a = 0; a < first->count && first->points[a].chain >= 0; a += 2) {
        for (int pair = pairing->start[a]; pair < pairing->start[a + 1]; pair++) {
            int b = pairing->ranked[pairing->lowest[a] + pair - pairing->start[a]];
            if (second->points[b].chain < 0 || 2 * SEED_REACH * first->points[a].radius_mm < best ||
                ost_pair_cost(pairing, a, b) > 0.5) {
                continue;
            }
            for (int way = -1; way <= 1; way += 2) {
                double worth = stretch_worth(pairing, a, b, 1, way) + stretch_worth(pairing, a, b, -1, -way);
                if (worth > best) {
                    best = worth;
                    seed[0] = a;
                    seed[1] = b;
                }
            }
        }
    }
}
