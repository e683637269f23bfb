// The choice of a frame. What moves or fills during a run is contrast: its amount says how well a frame is
// filled, and at the end of diastole the tree has come to rest at its widest. R waves say that directly,
// where recorded.
#include "imaging/angio/view.h"

#define FILLING_WEIGHT 5.0 // a frame 20% emptier is as bad as one in full systole
#define HALF_FILLED 0.6
#define SYSTOLIC_SHRINKING 0.1
#define SYSTOLE_MS 250.0 // from an R wave, until the heart is as far from rest as it gets
#define USUAL_FIELD_MM 150.0

ost_plane ost_frame_plane(ost_arena *arena, const ost_xa *xa, int frame) {
    ost_plane grey = ost_plane_new(arena, xa->width, xa->height);
    const uint16_t *values = xa->values + (ptrdiff_t)frame * ost_plane_size(&grey);
    for (int i = 0, end = arena->failed ? 0 : ost_plane_size(&grey); i < end; i++) {
        grey.values[i] = values[i];
    }
    return grey;
}

// A display curve is near enough to a power law, which the logarithm turns into a factor.
ost_plane ost_attenuation(ost_arena *arena, const ost_xa *xa, const ost_plane *grey) {
    ost_plane attenuation = ost_plane_new(arena, grey->width, grey->height);
    if (!arena->failed) {
        float usual = (float)ost_max(ost_plane_quantile(grey, 0.6), 1);
        for (int i = 0; i < ost_plane_size(grey); i++) {
            float share = grey->values[i] / usual;
            attenuation.values[i] =
                xa->is_logarithmic ? 1 - share : -logf(share > 0.2F ? share : 0.2F * expf(5 * share - 1));
        }
    }
    return attenuation;
}

typedef struct contrast {
    double amount, spread;
    double change; // since the frame before, as a share
} contrast;

// Leaves only what stands clear of the noise.
static contrast measure_contrast(const ost_plane *darkness, const ost_plane *least) {
    for (int i = 0; i < ost_plane_size(darkness); i++) {
        darkness->values[i] -= least->values[i];
    }
    double floor = 5 * ost_plane_quantile(darkness, 0.75) - 4 * ost_plane_quantile(darkness, 0.35),
           amount = 1e-12, squares = 0;
    ost_vec3 sum = {0};
    for (int i = 0; i < ost_plane_size(darkness); i++) {
        int row = i / darkness->width;
        ost_vec3 place = v3(i % darkness->width, row, 0);
        double weight = darkness->values[i] = (float)ost_max(darkness->values[i] - floor, 0);
        amount += weight;
        sum = v3_step(sum, place, weight);
        squares += weight * v3_dot(place, place);
    }
    return (contrast){amount, sqrt(ost_max(squares / amount - v3_dot(sum, sum) / (amount * amount), 1e-6)),
                      0};
}

static double change_between(const ost_plane *a, const ost_plane *b) {
    double change = 0, total = 1e-12;
    for (int i = 0; i < ost_plane_size(a); i++) {
        change += fabsf(a->values[i] - b->values[i]);
        total += a->values[i] + b->values[i];
    }
    return change / total;
}

// From 0 at the end of diastole to about 1 in systole. The heart rests before the R wave, not after it.
static double unrest(const ost_xa *xa, int frame, const contrast *seen) {
    double before = seen[frame].change, after = seen[ost_min_int(frame + 1, xa->frame_count - 1)].change;
    double least = xa->r_wave_count ? 1
                                    : -log(seen[frame].spread) / SYSTOLIC_SHRINKING + ost_min(before, after) +
                                          (before + after) / 2;
    for (int r = 0; r < xa->r_wave_count; r++) {
        double late = xa->frames[frame].time_ms - xa->r_wave_ms[r];
        least = ost_min(least, fabs(late) / SYSTOLE_MS * (late > 0 ? 1.5 : 1));
    }
    return least;
}

ost_status ost_frame_choose(ost_run *run, const ost_xa *xa, ost_view *view) {
    OST_SCRATCH(scratch);
    int count = xa->frame_count;
    double shrink = ost_max(ost_max(xa->width, xa->height) / (double)OST_THUMBNAIL, 1), fullest = 0,
           best = -INFINITY;
    view->thumbnails = OST_NEW(run->arena, ost_plane, count);
    ost_plane *darkness = OST_NEW(scratch, ost_plane, count), least = {0};
    contrast *seen = OST_NEW(scratch, contrast, count);
    for (int f = 0; f < count && !scratch->failed && !run->arena->failed; f++) {
        ost_plane grey = ost_frame_plane(scratch, xa, f);
        OST_CHECK_MEMORY(scratch, run->error);
        view->thumbnails[f] = ost_plane_shrink(run->arena, &grey, shrink, shrink);
        OST_CHECK_MEMORY(run->arena, run->error);
        ost_arena_drop(scratch, grey.values);
        grey = ost_attenuation(scratch, xa, &view->thumbnails[f]);
        darkness[f] = ost_darkness(scratch, &grey, USUAL_FIELD_MM / OST_THUMBNAIL);
        least = f ? least : grey;
        for (int i = 0; i < ost_plane_size(&least) && !scratch->failed; i++) {
            least.values[i] =
                f && least.values[i] < darkness[f].values[i] ? least.values[i] : darkness[f].values[i];
        }
    }
    OST_CHECK_MEMORY(scratch, run->error);
    OST_CHECK_MEMORY(run->arena, run->error);
    for (int f = 0; f < count; f++) {
        seen[f] = measure_contrast(&darkness[f], &least);
        seen[f].change = f ? change_between(&darkness[f - 1], &darkness[f]) : 0;
        fullest = ost_max(fullest, seen[f].amount);
    }
    for (int f = count > 4; f < count; f++) { // the exposure has not settled in the first
        double filling = seen[f].amount / fullest, score = FILLING_WEIGHT * ost_min(filling, 0.92) -
                                                           unrest(xa, f, seen) -
                                                           (filling < HALF_FILLED ? 100 : 0);
        view->frame = score > best ? f : view->frame;
        best = ost_max(best, score);
    }
    return OST_OK;
}
