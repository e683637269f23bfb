#include "io/layout.h"

#include "base/arena.h"

static ost_layout nearest_to_lps(const ost_affine *map) {
    static const int orders[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    ost_layout best = {0};
    double best_score = -1;
    for (int i = 0; i < OST_COUNT_OF(orders); i++) {
        ost_layout layout = {0};
        double score = 0;
        for (int axis = 0; axis < 3; axis++) {
            // The slight lean settles a tie at 45 degrees by direction rather than by place in the file.
            ost_vec3 direction = v3_unit(map->step[orders[i][axis]]);
            double along = direction.axis[axis];
            score += fabs(along + 1e-5 * (axis + 1) * direction.axis[(axis + 1) % 3]);
            layout.shift[axis] = (orders[i][axis] + 3 - axis) % 3;
            layout.flipped[axis] = along < 0;
        }
        if (score > best_score) {
            best_score = score;
            best = layout;
        }
    }
    return best;
}

static void flip(const ost_layout *layout, const int size[3], ost_affine *map) {
    for (int axis = 0; axis < 3; axis++) {
        if (layout->flipped[axis]) {
            map->origin = v3_step(map->origin, map->step[axis], size[axis] - 1);
            map->step[axis] = v3_scale(map->step[axis], -1);
        }
    }
}

ost_layout ost_layout_adopt(int size[3], ost_affine *to_patient) {
    ost_layout layout = nearest_to_lps(to_patient);
    const ost_affine stored = *to_patient;
    const int stored_size[3] = {size[0], size[1], size[2]};
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = stored_size[ost_layout_source(&layout, axis)];
        to_patient->step[axis] = stored.step[ost_layout_source(&layout, axis)];
    }
    flip(&layout, size, to_patient);
    return layout;
}

void ost_layout_restore(const ost_layout *layout, int size[3], ost_affine *to_patient) {
    flip(layout, size, to_patient);
    const ost_affine held = *to_patient;
    const int held_size[3] = {size[0], size[1], size[2]};
    for (int axis = 0; axis < 3; axis++) {
        size[ost_layout_source(layout, axis)] = held_size[axis];
        to_patient->step[ost_layout_source(layout, axis)] = held.step[axis];
    }
    double up = layout->mm > 0 ? 1 / layout->mm : 1, across = layout->is_mirrored ? -up : up;
    ost_grid_scale(to_patient, v3(across, across, up));
}

ost_strides ost_layout_strides(const ost_layout *layout, const int size[3]) {
    ost_strides strides = {0};
    ptrdiff_t stride = 1;
    for (int axis = 0; axis < 3; stride *= size[axis++]) {
        strides.first += layout->flipped[axis] ? stride * (size[axis] - 1) : 0;
        strides.step[ost_layout_source(layout, axis)] = layout->flipped[axis] ? -stride : stride;
    }
    return strides;
}

void ost_grid_scale(ost_affine *map, ost_vec3 factors) {
    for (int row = 0; row < 3; row++) {
        map->origin.axis[row] *= factors.axis[row];
        for (int axis = 0; axis < 3; axis++) {
            map->step[axis].axis[row] *= factors.axis[row];
        }
    }
}
