#include "anatomy/lumen/mask_wall.h"
#include "anatomy/lumen/section.h"
#include "anatomy/lumen/voxel_graph.h"
#include "base/random.h"
#include "support/check.h"

enum { SIDE = 40 };

static const ost_affine ct_grid = {{{0, 0, 0}}, {{{0.37, 0, 0}}, {{0, 0.37, 0}}, {{0, 0, 0.5}}}};

static ost_mask draw_mask(ost_arena *arena, double (*share)(ost_vec3, void *), void *shape) {
    ost_mask mask = {.size = {SIDE, SIDE, SIDE},
                     .to_patient = ct_grid,
                     .units = OST_UNITS_MM,
                     .has_orientation = true,
                     .is_binary = true};
    for (int n = 0; n < SIDE * SIDE * SIDE; n++) {
        ost_voxel voxel = {{n % SIDE, n / SIDE % SIDE, n / SIDE / SIDE}, 0};
        voxel.share = (uint16_t)(OST_FULL_SHARE * share(ost_affine_apply(&ct_grid, voxel.index[0],
                                                                         voxel.index[1], voxel.index[2]),
                                                        shape));
        if (voxel.share) {
            mask.is_binary &= voxel.share == OST_FULL_SHARE;
            OST_APPEND(arena, mask.voxels, mask.voxel_count, voxel);
        }
    }
    return mask;
}

static ost_solid solid_of(ost_run *run, const ost_mask *mask) {
    ost_solid solid;
    assert_ok(ost_solid_from_mask(run->arena, mask, OST_HALF_SHARE, &solid, run->error), run->error);
    return solid;
}

static double noise(ost_vec3 position, void *random) {
    return position.z < 6 && ost_random_uniform(random, 0, 1) < 0.55;
}

TEST(the_wall_of_noise_is_closed_manifold_and_holds_just_its_voxels) {
    OST_SCRATCH(arena);
    ost_error error;
    ost_run run = default_run(arena, &error);
    ost_mask mask = draw_mask(arena, noise, &(ost_random){3});
    ost_solid solid = solid_of(&run, &mask);
    ost_mesh wall;
    assert_ok(ost_mask_wall(&run, arena, &solid, &mask, &wall), &error);
    // No edge is used twice in one direction, and each is used once in the other.
    int(*leads_to)[16] = ost_arena_new(arena, (size_t)wall.vertex_count, sizeof *leads_to);
    const int *twin = ost_surface_twins(arena, &wall);
    for (int edge = 0; edge < 3 * wall.triangle_count; edge++) {
        int *slot = leads_to[ost_edge_from(&wall, edge)];
        for (; *slot; slot++) {
            assert_int_not_equal(*slot, ost_edge_to(&wall, edge) + 1);
        }
        *slot = ost_edge_to(&wall, edge) + 1;
        assert_true(twin[edge] >= 0 && ost_edge_from(&wall, twin[edge]) == ost_edge_to(&wall, edge));
    }
    ost_wall_index index;
    assert_ok(ost_wall_index_make(&run, arena, &wall, &index), &error);
    for (int voxel = 0; voxel < solid.voxel_count; voxel += 5) {
        ost_vec3 way = v3_unit(v3(0.3, 0.5, 0.8));
        double distance = 100;
        int hit = ost_wall_hit(&index, ost_solid_voxel_position(&solid, voxel), way, &distance);
        assert_true(hit >= 0 && v3_dot(ost_triangle_area(&wall, hit), way) > 0);
    }
}

typedef struct rod {
    ost_vec3 centre, axis;
    double radius;
    int samples; // along each side of a voxel
} rod;

static double in_rod(ost_vec3 position, void *shape) {
    const rod *r = shape;
    int inside = 0, n = r->samples;
    for (int s = 0; s < n * n * n && v3_distance(position, r->centre) < 6; s++) {
        int i = s % n, j = s / n % n, k = s / n / n;
        ost_vec3 within =
            ost_affine_apply(&ct_grid, (i + 0.5) / n - 0.5, (j + 0.5) / n - 0.5, (k + 0.5) / n - 0.5);
        inside += v3_length(v3_cross(v3_sub(v3_add(position, within), r->centre), r->axis)) < r->radius;
    }
    return (double)inside / (n * n * n);
}

static void check_rods(double radius, int samples, double tolerance) {
    ost_random random = {11};
    double sum = 0;
    const int trials = samples > 1 ? 4 : 24;
    for (int trial = 0; trial < trials; trial++) {
        OST_SCRATCH(arena);
        ost_error error;
        ost_run run = default_run(arena, &error);
        rod shape = {.radius = radius, .samples = samples};
        for (int a = 0; a < 3; a++) {
            shape.centre.axis[a] = ost_random_uniform(&random, 7, 8);
            shape.axis.axis[a] = ost_random_normal(&random, 0, 1);
        }
        shape.axis = v3_unit(shape.axis);
        ost_mask mask = draw_mask(arena, in_rod, &shape);
        ost_solid solid = solid_of(&run, &mask);
        ost_mesh wall;
        ost_wall_index index;
        ost_section *section = OST_NEW(arena, ost_section, 1);
        assert_ok(ost_mask_wall(&run, arena, &solid, &mask, &wall), &error);
        assert_ok(ost_wall_index_make(&run, arena, &wall, &index), &error);
        for (int step = -5; step < 5; step++) {
            assert_true(ost_section_cut(&index, v3_step(shape.centre, shape.axis, 0.4 * step), shape.axis, 5,
                                        section));
            sum += 2 * sqrt(section->area / M_PI);
        }
    }
    assert_near(sum / (10 * trials), 2 * radius, tolerance);
}

TEST(tilted_rods_keep_their_diameter_down_to_three_voxels) {
    check_rods(0.6, 1, 0.025);
    check_rods(1.5, 1, 0.025);
}

TEST(partial_volumes_place_the_wall) {
    check_rods(0.6, 3, 0.02);
    check_rods(1.5, 3, 0.02);
}

static double blobs(ost_vec3 position, void *unused) {
    (void)unused;
    return position.z < 8 && position.y < 8 &&
           sin(position.x) + sin(1.3 * position.y) + sin(0.8 * position.z) > 0;
}

TEST(depth_is_the_distance_to_the_nearest_voxel_outside) {
    OST_SCRATCH(arena);
    ost_error error;
    ost_run run = default_run(arena, &error);
    ost_mask mask = draw_mask(arena, blobs, NULL);
    ost_solid solid = solid_of(&run, &mask);
    ost_voxel_graph graph;
    assert_ok(ost_voxel_graph_make(&run, arena, &solid, &graph), &error);
    const int *size = solid.lattice.size;
    for (int voxel = 0; voxel < graph.count; voxel += 97) {
        ost_vec3 position = ost_solid_voxel_position(&solid, voxel);
        double nearest = INFINITY;
        for (int n = 0; n < size[0] * size[1] * size[2]; n++) {
            if (ost_solid_find(&solid, n % size[0], n / size[0]) < 0) {
                nearest = ost_min(
                    nearest, v3_distance(position, ost_solid_position(&solid, n % size[0], n / size[0])));
            }
        }
        assert_near(graph.depth[voxel], nearest, 1e-5);
    }
}

// A block with a hollow, a chain of voxels that meet at corners, and a speck.
static double flawed_block(ost_vec3 position, void *unused) {
    (void)unused;
    int i = (int)lround(position.x / 0.37), j = (int)lround(position.y / 0.37),
        k = (int)lround(position.z / 0.5);
    bool is_hollow = i > 3 && i < 7 && j > 3 && j < 6 && k == 5;
    return (i < 12 && j < 12 && k < 12 && !is_hollow) || (i == j && j == k && i < 16) ||
           (i == 30 && j == 3 && k == 3);
}

TEST(repair_fills_hollows_joins_corners_and_drops_specks) {
    OST_SCRATCH(arena);
    ost_error error;
    ost_run run = default_run(arena, &error);
    ost_mask mask = draw_mask(arena, flawed_block, NULL);
    ost_solid solid = solid_of(&run, &mask);
    assert_ok(ost_solid_repair(&run, arena, &solid), &error);
    assert_int_equal(solid.voxel_count, 12 * 12 * 12 + 4 * 3); // each corner contact gains two voxels
    assert_true(has_remark(&run, "cavities_filled") && has_remark(&run, "corners_joined") &&
                has_remark(&run, "specks_dropped"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_wall_of_noise_is_closed_manifold_and_holds_just_its_voxels),
        cmocka_unit_test(tilted_rods_keep_their_diameter_down_to_three_voxels),
        cmocka_unit_test(partial_volumes_place_the_wall),
        cmocka_unit_test(depth_is_the_distance_to_the_nearest_voxel_outside),
        cmocka_unit_test(repair_fills_hollows_joins_corners_and_drops_specks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
