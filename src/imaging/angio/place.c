// From matched places to 3D. Where a vessel runs along the epipolar lines, they do not say which place goes
// with which. But each view sees the same amount of contrast between two places, so that is shared out
// evenly.
#include "imaging/angio/model.h"

#define LEVEL_SINE 0.33 // of the angle to the epipolar lines
enum { SHORTEST_STRETCH = 6, SMOOTHING_ROUNDS = 8 };

static bool is_level(const ost_model_tree *model, const ost_limb *limb, int k) {
    ost_epipolar planes = ost_epipolar_make(&model->views[0].view->camera, &model->views[1].view->camera);
    bool is_so = true;
    for (int v = 0; v < 2; v++) {
        const ost_camera *camera = &model->views[v].view->camera;
        const ost_sight *sight = &limb->at[k].in[v];
        double rise =
            ost_epipolar_height(&planes, camera, v3_add(sight->matched, ost_across(sight->across))) -
            ost_epipolar_height(&planes, camera, sight->matched);
        is_so &= fabs(rise) < LEVEL_SINE * camera->pixel_mm;
    }
    return is_so;
}

static void share_out(ost_arena *scratch, ost_knot *knots, int count) {
    double *sums[] = {OST_NEW(scratch, double, count), OST_NEW(scratch, double, count)};
    ost_vec3 *places = OST_NEW(scratch, ost_vec3, count);
    if (scratch->failed) {
        return;
    }
    for (int v = 0; v < 2; v++) {
        for (int k = 1; k < count; k++) {
            const ost_sight *sight = &knots[k].in[v];
            sums[v][k] = sums[v][k - 1] + 1e-9 +
                         v3_distance(sight->matched, knots[k - 1].in[v].matched) * sight->density *
                             ost_square(sight->radius_mm);
        }
        for (int k = 1; k < count; k++) {
            sums[v][k] /= sums[v][count - 1];
        }
    }
    for (int v = 0; v < 2; v++) {
        for (int k = 0, n = 1; k < count; k++) {
            double share = (sums[0][k] + sums[1][k]) / 2;
            while (n < count - 1 && sums[v][n] < share) {
                n++;
            }
            places[k] = v3_lerp(knots[n - 1].in[v].matched, knots[n].in[v].matched,
                                (share - sums[v][n - 1]) / (sums[v][n] - sums[v][n - 1]));
        }
        for (int k = 0; k < count; k++) {
            knots[k].in[v].matched = places[k];
        }
    }
}

// The warping moves in steps, which would show as zigzags in depth.
static void smooth(const ost_limb *limb, int view) {
    for (int round = 0; round < SMOOTHING_ROUNDS; round++) {
        ost_vec3 before = limb->at[0].in[view].matched;
        for (ost_knot *knot = limb->at + 1; knot < limb->at + limb->count - 1; knot++) {
            ost_vec3 old = knot->in[view].matched; // every second round undoes some of the shrinking
            knot->in[view].matched =
                v3_lerp(old, v3_lerp(before, knot[1].in[view].matched, 0.5), round & 1 ? -0.35 : 0.6);
            before = old;
        }
    }
}

void ost_limb_place(ost_arena *scratch, const ost_model_tree *model, const ost_limb *limb) {
    for (int k = 0, first = 0, last = -1; k <= limb->count + 2; k++) {
        if (k < limb->count && is_level(model, limb, k)) {
            first = last < 0 ? k : first;
            last = k;
        } else if (last >= 0 && k - last > 2) {
            if (last - first >= SHORTEST_STRETCH) {
                share_out(scratch, limb->at + first, last - first + 1);
            }
            last = -1;
        }
    }
    smooth(limb, 0);
    smooth(limb, 1);
    for (ost_knot *knot = limb->at; knot < limb->at + limb->count; knot++) {
        knot->position = ost_triangulate(&model->views[0].view->camera, knot->in[0].matched,
                                         &model->views[1].view->camera, knot->in[1].matched);
        for (int v = 0; v < 2; v++) {
            ost_vec3 matched = knot->in[v].matched;
            knot->in[v] =
                (ost_sight){v3_sub(matched, ost_project(&model->views[v].view->camera, knot->position)),
                            model->views[v].density, .matched = matched};
        }
    }
}
