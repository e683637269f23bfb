// One made-up artery with what phantoms lack and real masks have: a wide, bumpy or oval lumen, a wavering
// course, stents, and lesions of many shapes. The shipped model's recipe trains on these.
//
// Usage: bench_rough_phantom SEED FILE    It prints the side and the ostium, for --side and --ostium.
// In a mask, every fourth seed is a single tube, straight or gently bent, and the others are a phantom's left
// or right tree. A .csv file gets a smooth tube's exact centerline, with concentric lesions for two seeds in
// three, and tighter ones in every second hundred.
#include "anatomy/phantom/phantom.h"
#include "io/file.h"
#include "io/mask.h"

#include <stdio.h>
#include <stdlib.h>

enum { WAVES = 16, TUBE_POINTS = 170 };

// Smooth noise in space, with unit variance.
typedef struct noise {
    ost_vec3 wave[WAVES];
    double phase[WAVES];
} noise;

typedef struct section {
    ost_vec3 centre, tangent, across;
    double radius, flatness; // the half axes are radius × flatness along `across`, and radius / flatness
    double distance;
    int parent, vessel;
} section;

typedef struct artery {
    int count;
    section *at;
    noise bumps;
    double bump_mm;
} artery;

static ost_vec3 any_direction(ost_random *random) {
    ost_vec3 direction;
    for (int a = 0; a < 3; a++) {
        direction.axis[a] = ost_random_normal(random, 0, 1);
    }
    return v3_unit(direction);
}

static noise draw_noise(ost_random *random, double shortest_mm, double longest_mm) {
    noise drawn;
    for (int w = 0; w < WAVES; w++) {
        double length = shortest_mm * pow(longest_mm / shortest_mm, ost_random_uniform(random, 0, 1));
        drawn.wave[w] = v3_scale(any_direction(random), 2 * M_PI / length);
        drawn.phase[w] = ost_random_uniform(random, 0, 2 * M_PI);
    }
    return drawn;
}

static double noise_at(const noise *field, ost_vec3 place) {
    double sum = 0;
    for (int w = 0; w < WAVES; w++) {
        sum += sin(v3_dot(field->wave[w], place) + field->phase[w]);
    }
    return sum * sqrt(2.0 / WAVES);
}

// From 0 to `most`, and 0 in `calm` of the draws.
static double sometimes(ost_random *random, double calm, double most) {
    return most * ost_max(ost_random_uniform(random, 0, 1) - calm, 0) / (1 - calm);
}

static void lay_tube(ost_random *random, artery *shape) {
    ost_vec3 heading = any_direction(random), inward = v3_perpendicular(heading), place = {0};
    double radius = ost_random_uniform(random, 1.1, 2.3), curvature = sometimes(random, 0.6, 1 / 40.0);
    double taper = sometimes(random, 0.5, 0.25);
    for (shape->count = 0; shape->count < TUBE_POINTS; shape->count++) {
        int i = shape->count;
        shape->at[i] = (section){place, heading, .radius = radius * (1 - taper * i / TUBE_POINTS),
                                 .distance = i * OST_POINT_SPACING_MM, .parent = i - 1};
        place = v3_step(place, heading, OST_POINT_SPACING_MM);
        ost_vec3 turned = v3_unit(v3_step(heading, inward, curvature * OST_POINT_SPACING_MM));
        inward = v3_unit(v3_step(inward, heading, -curvature * OST_POINT_SPACING_MM));
        heading = turned;
    }
}

// The far ends are left off, since they cost time in 3D and teach little.
static void lay_tree(ost_random *random, const ost_tree *tree, const ost_artery *from, artery *shape) {
    double reach = ost_random_uniform(random, 70, 115), wider = sometimes(random, 0.2, 0.75);
    int *kept = calloc((size_t)tree->point_count, sizeof *kept);
    for (int p = from->first; kept && p <= from->last; p++) {
        const ost_point *point = &tree->points[p];
        const ost_vessel *vessel = &tree->vessels[point->vessel];
        double start = tree->points[vessel->first].distance_mm;
        bool has_parent = point->parent < 0 || kept[point->parent] >= 0;
        kept[p] = has_parent && point->distance_mm < reach && start < reach - 15 ? shape->count++ : -1;
        if (kept[p] >= 0) {
            shape->at[kept[p]] = (section){point->position,
                                           point->tangent,
                                           .radius = ost_point_diameter(point) / 2 + wider,
                                           .distance = point->distance_mm,
                                           .parent = point->parent < 0 ? -1 : kept[point->parent],
                                           .vessel = point->vessel};
        }
    }
    free(kept);
}

static void roughen(ost_random *random, double share, artery *shape) {
    const noise sway[] = {draw_noise(random, 10, 40), draw_noise(random, 10, 40), draw_noise(random, 10, 40)};
    const noise calibre = draw_noise(random, 8, 40), ovality = draw_noise(random, 8, 40);
    double sway_mm = share * sometimes(random, 0.15, 0.9), swell = share * sometimes(random, 0.1, 0.09);
    double oval = share * sometimes(random, 0.2, 0.13);
    shape->bumps = draw_noise(random, 2, 9);
    shape->bump_mm = share * sometimes(random, 0.1, 0.16);
    for (section *s = shape->at; s < shape->at + shape->count; s++) {
        ost_vec3 place = s->centre,
                 across = s->parent < 0 ? any_direction(random) : shape->at[s->parent].across;
        s->across = v3_unit(v3_step(across, s->tangent, -v3_dot(across, s->tangent)));
        s->radius *= exp(swell * noise_at(&calibre, place));
        s->flatness = exp(oval * noise_at(&ovality, place));
        for (int a = 0; a < 3; a++) {
            s->centre.axis[a] += sway_mm * noise_at(&sway[a], place);
        }
    }
}

// A section of a vessel that is wide enough to matter, with room to read FFR past it.
static const section *pick_site(ost_random *random, const artery *shape) {
    const section *site = shape->at;
    for (int attempt = 0; attempt < 200; attempt++) {
        int i = (int)ost_random_uniform(random, 0, shape->count - 40);
        site = &shape->at[i];
        if (site[39].vessel == site->vessel && site->distance > 3 && site->radius > 1.05 &&
            site->radius > ost_random_uniform(random, 0.6, 1) * 0.8 * shape->at[0].radius) {
            break;
        }
    }
    return site;
}

static void add_lesion(ost_random *random, bool is_concentric, artery *shape) {
    const section site = *pick_site(random, shape);
    double throat = ost_clamp(site.radius * ost_random_uniform(random, 0.25, 0.6), 0.5, 1.2);
    double depth = 1 - throat / site.radius, plateau = sometimes(random, 0.6, 7);
    double before = ost_random_uniform(random, 2.5, 10),
           after = before * exp(ost_random_normal(random, 0, 0.3));
    double aside = sometimes(random, 0.4, is_concentric ? 0 : 0.95), slit = sometimes(random, 0.6, 0.35);
    double angle = ost_random_uniform(random, 0, 2 * M_PI);
    for (section *s = shape->at; s < shape->at + shape->count; s++) {
        double past = s->distance - site.distance, out = (fabs(past) - plateau) / (past < 0 ? before : after);
        if (s->vessel == site.vessel && out < 1) {
            double share = (1 + cos(M_PI * ost_max(out, 0))) / 2;
            double lost = ost_min(s->radius * depth * share, ost_max(s->radius - 0.5, 0));
            ost_vec3 side =
                v3_step(v3_scale(s->across, cos(angle)), v3_cross(s->tangent, s->across), sin(angle));
            s->centre = v3_step(s->centre, side, aside * lost);
            s->radius -= lost;
            s->flatness *= exp(slit * share);
        }
    }
}

static void add_stent(ost_random *random, artery *shape) {
    const section site = *pick_site(random, shape);
    double length = ost_random_uniform(random, 8, 28),
           radius = site.radius * ost_random_uniform(random, 1, 1.3);
    for (section *s = shape->at; s < shape->at + shape->count; s++) {
        if (s->vessel == site.vessel && s->distance >= site.distance &&
            s->distance < site.distance + length) {
            s->radius = radius;
            s->flatness = 1;
        }
    }
}

static bool holds(const artery *shape, const section *to, ost_vec3 place) {
    const section *from = &shape->at[to->parent];
    double t = v3_along_segment(place, from->centre, to->centre);
    const section *start = from->vessel == to->vessel ? from : to;
    double radius = start->radius + t * (to->radius - start->radius);
    ost_vec3 offset = v3_sub(place, v3_lerp(from->centre, to->centre, t));
    // Flattened along the vessel, so that a wide section does not bulge into a throat.
    double depth = radius - v3_length(v3(v3_dot(offset, to->across) / to->flatness,
                                         v3_dot(offset, v3_cross(to->tangent, to->across)) * to->flatness,
                                         1.5 * v3_dot(offset, to->tangent)));
    double bump = shape->bump_mm * ost_min(radius / 1.5, 1);
    return fabs(depth) > 2.5 * bump ? depth > 0 : depth + bump * noise_at(&shape->bumps, place) > 0;
}

static void paint(const artery *shape, const section *s, const ost_mask *mask, bool *inside) {
    int low[3], high[3];
    for (int a = 0; a < 3; a++) {
        double step = mask->to_patient.step[a].axis[a], reach = 1.5 * s->radius + 1;
        double middle = s->centre.axis[a] - mask->to_patient.origin.axis[a];
        low[a] = ost_max_int((int)((middle - reach) / step), 0);
        high[a] = ost_min_int((int)((middle + reach) / step) + 1, mask->size[a] - 1);
    }
    for (int k = low[2]; k <= high[2]; k++) {
        for (int j = low[1]; j <= high[1]; j++) {
            bool *row = inside + ((size_t)k * mask->size[1] + j) * mask->size[0];
            for (int i = low[0]; i <= high[0]; i++) {
                row[i] = row[i] || holds(shape, s, ost_affine_apply(&mask->to_patient, i, j, k));
            }
        }
    }
}

static ost_status draw_mask(ost_run *run, ost_random *random, const artery *shape, const char *path) {
    const double margin_mm = 7, pixel = ost_random_uniform(random, 0.28, 0.43);
    const double steps[] = {pixel, pixel, ost_random_uniform(random, 0.3, 0.55)};
    ost_vec3 low = shape->at[0].centre, high = low;
    for (int i = 0; i < shape->count; i++) {
        low = v3_min(low, shape->at[i].centre);
        high = v3_max(high, shape->at[i].centre);
    }
    ost_mask mask = {.units = OST_UNITS_MM, .has_orientation = true, .is_binary = true};
    for (int a = 0; a < 3; a++) {
        mask.to_patient.origin.axis[a] = low.axis[a] - margin_mm;
        mask.to_patient.step[a].axis[a] = steps[a];
        mask.size[a] = (int)((high.axis[a] - low.axis[a] + 2 * margin_mm) / steps[a]);
    }
    const int row = mask.size[0], slice = row * mask.size[1], count = slice * mask.size[2];
    bool *inside = OST_NEW(run->arena, bool, count);
    OST_CHECK_MEMORY(run->arena, run->error);
    for (int i = 1; i < shape->count; i++) {
        paint(shape, &shape->at[i], &mask, inside);
    }
    for (int v = 0; v < count; v++) {
        if (inside[v]) {
            ost_voxel voxel = {{(int16_t)(v % row), (int16_t)(v % slice / row), (int16_t)(v / slice)},
                               OST_FULL_SHARE};
            OST_APPEND(run->arena, mask.voxels, mask.voxel_count, voxel);
        }
    }
    OST_CHECK_MEMORY(run->arena, run->error);
    return ost_mask_write(&mask, path, run->error);
}

// Takes up to 35% more off the throats, to widths that no mask can show.
static void tighten(artery *shape) {
    const double widest = shape->at[TUBE_POINTS - 1].radius;
    for (section *s = shape->at; s < shape->at + shape->count; s++) {
        s->radius *= 1 - 0.35 * ost_clamp((widest - s->radius) / (widest - 0.5), 0, 1);
    }
}

static ost_status write_table(const artery *shape, const char *path, ost_error *error) {
    ost_output output;
    OST_TRY(ost_output_open(&output, path, error));
    ost_output_print(&output, "point,parent,x_mm,y_mm,z_mm,diameter_mm\n");
    for (int i = 0; i < shape->count; i++) {
        const section *s = &shape->at[i];
        ost_output_print(&output, "%d,%d,%.4f,%.4f,%.4f,%.4f\n", i, s->parent, s->centre.x, s->centre.y,
                         s->centre.z, 2 * s->radius);
    }
    return ost_output_close(&output, error);
}

static ost_status make(ost_run *run, const char *path) {
    const int seed = run->options.seed;
    const bool is_exact = ost_has_suffix(path, ".csv"), is_tube = is_exact || seed % 4 == 0,
               is_left = seed % 4 != 2;
    ost_random random = {(uint64_t)seed << 20};
    ost_phantom phantom;
    OST_TRY(ost_phantom_make(run, &phantom));
    artery shape = {.at = OST_NEW(run->arena, section, phantom.tree.point_count + TUBE_POINTS)};
    OST_CHECK_MEMORY(run->arena, run->error);
    if (is_tube) {
        lay_tube(&random, &shape);
    } else {
        lay_tree(&random, &phantom.tree, &phantom.tree.arteries[!is_left], &shape);
    }
    roughen(&random, is_exact ? 0 : is_tube ? sometimes(&random, 0.6, 1) : 1, &shape);
    if (seed % 5 == 0) {
        add_stent(&random, &shape);
    }
    for (int left = (int)ost_random_uniform(&random, 1, is_tube ? 2.4 : 4); left > 0; left--) {
        add_lesion(&random, is_exact && seed % 3, &shape);
    }
    if (is_exact && seed / 100 % 2) {
        tighten(&shape);
    }
    OST_TRY(is_exact ? write_table(&shape, path, run->error) : draw_mask(run, &random, &shape, path));
    ost_vec3 ostium = shape.at[0].centre;
    printf("%s %.1f,%.1f,%.1f\n",
           is_tube   ? "auto"
           : is_left ? "left"
                     : "right",
           ostium.x, ostium.y, ostium.z);
    return OST_OK;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("Usage: bench_rough_phantom SEED FILE\n", stderr);
        return 2;
    }
    OST_SCRATCH(arena);
    ost_error error;
    ost_run run = {.arena = arena, .error = &error};
    ost_options_init(&run.options);
    run.options.lesions = 0;
    if (ost_options_set(&run.options, "seed", argv[1], &error) != OST_OK || make(&run, argv[2]) != OST_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return 0;
}
