#include "imaging/ct/paint.h"

#include "base/sort.h"

#define THREAD_SHARE 0.52
#define LEAST_SHARE 0.004

typedef struct canvas {
    ost_arena *arena;
    const ost_ct_scan *scan;
    ost_vec3 corners[8]; // the middles of a voxel's eighths, from its own
    double voxel_reach;
    int count;
    ost_voxel *voxels; // a voxel may come more than once
} canvas;

static void put(canvas *work, const int at[3], double share) {
    ost_voxel voxel = {{(int16_t)at[0], (int16_t)at[1], (int16_t)at[2]},
                       (uint16_t)lround(share * OST_FULL_SHARE)};
    if (share > LEAST_SHARE) {
        OST_APPEND(work->arena, work->voxels, work->count, voxel);
    }
}

// Of the voxel at `place`, which is `t` of the way from one station to the next. Each eighth of it is cut by
// a plane, which is taken as a ramp of the same variance.
static double share_at(const canvas *work, const ost_ct_station *from, double t, ost_vec3 place,
                       double to_end) {
    const ost_ct_station *to = from + 1;
    ost_vec3 axis = v3_unit(v3_lerp(from->tangent, to->tangent, t));
    ost_vec3 offset = v3_sub(place, v3_lerp(from->centre, to->centre, t));
    double radius = from->radius + t * (to->radius - from->radius), past = v3_dot(offset, axis);
    offset = v3_step(offset, axis, -past);
    if (v3_length(offset) > 1.45 * radius + work->voxel_reach) {
        return 0;
    }
    ost_vec3 out = v3_unit(v3_add(offset, v3(1e-9, 0, 0)));
    double bulge =
        (1 - t) * ost_ct_oval_between(&from->oval, out, out) + t * ost_ct_oval_between(&to->oval, out, out);
    radius += ost_clamp(bulge, -0.45 * radius, 0.45 * radius);
    double slope = (to->radius - from->radius) / ost_max(v3_distance(from->centre, to->centre), 0.1);
    const ost_vec3 *step = work->scan->image->to_patient.step;
    double width = 0.5 * v3_length(v3(v3_dot(step[0], out), v3_dot(step[1], out), v3_dot(step[2], out)));
    double share = 0;
    for (int c = 0; c < 8; c++) {
        double along = v3_dot(work->corners[c], axis);
        double distance = v3_length(v3_add(offset, v3_step(work->corners[c], axis, -along)));
        share += ost_clamp(0.5 + (radius + slope * along - distance) / width, 0, 1) *
                 ost_clamp(0.5 + (to_end + past + along) / width, 0, 1) / 8;
    }
    return share;
}

// The voxels between the planes of two stations. `behind` is how far back a root's flat end is.
static void paint_span(canvas *work, const ost_ct_station *from, double behind, bool is_first) {
    const ost_image *image = work->scan->image;
    const ost_ct_station *to = from + 1;
    ost_vec3 middle = ost_ct_scan_index(work->scan, v3_lerp(from->centre, to->centre, 0.5));
    double reach = 1.45 * ost_max(from->radius, to->radius) + work->voxel_reach +
                   v3_distance(from->centre, to->centre) / 2;
    int low[3], high[3], at[3];
    for (int a = 0; a < 3; a++) {
        double voxels = reach / v3_length(image->to_patient.step[a]);
        low[a] = (int)ost_clamp(ceil(middle.axis[a] - voxels), 0, image->size[a]);
        high[a] = (int)ost_clamp(floor(middle.axis[a] + voxels), -1, image->size[a] - 1);
    }
    for (at[2] = low[2]; at[2] <= high[2]; at[2]++) {
        for (at[1] = low[1]; at[1] <= high[1]; at[1]++) {
            for (at[0] = low[0]; at[0] <= high[0]; at[0]++) {
                ost_vec3 place = ost_affine_apply(&image->to_patient, at[0], at[1], at[2]);
                double after = v3_dot(v3_sub(place, from->centre), from->tangent);
                double before = v3_dot(v3_sub(to->centre, place), to->tangent);
                if (after >= (is_first ? -work->voxel_reach : 0) && before >= 0) {
                    double t = ost_max(after, 0) / (ost_max(after, 0) + before + 1e-12);
                    put(work, at, share_at(work, from, t, place, behind + ost_max(after, 0)));
                }
            }
        }
    }
}

static void paint_thread(canvas *work, const ost_ct_station *from) {
    enum { STEPS = 8 };
    for (int s = 0; s < STEPS; s++) {
        ost_vec3 index =
            ost_ct_scan_index(work->scan, v3_lerp(from->centre, from[1].centre, (double)s / STEPS));
        int at[3];
        for (int a = 0; a < 3; a++) {
            at[a] = (int)ost_clamp(index.axis[a] + 0.5, 0, work->scan->image->size[a] - 1);
        }
        put(work, at, THREAD_SHARE);
    }
}

static void paint_branch(canvas *work, const ost_ct_branch *branch) {
    for (int s = 0; s + 1 < branch->count; s++) {
        const ost_ct_station *from = &branch->stations[s];
        if (from->is_closed || from[1].is_closed) {
            continue;
        }
        bool is_near_root = branch->parent < 0 && s < 4;
        paint_span(work, from, is_near_root ? v3_distance(from->centre, branch->stations->centre) : 1e3,
                   s == 0);
        if (from->radius < 2 * work->voxel_reach && s > 0) {
            paint_thread(work, from);
        }
    }
}

ost_status ost_ct_vessels_paint(ost_arena *arena, const ost_ct_scan *scan, const ost_ct_vessels *vessels,
                                const ost_voxel *extra, int extra_count, ost_mask *mask, ost_error *error) {
    OST_SCRATCH(scratch);
    const ost_affine *map = &scan->image->to_patient;
    canvas work = {.arena = scratch, .scan = scan};
    for (int c = 0; c < 8; c++) {
        work.corners[c] =
            v3_sub(ost_affine_apply(map, c & 1 ? 0.25 : -0.25, c & 2 ? 0.25 : -0.25, c & 4 ? 0.25 : -0.25),
                   map->origin);
        work.voxel_reach = ost_max(work.voxel_reach, 2 * v3_length(work.corners[c]));
    }
    for (int b = 0; b < vessels->count; b++) {
        paint_branch(&work, &vessels->branches[b]);
    }
    for (int e = 0; e < extra_count; e++) {
        OST_APPEND(scratch, work.voxels, work.count, extra[e]);
    }
    *mask = ost_mask_on(scan->image);
    uint32_t *keys = OST_NEW(scratch, uint32_t, work.count);
    mask->voxels = OST_NEW(arena, ost_voxel, work.count);
    OST_CHECK_MEMORY(scratch, error);
    OST_CHECK_MEMORY(arena, error);
    for (int v = 0; v < work.count; v++) {
        const int16_t *index = work.voxels[v].index;
        keys[v] = ((uint32_t)index[2] * mask->size[1] + index[1]) * mask->size[0] + index[0];
    }
    const int *order = ost_order_by_key(scratch, keys, work.count);
    OST_CHECK_MEMORY(scratch, error);
    for (int v = 0; v < work.count; v++) {
        mask->voxel_count += v == 0 || keys[order[v]] != keys[order[v - 1]];
        ost_voxel *kept = &mask->voxels[mask->voxel_count - 1];
        *kept = work.voxels[order[v]].share > kept->share ? work.voxels[order[v]] : *kept;
    }
    return OST_OK;
}
