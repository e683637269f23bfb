// Dijkstra's search over pairs of ridge points. A step moves on in one view or both, so a path is a dynamic
// time warping of two 2D paths along the epipolar lines.
#include "imaging/angio/grow.h"

#include "base/heap.h"

#include <string.h>

#define STEP_COST 0.05
#define MISMATCH_COST 0.5
#define LEAST_LEFT 0.15  // of a point; less is an error of measurement
#define SHARED_COST 0.12 // for a point that another branch has
#define TURN_COST 4.0    // for a right angle
#define STALL_COST 0.3
#define JUMP_COST 0.7 // for leaving a chain
#define WIDENING 1.25 // of a vessel downstream, beyond which it costs
#define WIDEST_RADIUS_MM 2.6F
#define TRUNK_RADIUS_MM 1.25
#define MOST_UNSEEN 3.0
#define BRANCH_COST 5.0
#define CAUTION 1.2           // a stretch must gain this many times its cost
#define TIP_GAIN 5.0          // where the vessel ends in both views
#define PATIENCE 18.0         // how far a path may fall below its best
#define ONE_SIDED 4.0         // a branch gains at most so many times what it does in its poorer view
#define ANCHOR_COST 4.0       // per mm from the place
#define MOST_FORCED 45.0      // a way to a hint that loses more follows no vessel
#define END_MM 4.0            // nothing goes on this near an end that the user marked
enum { QUEUED_PER_PAIR = 4 }; // far more than a search holds at once

typedef struct label {
    int point[2], before[2];
    int from;       // a pair, or -1 - the match that the path leaves
    int span[2][2]; // the points of its present chain that it has passed, which are not new if it turns back
    int search;     // in which it was last reached; negative once settled, and 0 never
    float cost, gain[2], peak;
    float calibre; // the radius that the vessel has had of late
    float balance; // the mass that the first view has passed of late, less the second's
    float unseen;  // steps since it was last a vessel of its own in both views
    bool is_barred;
} label;

typedef struct grower {
    ost_arena *arena, *scratch;
    const ost_pairing *pairing;
    ost_matches *matches;
    label *labels;   // [pairing->count]
    float *left[2];  // by point: the share of its mass that no branch has yet
    bool is_seeking; // an anchor
    int search, queue_count, settled_count;
    ost_front *queue;
    int *settled;
} grower;

static void push(grower *work, float cost, int pair) {
    if (work->queue_count < QUEUED_PER_PAIR * work->pairing->count) {
        ost_heap_push(work->queue, &work->queue_count, (ost_front){cost, pair});
    }
}

static double gain_of(const label *at) {
    return ost_min(at->gain[0] + at->gain[1], ONE_SIDED * ost_min(at->gain[0], at->gain[1]));
}

// One view's part of a step. The first is to stay.
typedef struct move {
    int point, before, span[2];
    float cost;
    bool is_new;
} move;

static int list_moves(const grower *work, const label *at, int view, move *moves) {
    const ost_ridge_point *points = work->pairing->ridges[view]->points, *here = &points[at->point[view]];
    int before = at->before[view];
    ost_vec3 heading = before < 0 ? v3(0, 0, 0) : v3_unit(v3_sub(here->place, points[before].place));
    double turn_cost = at->gain[0] + at->gain[1] < 2 ? TURN_COST / 2 : TURN_COST; // a branch starts with one
    const int *span = at->span[view];
    moves[0] = (move){at->point[view], before, {span[0], span[1]}, 0, false};
    for (int l = 0; l < here->link_count; l++) {
        int to = here->links[l], chain = points[to].chain;
        bool is_same = chain == points[span[0]].chain;
        double turn = before < 0 ? 0 : 1 - v3_dot(heading, here->headings[l]);
        moves[l + 1] = (move){to,
                              at->point[view],
                              {chain < 0 ? span[0]
                               : is_same ? ost_min_int(span[0], to)
                                         : to,
                               chain < 0 ? span[1]
                               : is_same ? ost_max_int(span[1], to)
                                         : to},
                              (float)(STEP_COST + turn_cost * turn + points[to].toll +
                                      (here->chain >= 0 && chain != here->chain ? JUMP_COST : 0)),
                              !is_same || to < span[0] || to > span[1]};
    }
    return here->link_count + 1;
}

// A vessel has the mass of the lighter of its two points. The rest of the other is a vessel on top of it.
typedef struct claim {
    double cost;
    double share[2]; // of each point's mass
} claim;

static claim claim_of(const grower *work, int a, int b) {
    const ost_pairing *pairing = work->pairing;
    const ost_trait *first = &pairing->traits[0][a], *second = &pairing->traits[1][b];
    const double left[] = {work->left[0][a], work->left[1][b]}, mass[] = {first->mass, second->mass};
    claim made = {ost_pair_offset_cost(pairing, a, b), {left[0], left[1]}};
    if (pairing->ridges[0]->points[a].chain < 0 || pairing->ridges[1]->points[b].chain < 0) {
        const ost_ridge_point *points[] = {&pairing->ridges[0]->points[a], &pairing->ridges[1]->points[b]};
        made.cost += 0.2 + 0.6 * (points[0]->toll * points[1]->worth +
                                  points[1]->toll * points[0]->worth); // a throat is faint in both
        return made;
    }
    for (int v = 0; v < 2; v++) {
        double other = mass[!v] * (left[!v] > 0 ? left[!v] : 0.5), share = other / mass[v];
        made.share[v] = left[v] * ost_clamp((share / (left[v] + 1e-9) - 0.1) / 0.7, 0, 1);
    }
    if (left[0] == 1 && left[1] == 1) {
        made.cost += MISMATCH_COST * ost_traits_differ(first, second);
    } else { // a vessel cannot hide behind a lighter one
        double excess = ost_max(left[0] * mass[0] / mass[1], left[1] * mass[1] / mass[0]);
        made.cost += SHARED_COST * (0.5 + (left[0] == 0) + (left[1] == 0)) + ost_clamp(excess - 0.8, 0, 0.5);
    }
    return made;
}

static void relax(grower *work, int pair, const move *a, const move *b, double length) {
    int next = ost_pair_index(work->pairing, a->point, b->point);
    if (next < 0) {
        return;
    }
    const label *at = &work->labels[pair];
    label *to = &work->labels[next];
    double cost = at->cost + a->cost + b->cost, old = to->search == work->search ? to->cost : INFINITY;
    if (to->search == -work->search || to->is_barred || cost >= old) {
        return;
    }
    const ost_ridge_point *first = &work->pairing->ridges[0]->points[a->point],
                          *second = &work->pairing->ridges[1]->points[b->point];
    claim made = claim_of(work, a->point, b->point);
    double radius = ost_min(first->radius_mm, second->radius_mm);
    // The way to a hint is chosen by cost alone, so there it must also pay for what it leaves unexplained.
    double unexplained =
        work->is_seeking ? work->left[0][a->point] + work->left[1][b->point] - made.share[0] - made.share[1]
                         : 0;
    cost += length * (made.cost + 0.8 * unexplained + ost_clamp(radius / at->calibre - WIDENING, 0, 0.6));
    // Both views see the same amount of contrast go by, so one can stand still only where it is dense.
    double masses[] = {work->pairing->traits[0][a->point].line_mass,
                       work->pairing->traits[1][b->point].line_mass},
           lead = masses[0] * (a->point != at->point[0]) - masses[1] * (b->point != at->point[1]),
           balance = 0.85 * at->balance + lead;
    cost += length < 2 && lead * balance > 0
                ? STALL_COST * ost_clamp(fabs(balance) / ost_max(masses[0], masses[1]) - 1.5, 0, 2.5)
                : 0;
    // While the ostium is sought, even a short trunk must be worth its branch.
    double weight = isinf(at->calibre) ? ost_clamp(ost_square(radius / TRUNK_RADIUS_MM), 1, 3) : 1;
    if (cost < old) {
        *to = (label){.point = {a->point, b->point},
                      .before = {a->before, b->before},
                      .from = pair,
                      .span = {{a->span[0], a->span[1]}, {b->span[0], b->span[1]}},
                      .search = work->search,
                      .cost = (float)cost,
                      .balance = (float)balance,
                      .gain = {at->gain[0] + (float)(a->is_new * made.share[0] * first->worth * weight),
                               at->gain[1] + (float)(b->is_new * made.share[1] * second->worth * weight)},
                      .calibre = first->worth * second->worth < 0.5
                                     ? at->calibre
                                     : (float)ost_clamp(radius, 0.985 * at->calibre, 1.005 * at->calibre),
                      .unseen = made.share[0] > 0.6 && made.share[1] > 0.6 ? 0 : at->unseen + 1};
        to->peak = (float)ost_max(at->peak, gain_of(to) - cost);
        push(work, to->cost, next);
    }
}

static void expand(grower *work, int pair) {
    move first[OST_MOST_LINKS + 1], second[OST_MOST_LINKS + 1];
    int counts[] = {list_moves(work, &work->labels[pair], 0, first),
                    list_moves(work, &work->labels[pair], 1, second)};
    for (int i = 0; i < counts[0]; i++) {
        for (int j = i == 0; j < counts[1]; j++) {
            relax(work, pair, &first[i], &second[j], i && j ? 2 : 1.15);
        }
    }
}

static void search(grower *work, double patience) {
    work->search++;
    work->is_seeking = isinf(patience);
    work->settled_count = 0;
    for (int m = 0; m < work->matches->count; m++) {
        const ost_match *match = &work->matches->at[m];
        int pair = ost_pair_index(work->pairing, match->point[0], match->point[1]);
        if (!work->labels[pair].is_barred) {
            work->labels[pair] =
                (label){{match->point[0], match->point[1]},
                        {match->before[0], match->before[1]},
                        -1 - m,
                        {{match->point[0], match->point[0]}, {match->point[1], match->point[1]}},
                        .search = work->search,
                        .calibre = match->calibre};
            push(work, 0, pair);
        }
    }
    while (work->queue_count > 0) {
        int pair = ost_heap_pop(work->queue, &work->queue_count).voxel;
        label *at = &work->labels[pair];
        if (at->search > 0) {
            at->search = -work->search;
            work->settled[work->settled_count++] = pair;
            if (gain_of(at) - at->cost > at->peak - patience) {
                expand(work, pair);
            }
        }
    }
}

static void take(grower *work, const ost_match *match) {
    claim made = claim_of(work, match->point[0], match->point[1]);
    for (int v = 0; v < 2; v++) {
        float *left = &work->left[v][match->point[v]];
        if (match->parent < 0 || work->matches->at[match->parent].point[v] != match->point[v]) {
            *left = *left - made.share[v] < LEAST_LEFT ? 0 : *left - (float)made.share[v];
        }
    }
    OST_APPEND(work->arena, work->matches->at, work->matches->count, *match);
}

static double value_of(const grower *work, const label *at) {
    const ost_ridge_point *a = &work->pairing->ridges[0]->points[at->point[0]],
                          *b = &work->pairing->ridges[1]->points[at->point[1]];
    return gain_of(at) - CAUTION * at->cost - BRANCH_COST +
           (a->is_tip && b->is_tip ? ost_min(TIP_GAIN, gain_of(at) / 6) : 0);
}

static void add_branch(grower *work, int end, bool is_hinted) {
    ost_matches *matches = work->matches;
    const label *labels = work->labels;
    int length = 0, pair = end, *path = work->settled;
    for (; labels[pair].from >= 0; pair = labels[pair].from) {
        path[length++] = pair;
    }
    ost_growth branch = {matches->count,
                         matches->count + length - 1,
                         gain_of(&labels[end]),
                         labels[end].cost,
                         value_of(work, &labels[end]),
                         is_hinted,
                         false};
    for (int parent = -1 - labels[pair].from, i = length - 1; i >= 0; i--, parent = matches->count - 1) {
        const label *at = &labels[path[i]];
        take(work, &(ost_match){{at->point[0], at->point[1]},
                                {at->before[0], at->before[1]},
                                parent,
                                matches->branch_count,
                                at->calibre});
    }
    if (length > 0) {
        matches->branches[matches->branch_count++] = branch;
        matches->value += branch.value;
    }
}

static double anchor_distance(const ost_pairing *pairing, const ost_anchor *anchor, const int point[2]) {
    double mm = 0;
    for (int view = 0; view < 2; view++) {
        const ost_ridges *ridges = pairing->ridges[view];
        mm += anchor->is_in[view]
                  ? v3_distance(ridges->points[point[view]].place, anchor->place[view]) * ridges->pixel_mm
                  : 0;
    }
    return mm;
}

static void pair_at(const ost_pairing *pairing, int a, int pair, int point[2]) {
    point[0] = a;
    point[1] = pairing->ranked[pairing->lowest[a] + pair - pairing->start[a]];
}

void ost_anchor_pair(const ost_pairing *pairing, const ost_anchor *anchor, int pair[2]) {
    double least = INFINITY;
    pair[0] = pair[1] = -1;
    for (int a = 0; a < pairing->ridges[0]->count; a++) {
        for (int p = pairing->start[a], point[2]; p < pairing->start[a + 1]; p++) {
            pair_at(pairing, a, p, point);
            double distance = anchor_distance(pairing, anchor, point) + ost_pair_cost(pairing, a, point[1]);
            if (distance < least) {
                least = distance;
                memcpy(pair, point, sizeof point);
            }
        }
    }
}

static void bar_end(const grower *work, const ost_anchor *end) {
    for (int a = 0; a < work->pairing->ridges[0]->count; a++) {
        for (int p = work->pairing->start[a], point[2]; p < work->pairing->start[a + 1]; p++) {
            pair_at(work->pairing, a, p, point);
            work->labels[p].is_barred |=
                anchor_distance(work->pairing, end, point) < END_MM * (end->is_in[0] + end->is_in[1]);
        }
    }
}

// The cheapest first, so that a far one is reached by way of those before it.
static void reach_anchors(grower *work, const ost_grow_plan *plan) {
    bool *is_reached = OST_NEW(work->scratch, bool, plan->anchor_count);
    for (int round = 0;
         is_reached && round < plan->anchor_count && work->matches->branch_count < OST_MOST_BRANCHES;
         round++) {
        search(work, INFINITY);
        int chosen = -1, end = -1;
        double least = INFINITY;
        for (int k = 0; k < plan->anchor_count; k++) {
            double lowest = INFINITY, nearest = INFINITY;
            int best = -1;
            for (int s = 0; s < work->settled_count && !is_reached[k]; s++) {
                const label *at = &work->labels[work->settled[s]];
                double distance = anchor_distance(work->pairing, &plan->anchors[k], at->point),
                       cost = at->cost - gain_of(at) + ANCHOR_COST * ost_square(distance);
                nearest = cost < lowest ? distance : nearest;
                best = cost < lowest ? work->settled[s] : best;
                lowest = ost_min(cost, lowest);
            }
            if (best >= 0 && work->labels[best].cost < least && nearest < 3 * END_MM &&
                work->labels[best].cost - 1.5 * gain_of(&work->labels[best]) < MOST_FORCED) {
                least = work->labels[best].cost;
                chosen = k;
                end = best;
            }
        }
        if (chosen < 0) {
            return;
        }
        is_reached[chosen] = true;
        add_branch(work, end, true);
        if (plan->anchors[chosen].is_end) {
            bar_end(work, &plan->anchors[chosen]);
        }
    }
}

static void follow_rival(grower *work, const ost_grow_plan *plan) {
    const ost_matches *rival = plan->rival;
    const ost_growth *barred = &rival->branches[plan->barred];
    for (int m = 1; m < barred->first; m++) {
        take(work, &rival->at[m]);
    }
    for (int b = 0; b < plan->barred; b++) {
        work->matches->value += rival->branches[b].value;
        work->matches->branches[work->matches->branch_count++] = rival->branches[b];
    }
    for (int m = barred->last - (barred->last - barred->first) / 3; m <= barred->last; m++) {
        for (int other = barred->first; other <= barred->last; other++) {
            for (int view = 0; view < 2; view++) {
                int pair = ost_pair_index(work->pairing, rival->at[view ? m : other].point[0],
                                          rival->at[view ? other : m].point[1]);
                if (pair >= 0) {
                    work->labels[pair].is_barred = true;
                }
            }
        }
    }
    for (int k = 0; k < plan->anchor_count; k++) {
        if (plan->anchors[k].is_end) {
            bar_end(work, &plan->anchors[k]);
        }
    }
}

static int best_end(const grower *work) {
    int best = -1;
    double most = 0;
    for (int s = 0; s < work->settled_count; s++) {
        const label *at = &work->labels[work->settled[s]];
        if (at->unseen < MOST_UNSEEN && value_of(work, at) > most) {
            most = value_of(work, at);
            best = work->settled[s];
        }
    }
    return best;
}

void ost_matches_grow(ost_arena *arena, const ost_pairing *pairing, const ost_grow_plan *plan,
                      ost_matches *matches) {
    OST_SCRATCH(scratch);
    *matches = (ost_matches){0};
    grower work = {.arena = arena,
                   .scratch = scratch,
                   .pairing = pairing,
                   .matches = matches,
                   .labels = OST_NEW(scratch, label, pairing->count),
                   .left = {OST_NEW(scratch, float, pairing->ridges[0]->count),
                            OST_NEW(scratch, float, pairing->ridges[1]->count)},
                   .queue = ost_arena_resize(scratch, NULL, QUEUED_PER_PAIR * (size_t)pairing->count + 2,
                                             sizeof(ost_front)),
                   .settled = OST_NEW(scratch, int, pairing->count)};
    arena->failed |= scratch->failed;
    if (arena->failed || plan->root[0] < 0) {
        return;
    }
    for (int v = 0; v < 2; v++) {
        for (int p = 0; p < pairing->ridges[v]->count; p++) {
            work.left[v][p] = 1;
        }
    }
    take(&work,
         &(ost_match){
             {plan->root[0], plan->root[1]}, {-1, -1}, -1, 0, plan->is_rooted ? WIDEST_RADIUS_MM : INFINITY});
    (plan->rival ? follow_rival : reach_anchors)(&work, plan);
    while (matches->branch_count < ost_min_int(plan->most_branches + plan->anchor_count, OST_MOST_BRANCHES) &&
           !arena->failed) {
        search(&work, PATIENCE);
        int end = best_end(&work);
        if (end < 0) {
            break;
        }
        add_branch(&work, end, false);
    }
    arena->failed |= scratch->failed;
}
