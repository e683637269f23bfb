// A pose is as good as the tree that can be grown under it.
#include "imaging/angio/match.h"

#include <string.h>

#define MOST_RISE_MM 60.0
#define DEPTH_STEP_MM 24.0 // about 3% of magnification
#define LOOSE_MM 1.1       // tolerances: while the pose is rough,
#define TIGHT_MM 0.5       // for a tree that kept its shape between the runs,
#define BEATING_MM 1.3     // and for one that did not
#define KEPT_SHAPE 0.78    // of the loose score, that a tight one must reach
#define DOUBT 6.0          // another reading that loses less than this is as likely
enum { MOST_TRIALS = 16, RISES = 3, SKETCHED = 3, RIVAL_ROUNDS = 3 };

typedef struct trial {
    double pose[OST_POSE_COUNT], tolerance_mm;
    ost_anchor root; // without one, the widest stretch that agrees
    const ost_matches *rival;
    int barred, most_branches;
    bool is_rooted;
    ost_matches matches;
    double score;
} trial;

ost_matching ost_matching_begin(ost_views *views, int first, int second) {
    ost_matching matching = {.views = {&views->at[first], &views->at[second]}};
    for (const ost_hint *hint = views->hints.points; hint < views->hints.points + views->hints.point_count;
         hint++) {
        ost_anchor anchor = {{hint->is_in[first], hint->is_in[second]},
                             hint->kind == OST_HINT_END,
                             {ost_view_place(matching.views[0], hint->pixel[first]),
                              ost_view_place(matching.views[1], hint->pixel[second])}};
        if (hint->kind == OST_HINT_OSTIUM && anchor.is_in[0] && anchor.is_in[1]) {
            matching.has_ostium = true;
            matching.ostium = anchor;
        } else if (anchor.is_in[0] || anchor.is_in[1]) {
            matching.anchors[matching.anchor_count++] = anchor;
        }
    }
    return matching;
}

static ost_pairing pair_up(ost_arena *arena, const ost_matching *matching, const trial *attempt) {
    const ost_view *first = matching->views[0], *second = matching->views[1];
    ost_pairing pairing = {
        .ridges = {&first->ridges, &second->ridges},
        .cameras = {first->stated, ost_camera_corrected(&first->stated, &second->stated, attempt->pose)}};
    ost_pairing_make(arena, attempt->tolerance_mm, &pairing);
    return pairing;
}

static void attempt(ost_arena *arena, const ost_matching *matching, trial *one) {
    OST_SCRATCH(scratch);
    ost_pairing pairing = pair_up(scratch, matching, one);
    ost_grow_plan plan = {{-1, -1},          one->is_rooted ? matching->anchor_count : 0,
                          matching->anchors, one->rival,
                          one->barred,       one->most_branches,
                          one->is_rooted};
    arena->failed |= scratch->failed;
    if (arena->failed) {
        return;
    }
    if (one->root.is_in[0]) {
        ost_anchor_pair(&pairing, &one->root, plan.root);
    } else {
        ost_pairing_seed(&pairing, plan.root);
    }
    ost_matches_grow(arena, &pairing, &plan, &one->matches);
    one->score = one->matches.value - ost_pose_cost(matching, one->pose);
}

static ost_status attempt_all(ost_run *run, ost_arena *arena, const ost_matching *matching, trial *trials,
                              int count, int *best) {
    ost_arena arenas[MOST_TRIALS] = {0};
#pragma omp parallel for schedule(dynamic) num_threads(ost_run_threads(run))
    for (int t = 0; t < count; t++) {
        attempt(&arenas[t], matching, &trials[t]);
    }
    *best = 0;
    for (int t = 0; t < count; t++) {
        ost_arena_adopt(arena, &arenas[t]);
        *best = trials[t].score > trials[*best].score ? t : *best;
    }
    OST_CHECK_MEMORY(arena, run->error);
    return ost_run_progress(run, "matching", 0);
}

static ost_status adopt(ost_run *run, ost_matching *matching, const trial *best) {
    memcpy(matching->pose, best->pose, sizeof best->pose);
    matching->tolerance_mm = best->tolerance_mm;
    matching->matches = best->matches;
    matching->matches.at = best->matches.count ? ost_arena_copy(run->arena, best->matches.at,
                                                                best->matches.count * sizeof(ost_match))
                                               : NULL;
    matching->views[0]->camera = matching->views[0]->stated;
    matching->views[1]->camera =
        ost_camera_corrected(&matching->views[0]->stated, &matching->views[1]->stated, best->pose);
    OST_CHECK_MEMORY(run->arena, run->error);
    return OST_OK;
}

ost_status ost_matching_sketch(ost_run *run, ost_matching *matching) {
    OST_SCRATCH(scratch);
    trial trials[MOST_TRIALS];
    int count = 0, best,
        reach = matching->views[0]->is_calibrated || matching->views[1]->is_calibrated ? 3 : 1;
    for (int step = -reach; step <= reach; step++) {
        trial start = {.pose = {[OST_POSE_DEPTH] = step * DEPTH_STEP_MM},
                       .tolerance_mm = LOOSE_MM,
                       .root = matching->ostium,
                       .most_branches = SKETCHED};
        ost_pairing pairing = pair_up(scratch, matching, &start);
        OST_CHECK_MEMORY(scratch, run->error);
        double cost, rises[RISES + 1] = {0}, hinted = ost_hinted_rise(matching, start.pose, &cost);
        int found =
            ost_pairing_likely_rises(&pairing, MOST_RISE_MM, isnan(hinted) ? RISES - (step != 0) : 1, rises);
        rises[found] = isnan(hinted) ? 0 : hinted;
        for (int r = 0; r < found + (!isnan(hinted) || found == 0); r++) {
            start.pose[OST_POSE_RISE] = rises[r];
            trials[count++] = start;
        }
    }
    OST_TRY(attempt_all(run, scratch, matching, trials, count, &best));
    int finalists = 0; // the best at each depth
    for (int t = 0; t < count; t++) {
        bool is_new = t == 0 || trials[t].pose[OST_POSE_DEPTH] != trials[finalists - 1].pose[OST_POSE_DEPTH];
        finalists += is_new;
        trials[finalists - 1] =
            is_new || trials[t].score > trials[finalists - 1].score ? trials[t] : trials[finalists - 1];
    }
    for (int t = 0; t < finalists; t++) {
        ost_matching tried = *matching;
        ost_pairing pairing = pair_up(scratch, matching, &trials[t]);
        OST_CHECK_MEMORY(scratch, run->error);
        tried.matches = trials[t].matches;
        ost_pose_refine(scratch, &tried, &pairing, trials[t].pose);
        trials[t].most_branches = 2 * SKETCHED;
        trials[t].tolerance_mm = (LOOSE_MM + TIGHT_MM) / 2;
    }
    OST_TRY(attempt_all(run, scratch, matching, trials, finalists, &best));
    return adopt(run, matching, &trials[best]);
}

// The share of a branch's far part that another tree also explains, in either view.
static double shared_with(const ost_matches *own, int branch, const ost_matches *other) {
    const ost_growth *part = &own->branches[branch];
    int found[2] = {0}, first = part->last - (part->last - part->first) / 3;
    for (int m = first; m <= part->last; m++) {
        for (int view = 0; view < 2; view++) {
            bool is_found = false;
            for (int o = 0; o < other->count && !is_found; o++) {
                is_found = other->at[o].point[view] == own->at[m].point[view];
            }
            found[view] += is_found;
        }
    }
    return ost_max_int(found[0], found[1]) / (part->last - first + 1.0);
}

// The greedy order can pair a vessel with its neighbour. Each branch in turn is denied its partner.
static ost_status try_rivals(ost_run *run, ost_arena *arena, const ost_matching *matching, trial *now) {
    for (int round = 0, best; round < RIVAL_ROUNDS; round++) {
        trial trials[MOST_TRIALS];
        ost_matches rival = now->matches;
        int count = 0;
        for (int b = 0; b < rival.branch_count && count < MOST_TRIALS; b++) {
            trials[count] = *now;
            trials[count].rival = &rival;
            trials[count].barred = b;
            count += !rival.branches[b].is_hinted;
        }
        OST_TRY(attempt_all(run, arena, matching, trials, count, &best));
        if (count == 0 || trials[best].score < now->score + 1) {
            for (const trial *other = trials; other < trials + count; other++) {
                now->matches.branches[other->barred].is_doubted =
                    other->score > now->score - DOUBT &&
                    shared_with(&rival, other->barred, &other->matches) > 0.6;
            }
            break;
        }
        now->matches = trials[best].matches;
        now->score = trials[best].score;
    }
    return OST_OK;
}

// Refines the pose and finds the ostium from the last tree, and grows a better one.
static ost_status regrow(ost_run *run, ost_arena *arena, ost_matching *matching, trial *now) {
    ost_pairing pairing = pair_up(arena, matching, now);
    OST_CHECK_MEMORY(arena, run->error);
    ost_pose_refine(arena, matching, &pairing, now->pose);
    OST_TRY(adopt(run, matching, now));
    if (!matching->has_ostium && now->matches.count > 0) {
        const ost_match *root = &now->matches.at[ost_inflow_find(arena, matching, -1).ostium];
        now->root = (ost_anchor){{true, true},
                                 false,
                                 {matching->views[0]->ridges.points[root->point[0]].place,
                                  matching->views[1]->ridges.points[root->point[1]].place}};
    }
    attempt(arena, matching, now);
    OST_CHECK_MEMORY(arena, run->error);
    return adopt(run, matching, now);
}

ost_status ost_matching_finish(ost_run *run, ost_matching *matching) {
    OST_SCRATCH(scratch);
    trial now = {.tolerance_mm = TIGHT_MM,
                 .root = matching->ostium,
                 .most_branches = 2 * SKETCHED,
                 .matches = matching->matches};
    memcpy(now.pose, matching->pose, sizeof now.pose);
    double loose = matching->matches.value;
    OST_TRY(regrow(run, scratch, matching, &now));
    now.tolerance_mm = now.matches.value < KEPT_SHAPE * loose ? BEATING_MM : TIGHT_MM;
    now.most_branches = OST_MOST_BRANCHES;
    now.is_rooted = true;
    OST_TRY(regrow(run, scratch, matching, &now));
    OST_TRY(try_rivals(run, scratch, matching, &now));
    return adopt(run, matching, &now);
}
