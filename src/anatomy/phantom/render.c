// A phantom's lumen as voxels and as a surface. The arteries end at the aorta's wall, or open into it.
#include "anatomy/lumen/tubes.h"
#include "anatomy/phantom/phantom.h"
#include "base/sort.h"

#define AORTA_ROOM_MM 45.0 // from its centre

typedef struct lumen {
    ost_field tubes;
    const ost_heart *heart;
    bool with_aorta;
} lumen;

static void sample(const void *source, const int origin[3], ost_brick_values values) {
    const lumen *shape = source;
    const ost_affine *map = &shape->tubes.lattice.to_patient;
    shape->tubes.sample(shape->tubes.source, origin, values);
    ost_vec3 corner = ost_affine_apply(map, origin[0], origin[1], origin[2]);
    if (ost_heart_aorta_depth(shape->heart, corner) <
        -2 * OST_BRICK * v3_distance(ost_affine_apply(map, 1, 1, 1), map->origin)) {
        return;
    }
    for (int node = 0; node < OST_BRICK_NODES * OST_BRICK_NODES * OST_BRICK_NODES; node++) {
        int i = node % OST_BRICK_NODES, j = node / OST_BRICK_NODES % OST_BRICK_NODES,
            k = node / OST_BRICK_NODES / OST_BRICK_NODES;
        double aorta = ost_heart_aorta_depth(
            shape->heart, ost_affine_apply(map, origin[0] + i, origin[1] + j, origin[2] + k));
        values[k][j][i] =
            (float)(shape->with_aorta ? ost_max(values[k][j][i], aorta) : ost_min(values[k][j][i], -aorta));
    }
}

// shape->tubes.lattice is given.
static ost_status make_field(const ost_run *run, ost_arena *arena, const ost_phantom *phantom,
                             bool for_meshing, lumen *shape, ost_field *field) {
    OST_TRY(ost_tubes_field(arena, &phantom->tree, for_meshing, &shape->tubes, run->error));
    shape->heart = &phantom->heart;
    shape->with_aorta = run->options.aorta;
    *field = shape->tubes;
    field->sample = sample;
    field->source = shape;
    const int *size = field->brick_size;
    const ost_affine *map = &field->lattice.to_patient;
    double reach = OST_BRICK * v3_distance(ost_affine_apply(map, 1, 1, 1), map->origin);
    for (int b = 0; shape->with_aorta && b < size[0] * size[1] * size[2]; b++) {
        int at[] = {b % size[0] * OST_BRICK, b / size[0] % size[1] * OST_BRICK,
                    b / size[0] / size[1] * OST_BRICK};
        double depth = ost_heart_aorta_depth(&phantom->heart, ost_affine_apply(map, at[0], at[1], at[2]));
        field->brick[b] |= depth > -reach && (!for_meshing || depth < 2 * reach);
    }
    return OST_OK;
}

static void list_voxels(ost_arena *arena, const ost_field *field, const int origin[3], ost_mask *mask) {
    ost_brick_values values;
    field->sample(field->source, origin, values);
    for (int node = 0; node < OST_BRICK * OST_BRICK * OST_BRICK; node++) {
        int i = node % OST_BRICK, j = node / OST_BRICK % OST_BRICK, k = node / OST_BRICK / OST_BRICK;
        if (values[k][j][i] > 0) {
            ost_voxel voxel = {{(int16_t)(origin[0] + i), (int16_t)(origin[1] + j), (int16_t)(origin[2] + k)},
                               OST_FULL_SHARE};
            OST_APPEND(arena, mask->voxels, mask->voxel_count, voxel);
        }
    }
}

ost_status ost_phantom_mask(const ost_run *run, ost_arena *arena, const ost_phantom *phantom,
                            ost_mask *mask) {
    OST_SCRATCH(scratch);
    lumen shape;
    ost_field field;
    ost_lattice *lattice = &shape.tubes.lattice;
    OST_TRY(ost_tubes_lattice(&phantom->tree, run->options.pixel_mm, run->options.aorta ? AORTA_ROOM_MM : 5,
                              lattice, run->error));
    lattice->size[2] = (int)ceil(lattice->size[2] * run->options.pixel_mm / run->options.slice_mm);
    lattice->to_patient.step[2].z = run->options.slice_mm;
    ost_phantom drawn = *phantom;
    drawn.tree.points =
        ost_arena_copy(scratch, drawn.tree.points, drawn.tree.point_count * sizeof(ost_point));
    OST_CHECK_MEMORY(scratch, run->error);
    for (ost_point *point = drawn.tree.points; point < drawn.tree.points + drawn.tree.point_count; point++) {
        point->area_mm2 =
            ost_circle_area(ost_max(ost_point_diameter(point) + 2 * run->options.wall_shift_mm, 0.01));
    }
    OST_TRY(make_field(run, scratch, &drawn, false, &shape, &field));

    ost_mask by_brick = {.size = {lattice->size[0], lattice->size[1], lattice->size[2]},
                         .to_patient = lattice->to_patient,
                         .units = OST_UNITS_MM,
                         .has_orientation = true,
                         .is_binary = true,
                         .voxels = OST_NEW(scratch, ost_voxel, 1)};
    const int *size = field.brick_size;
    for (int b = 0; b < size[0] * size[1] * size[2]; b++) {
        if (field.brick[b]) {
            list_voxels(scratch, &field,
                        (int[]){b % size[0] * OST_BRICK, b / size[0] % size[1] * OST_BRICK,
                                b / size[0] / size[1] * OST_BRICK},
                        &by_brick);
        }
    }
    // Within a row, the bricks came in order already.
    *mask = by_brick;
    mask->voxels = OST_NEW(arena, ost_voxel, mask->voxel_count);
    uint32_t *rows = OST_NEW(scratch, uint32_t, mask->voxel_count);
    OST_CHECK_MEMORY(scratch, run->error);
    for (int v = 0; v < mask->voxel_count; v++) {
        rows[v] = (uint32_t)(by_brick.voxels[v].index[1] + by_brick.voxels[v].index[2] * mask->size[1]);
    }
    const int *order = ost_order_by_key(scratch, rows, mask->voxel_count);
    OST_CHECK_MEMORY(scratch, run->error);
    OST_CHECK_MEMORY(arena, run->error);
    for (int v = 0; v < mask->voxel_count; v++) {
        mask->voxels[v] = by_brick.voxels[order[v]];
    }
    return OST_OK;
}

ost_status ost_phantom_anatomy(ost_run *run, const ost_phantom *phantom, ost_anatomy *anatomy) {
    OST_SCRATCH(scratch);
    lumen shape;
    ost_field field;
    *anatomy =
        (ost_anatomy){.tree = phantom->tree, .source = OST_SOURCE_SURFACE, .has_aorta = run->options.aorta};
    double spacing = ost_tubes_spacing(&phantom->tree, OST_TRIANGLES_TO_SOLVE / 2);
    OST_TRY(ost_tubes_lattice(&phantom->tree, spacing, run->options.aorta ? AORTA_ROOM_MM : 0,
                              &shape.tubes.lattice, run->error));
    OST_TRY(make_field(run, scratch, phantom, true, &shape, &field));
    return ost_isosurface(run, run->arena, &field, &anatomy->wall);
}
