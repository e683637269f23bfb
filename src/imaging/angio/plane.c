#include "imaging/angio/plane.h"

#include "base/sort.h"

#include <string.h>

enum { MOST_REACH = 64, SAMPLES = 4001 };

ost_plane ost_plane_new(ost_arena *arena, int width, int height) {
    return (ost_plane){width, height, OST_NEW(arena, float, (size_t)width *(size_t)height)};
}

static const float *row_of(const ost_plane *plane, int row) {
    return plane->values + (ptrdiff_t)ost_min_int(ost_max_int(row, 0), plane->height - 1) * plane->width;
}

// Repeats the first and last of `count` values, `reach` times each.
static void pad(float *values, int count, int reach) {
    for (int i = 1; i <= reach; i++) {
        values[-i] = values[0];
        values[count - 1 + i] = values[count - 1];
    }
}

static void add_pair(float *restrict sum, const float *a, const float *b, float weight, int count) {
    for (int i = 0; i < count; i++) {
        sum[i] += weight * (a[i] + b[i]);
    }
}

ost_plane ost_plane_blur(ost_arena *arena, const ost_plane *plane, double sigma) {
    int width = plane->width, reach = ost_min_int((int)ceil(3.3 * sigma), MOST_REACH);
    ost_plane blurred = ost_plane_new(arena, width, plane->height);
    float *padded = OST_NEW(arena, float, width + 2 * reach), weight[MOST_REACH + 1], total = 0;
    for (int k = 0; k <= reach; k++) {
        weight[k] = k ? (float)exp(-ost_square(k / sigma) / 2) : 0.5F;
        total += 2 * weight[k];
    }
    for (int y = 0; y < plane->height && !arena->failed; y++) {
        float *row = memset(padded + reach, 0, width * sizeof *row);
        for (int k = 0; k <= reach; k++) {
            add_pair(row, row_of(plane, y - k), row_of(plane, y + k), weight[k] / total, width);
        }
        pad(row, width, reach);
        for (int k = 0; k <= reach; k++) {
            add_pair(blurred.values + (ptrdiff_t)y * width, row - k, row + k, weight[k] / total, width);
        }
    }
    ost_arena_drop(arena, padded);
    return blurred;
}

// Replaces each value by the highest of the `span` that start there, `stride` apart, by doubling.
static void run_maximum(float *values, int count, int span, int stride) {
    for (int done = 1; done < span;) {
        int step = ost_min_int(done, span - done), offset = step * stride;
        for (int i = 0; i < count - offset; i++) {
            values[i] = values[i] > values[i + offset] ? values[i] : values[i + offset];
        }
        done += step;
    }
}

// A dilation, after an erosion if `opens`. The margin lets a dark border of any width count as background.
static ost_plane spread(ost_arena *arena, const ost_plane *plane, int reach, bool opens) {
    int margin = opens ? 2 * reach : reach, width = plane->width + 2 * margin;
    ost_plane result = ost_plane_new(arena, plane->width, plane->height),
              wide = ost_plane_new(arena, width, plane->height + 2 * margin);
    if (arena->failed) {
        return result;
    }
    for (int y = 0; y < wide.height; y++) {
        pad(memcpy(wide.values + (ptrdiff_t)y * width + margin, row_of(plane, y - margin),
                   plane->width * sizeof(float)),
            plane->width, margin);
    }
    for (int pass = 0; pass <= opens; pass++) {
        for (int i = 0; opens && i < ost_plane_size(&wide); i++) {
            wide.values[i] = -wide.values[i];
        }
        run_maximum(wide.values, ost_plane_size(&wide), 2 * reach + 1, 1);
        run_maximum(wide.values, ost_plane_size(&wide), 2 * reach + 1, width);
    }
    for (int y = 0; y < plane->height; y++) {
        memcpy(result.values + (ptrdiff_t)y * plane->width, row_of(&wide, y), plane->width * sizeof(float));
    }
    ost_arena_drop(arena, wide.values);
    return result;
}

ost_plane ost_plane_open(ost_arena *arena, const ost_plane *plane, int reach) {
    return spread(arena, plane, reach, true);
}

ost_plane ost_plane_dilate(ost_arena *arena, const ost_plane *plane, int reach) {
    return spread(arena, plane, reach, false);
}

// How much of old pixel `old` lies in new pixel `new`, as a share of that.
static float overlap(int old, int new, double factor) {
    return (float)((ost_min(old + 1, (new + 1) * factor) - ost_max(old, new *factor)) / factor);
}

ost_plane ost_plane_shrink(ost_arena *arena, const ost_plane *plane, double across, double down) {
    ost_plane small = ost_plane_new(arena, ost_max_int((int)(plane->width / across), 2),
                                    ost_max_int((int)(plane->height / down), 2));
    float *row = OST_NEW(arena, float, plane->width);
    for (int y = 0; y < small.height && !arena->failed; y++) {
        memset(row, 0, plane->width * sizeof *row);
        for (int old = (int)(y * down); old < (y + 1) * down; old++) {
            add_pair(row, row_of(plane, old), row_of(plane, old), overlap(old, y, down) / 2, plane->width);
        }
        for (int x = 0; x < small.width; x++) {
            for (int old = (int)(x * across); old < (x + 1) * across; old++) {
                small.values[y * small.width + x] +=
                    overlap(old, x, across) * row[ost_min_int(old, plane->width - 1)];
            }
        }
    }
    ost_arena_drop(arena, row);
    return small;
}

double ost_plane_quantile(const ost_plane *plane, double share) {
    double sample[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) { // the golden ratio spreads the columns
        double across = i * 0.6180339887;
        sample[i] =
            row_of(plane, i * plane->height / SAMPLES)[(int)((across - floor(across)) * plane->width)];
    }
    return ost_quantile(sample, SAMPLES, share);
}
