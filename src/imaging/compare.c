#include "imaging/compare.h"

#include "anatomy/lumen/wall_index.h"
#include "anatomy/nearest.h"
#include "base/sort.h"
#include "base/triangle.h"
#include "io/file.h"
#include "io/input.h"
#include "io/text.h"

#define LARGE_VESSEL_MM 1.5 // of the healthy reference, so that a stenosis stays in
#define FARTHEST_WALL_MM 12.0

enum { MOST_WALL_SAMPLES = 20000, LIST_SIZE = 400 };
enum { REFERENCE, FOUND };
enum { ALL_VOXELS, VESSELS, LARGE_VESSELS, REGION_COUNT };

typedef struct lumen {
    const ost_anatomy *anatomy;
    ost_solid solid;
    ost_wall_index wall;
} lumen;

// The point that each place belongs to, or -1. What lies behind an ostium is the aorta.
static ost_status find_points(const ost_tree *tree, const ost_vec3 *places, int count, int *points,
                              ost_error *error) {
    OST_TRY(ost_tree_nearest(tree, places, count, points, error));
    for (int i = 0; i < count; i++) {
        const ost_point *point = points[i] < 0 ? NULL : &tree->points[points[i]];
        if (point && point->parent < 0 && v3_dot(v3_sub(places[i], point->position), point->tangent) < 0) {
            points[i] = -1;
        }
    }
    return OST_OK;
}

// points[side][i], in both trees.
static ost_status find_in_both(ost_arena *arena, const lumen sides[2], const ost_vec3 *places, int count,
                               int *points[2], ost_error *error) {
    for (int side = 0; side < 2; side++) {
        points[side] = OST_NEW(arena, int, count);
        OST_CHECK_MEMORY(arena, error);
        OST_TRY(find_points(&sides[side].anatomy->tree, places, count, points[side], error));
    }
    return OST_OK;
}

static bool holds(const ost_solid *solid, const ost_affine *to_index, ost_vec3 place) {
    ost_vec3 at = ost_affine_apply(to_index, place.x, place.y, place.z);
    const int *size = solid->lattice.size;
    for (int axis = 0; axis < 3; axis++) {
        if (!(at.axis[axis] >= 0 && at.axis[axis] <= size[axis] - 1)) {
            return false;
        }
    }
    return ost_solid_find(solid, (int)lrint(at.x), (int)(lrint(at.y) + lrint(at.z) * size[1])) >= 0;
}

typedef struct volumes {
    double all[REGION_COUNT], shared[REGION_COUNT]; // mm3
} volumes;

// Each mask's voxels are looked up in the other, so neither is resampled. On one grid this is the usual
// count.
static ost_status add_volumes(const lumen sides[2], int side, volumes *sums, ost_error *error) {
    OST_SCRATCH(scratch);
    const ost_solid *solid = &sides[side].solid, *other = &sides[!side].solid;
    ost_vec3 *places = OST_NEW(scratch, ost_vec3, solid->voxel_count);
    OST_CHECK_MEMORY(scratch, error);
    for (const ost_span *span = solid->spans; span < solid->spans + solid->span_count; span++) {
        for (int i = span->first; i < span->end; i++) {
            places[span->voxel + i - span->first] = ost_solid_position(solid, i, span->row);
        }
    }
    int *points[2];
    OST_TRY(find_in_both(scratch, sides, places, solid->voxel_count, points, error));
    ost_affine to_other = ost_affine_inverse(&other->lattice.to_patient);
    double voxel = fabs(ost_affine_volume(&solid->lattice.to_patient));
    for (int v = 0; v < solid->voxel_count; v++) {
        int judge = points[REFERENCE][v] >= 0 ? REFERENCE : FOUND, point = points[judge][v];
        int last = point < 0 ? ALL_VOXELS
                   : sides[judge].anatomy->tree.points[point].reference_diameter_mm < LARGE_VESSEL_MM
                       ? VESSELS
                       : LARGE_VESSELS;
        bool is_shared = holds(other, &to_other, places[v]);
        for (int region = 0; region <= last; region++) {
            sums->all[region] += voxel;
            sums->shared[region] += is_shared ? voxel : 0;
        }
    }
    return OST_OK;
}

typedef struct search {
    const ost_mesh *mesh;
    ost_vec3 place;
    double distance, height; // to the nearest triangle so far, and above its plane
} search;

static void try_triangle(void *user, int triangle) {
    search *s = user;
    ost_vec3 corners[3];
    for (int c = 0; c < 3; c++) {
        corners[c] = s->mesh->vertices[s->mesh->triangles[triangle].vertex[c]];
    }
    ost_vec3 normal = v3_unit(v3_cross(v3_sub(corners[1], corners[0]), v3_sub(corners[2], corners[0])));
    double height = v3_dot(v3_sub(s->place, corners[0]), normal);
    double distance = fabs(height) < s->distance ? ost_triangle_distance(corners, s->place) : INFINITY;
    if (distance < s->distance) {
        s->distance = distance;
        s->height = height;
    }
}

// Positive outside the wall.
static double distance_to(const ost_wall_index *wall, ost_vec3 place) {
    search s = {wall->mesh, place, FARTHEST_WALL_MM, 1};
    for (int halvings = 6; halvings >= 0; halvings--) {
        double reach = ldexp(FARTHEST_WALL_MM, -halvings);
        ost_vec3 corner = v3(reach, reach, reach);
        ost_wall_visit(wall, v3_sub(place, corner), v3_add(place, corner), try_triangle, &s);
        if (s.distance <= reach) {
            break;
        }
    }
    return copysign(s.distance, s.height);
}

// From each wall to the other, in the vessels that both have.
static ost_status score_walls(const ost_run *run, const lumen sides[2], json_t *scores) {
    OST_SCRATCH(scratch);
    double *distances = OST_NEW(scratch, double, 2 * MOST_WALL_SAMPLES), sum = 0, outward = 0;
    ost_vec3 *places = OST_NEW(scratch, ost_vec3, MOST_WALL_SAMPLES);
    OST_CHECK_MEMORY(scratch, run->error);
    int count = 0;
    for (int side = 0; side < 2; side++) {
        const ost_mesh *mesh = &sides[side].anatomy->wall;
        int sampled = ost_min_int(mesh->vertex_count, MOST_WALL_SAMPLES), *points[2];
        for (int i = 0; i < sampled; i++) {
            places[i] = mesh->vertices[(int64_t)i * mesh->vertex_count / sampled];
        }
        OST_TRY(find_in_both(scratch, sides, places, sampled, points, run->error));
        for (int i = 0; i < sampled; i++) {
            if (points[REFERENCE][i] >= 0 && points[FOUND][i] >= 0) {
                double distance = distance_to(&sides[!side].wall, places[i]);
                outward += side == FOUND ? distance : -distance;
                sum += distances[count++] = fabs(distance);
            }
        }
    }
    json_object_set_new(scores, "wall_distance_mm",
                        json_pack("{so so so}", "mean", ost_json_number(count ? sum / count : NAN, 3), "p95",
                                  ost_json_number(count ? ost_quantile(distances, count, 0.95) : NAN, 3),
                                  "bias", ost_json_number(count ? outward / count : NAN, 3)));
    return OST_OK;
}

// Lists the vessels of which under half runs through the other tree.
static ost_status score_branches(const ost_tree *tree, const ost_tree *other, const char *share_key,
                                 const char *list_key, json_t *scores, ost_error *error) {
    OST_SCRATCH(scratch);
    ost_vec3 *places = OST_NEW(scratch, ost_vec3, tree->point_count);
    int *matches = OST_NEW(scratch, int, tree->point_count);
    OST_CHECK_MEMORY(scratch, error);
    for (int p = 0; p < tree->point_count; p++) {
        places[p] = tree->points[p].position;
    }
    OST_TRY(ost_tree_nearest(other, places, tree->point_count, matches, error));
    json_t *list = json_array();
    double all_length = 0, all_matched = 0;
    for (const ost_vessel *vessel = tree->vessels; vessel < tree->vessels + tree->vessel_count; vessel++) {
        double length = 0, matched = 0, diameter = 0;
        for (int p = vessel->first; p <= vessel->last; p++) {
            const ost_point *point = &tree->points[p];
            if (point->parent >= 0 && !point->in_parent) {
                double step = point->distance_mm - tree->points[point->parent].distance_mm;
                length += step;
                matched += matches[p] >= 0 ? step : 0;
                diameter = ost_max(diameter, point->reference_diameter_mm);
            }
        }
        if (matched < length / 2) {
            json_array_append_new(list, json_pack("{ss so so so}", "name", vessel->name,
                                                  "reference_diameter_mm", ost_json_number(diameter, 2),
                                                  "length_mm", ost_json_number(length, 1), "matched_mm",
                                                  ost_json_number(matched, 1)));
        }
        all_length += length;
        all_matched += matched;
    }
    json_object_set_new(scores, share_key, ost_json_number(100 * all_matched / all_length, 1));
    return json_object_set_new(scores, list_key, list) == 0 ? OST_OK : ost_out_of_memory(error);
}

static ost_status score(ost_run *run, const lumen sides[2], json_t *scores) {
    static const char *const keys[] = {"dice", "dice_vessels", "dice_from_1_5_mm"};
    volumes sums = {0};
    OST_TRY(add_volumes(sides, REFERENCE, &sums, run->error));
    OST_TRY(add_volumes(sides, FOUND, &sums, run->error));
    for (int region = 0; region < REGION_COUNT; region++) {
        json_object_set_new(scores, keys[region], ost_json_number(sums.shared[region] / sums.all[region], 4));
    }
    if (sums.shared[VESSELS] < 0.1 * sums.all[VESSELS]) {
        ost_remark_add(
            run, OST_WARNING, "masks_apart",
            "The two masks hardly overlap. Check that the one given to --compare belongs to this scan, "
            "and opens on it.");
    }
    OST_TRY(score_walls(run, sides, scores));
    const ost_tree *reference = &sides[REFERENCE].anatomy->tree, *found = &sides[FOUND].anatomy->tree;
    OST_TRY(score_branches(reference, found, "centerline_found_pct", "missed", scores, run->error));
    return score_branches(found, reference, "centerline_confirmed_pct", "extra", scores, run->error);
}

// What might be said of the reference's own anatomy is left unsaid, since it would seem to be of the result.
static ost_status read_reference(const ost_run *run, ost_arena *arena, const char *path, ost_source *source,
                                 ost_anatomy *anatomy) {
    ost_run aside = {.options = run->options, .arena = arena, .error = run->error};
    aside.options.side = OST_SIDE_UNKNOWN;
    OST_TRY(ost_source_read(&aside, arena, &path, 1, source));
    if (source->kind != OST_SOURCE_MASK) {
        return ost_bad_file(run->error, path,
                            "it is not a mask; give --compare one in NIfTI, NRRD, MetaImage or DICOM SEG");
    }
    ost_error cause;
    aside.error = &cause;
    ost_status status = ost_anatomy_make(&aside, source, &(ost_positions){0}, anatomy);
    return status == OST_OK ? OST_OK
                            : ost_fail(run->error, status, "%s: %s", ost_input_name(path), cause.message);
}

ost_status ost_compare_masks(ost_run *run, const ost_mask *mask, const ost_anatomy *anatomy,
                             const char *reference_path, json_t **scores) {
    OST_SCRATCH(scratch);
    ost_source source;
    ost_anatomy reference;
    OST_TRY(read_reference(run, scratch, reference_path, &source, &reference));
    lumen sides[] = {[REFERENCE] = {.anatomy = &reference}, [FOUND] = {.anatomy = anatomy}};
    for (int side = 0; side < 2; side++) {
        OST_TRY(ost_solid_from_mask(scratch, side == FOUND ? mask : &source.mask, OST_HALF_SHARE,
                                    &sides[side].solid, run->error));
        OST_TRY(ost_wall_index_make(run, scratch, &sides[side].anatomy->wall, &sides[side].wall));
    }
    json_auto_t *made = json_object();
    OST_TRY(score(run, sides, made));
    *scores = json_incref(made);
    return OST_OK;
}

static const char *figure(ost_arena *arena, const json_t *object, const char *key, int decimals) {
    const json_t *value = json_object_get(object, key);
    const char *text =
        json_is_number(value) ? ost_arena_format(arena, "%.*f", decimals, json_number_value(value)) : NULL;
    return text ? text : "?";
}

static void list_branches(const json_t *branches, char list[LIST_SIZE]) {
    size_t index;
    const json_t *branch;
    snprintf(list, LIST_SIZE, "%s", json_array_size(branches) ? "" : "none");
    json_array_foreach(branches, index, branch) {
        ost_text_append(list, LIST_SIZE, "%s%s (%.1f mm)", index ? ", " : "",
                        json_string_value(json_object_get(branch, "name")),
                        json_number_value(json_object_get(branch, "reference_diameter_mm")));
    }
}

const char *ost_compare_text(ost_arena *arena, const json_t *scores) {
    OST_SCRATCH(scratch);
    char missed[LIST_SIZE], extra[LIST_SIZE];
    list_branches(json_object_get(scores, "missed"), missed);
    list_branches(json_object_get(scores, "extra"), extra);
    const json_t *wall = json_object_get(scores, "wall_distance_mm");
    return ost_arena_format(
        arena,
        "Against your mask\n"
        "  Dice        %s in vessels of 1.5 mm and up, %s in all vessels, %s with any aorta\n"
        "  Wall        %s mm apart on average, 95%% within %s mm, bias %s mm outwards\n"
        "  Centerline  %s%% of yours was found; %s%% of that found is in yours\n"
        "  Missed      %s\n"
        "  Extra       %s\n",
        figure(scratch, scores, "dice_from_1_5_mm", 3), figure(scratch, scores, "dice_vessels", 3),
        figure(scratch, scores, "dice", 3), figure(scratch, wall, "mean", 2), figure(scratch, wall, "p95", 2),
        figure(scratch, wall, "bias", 2), figure(scratch, scores, "centerline_found_pct", 0),
        figure(scratch, scores, "centerline_confirmed_pct", 0), missed, extra);
}
