// Refines the pose by warping each branch's two 2D paths onto each other again. Along most of a vessel a
// wrong pose only moves the partner; it shows where the vessel ends, or turns back across the epipolar
// planes.
#include "imaging/angio/match.h"

#define TIP_WEIGHT 2.0
enum { BAND = 9, WIDTH = 2 * BAND + 1, ROUNDS = 9 };

typedef struct aligner {
    const ost_matching *matching;
    ost_trait *traits[2]; // by match
    double tolerance_mm;
} aligner;

double ost_hinted_rise(const ost_matching *matching, const double *pose, double *cost) {
    const ost_camera *first = &matching->views[0]->stated,
                     second = ost_camera_corrected(first, &matching->views[1]->stated, pose);
    ost_epipolar planes = ost_epipolar_make(first, &second);
    double sum = 0, count = *cost = 0;
    for (int k = -matching->has_ostium; k < matching->anchor_count; k++) {
        const ost_anchor *anchor = k < 0 ? &matching->ostium : &matching->anchors[k];
        if (anchor->is_in[0] && anchor->is_in[1]) {
            double rise = ost_epipolar_height(&planes, first, anchor->place[0]) -
                          ost_epipolar_height(&planes, &second, anchor->place[1]);
            count++;
            sum += rise;
            *cost += 9 * log1p(rise * rise / 4); // one careless click must not spoil the rest
        }
    }
    return count > 0 ? sum / count : NAN;
}

double ost_pose_cost(const ost_matching *matching, const double *pose) {
    double cost, depth_mm = matching->views[0]->is_calibrated || matching->views[1]->is_calibrated ? 60 : 7;
    ost_hinted_rise(matching, pose, &cost);
    return cost + ost_square(pose[OST_POSE_DEPTH] / depth_mm) + ost_square(pose[OST_POSE_ROLL] / 0.3);
}

static double offset_cost(const aligner *work, int i, int j) {
    double square = ost_square(
        ost_max(fabsf(work->traits[0][i].height - work->traits[1][j].height) - 0.2, 0) / work->tolerance_mm);
    return square / (1 + square / 3);
}

static double warp(const aligner *work, const ost_growth *branch) {
    const ost_match *end = &work->matching->matches.at[branch->last];
    double rows[2][WIDTH + 2], least = INFINITY;
    bool has_tips = work->matching->views[0]->ridges.points[end->point[0]].is_tip &&
                    work->matching->views[1]->ridges.points[end->point[1]].is_tip;
    for (int i = branch->first; i <= branch->last; i++) {
        double *row = rows[i & 1] + 1;
        const double *above = rows[!(i & 1)] + 1;
        row[-1] = row[WIDTH] = INFINITY;
        for (int k = 0, j = i - BAND; k < WIDTH; k++, j++) {
            if (j < branch->first || j > branch->last) {
                row[k] = INFINITY;
                continue;
            }
            double cost = 0.35 * offset_cost(work, i, j) +
                          0.25 * ost_traits_differ(&work->traits[0][i], &work->traits[1][j]);
            int skipped = i + j - 2 * branch->first;
            row[k] = i == branch->first || j == branch->first ? 0.3 * skipped + cost : INFINITY;
            row[k] =
                i == branch->first
                    ? row[k]
                    : ost_min(row[k], ost_min(above[k] + 2 * cost, ost_min(above[k + 1], row[k - 1]) + cost));
            least = i == branch->last || j == branch->last
                        ? ost_min(least, row[k] + 0.3 * (2 * branch->last - i - j))
                        : least;
        }
    }
    return least + (has_tips ? TIP_WEIGHT * offset_cost(work, branch->last, branch->last) / 3 : 0);
}

static double misfit(const aligner *work, const double *pose) {
    const ost_matching *matching = work->matching;
    const ost_camera cameras[] = {
        matching->views[0]->stated,
        ost_camera_corrected(&matching->views[0]->stated, &matching->views[1]->stated, pose)};
    ost_epipolar planes = ost_epipolar_make(&cameras[0], &cameras[1]);
    for (int v = 0; v < 2; v++) {
        for (int m = 0; m < matching->matches.count; m++) {
            work->traits[v][m].height = (float)ost_epipolar_height(
                &planes, &cameras[v],
                matching->views[v]->ridges.points[matching->matches.at[m].point[v]].place);
        }
    }
    double sum = ost_pose_cost(matching, pose);
    for (int b = 0; b < matching->matches.branch_count; b++) {
        sum += warp(work, &matching->matches.branches[b]);
    }
    return sum;
}

void ost_pose_refine(ost_arena *scratch, const ost_matching *matching, const ost_pairing *pairing,
                     double *pose) {
    static const double steps[] = {1.5, 14, 0.7};
    int count = matching->matches.count;
    aligner work = {matching,
                    {OST_NEW(scratch, ost_trait, count), OST_NEW(scratch, ost_trait, count)},
                    ost_max(pairing->tolerance_mm / 1.5, 0.5)};
    if (scratch->failed) {
        return;
    }
    for (int m = 0; m < 2 * count; m++) {
        work.traits[m & 1][m / 2] = pairing->traits[m & 1][matching->matches.at[m / 2].point[m & 1]];
    }
    double least = misfit(&work, pose);
    for (int round = 0; round < ROUNDS; round++) {
        for (int way = 0; way < 2 * OST_POSE_COUNT; way++) {
            double old = pose[way / 2];
            pose[way / 2] += (way & 1 ? 1 : -1) * steps[way / 2] * pow(0.72, round);
            double tried = misfit(&work, pose);
            pose[way / 2] = tried < least ? pose[way / 2] : old;
            least = ost_min(least, tried);
        }
    }
}
