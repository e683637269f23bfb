#include "report/page_scan.h"

#include "anatomy/lesions.h"
#include "anatomy/lumen/section.h"
#include "base/sort.h"
#include "report/page_picture.h"

#define FINEST_STEP_MM 0.3 // along a vessel; about a CT's pixel
#define PAST_TIP_MM 8.0    // shows whether the vessel really ends there
#define USUAL_BLOOD_HU 400

enum {
    STRIP_ROWS = 40,
    MOST_COLUMNS = 4000, // of all vessels together
    SECTION_SIDE = 48,
    MOST_LESIONS = 12,
    MOST_CORNERS = 48, // of a section's outline
};

typedef struct viewer {
    const ost_tree *tree;
    const ost_image *image;
    ost_affine to_index;
    ost_wall_index wall;
    ost_vec3 *across; // [point_count], at right angles to the tangent; it does not twist along the tree
    double black, white;
    double half_width_mm, step_mm; // of the straightened pictures
} viewer;

static double value_at(const viewer *v, ost_vec3 place) {
    ost_vec3 at = ost_affine_apply(&v->to_index, place.x, place.y, place.z);
    return ost_image_at(v->image, (float)at.x, (float)at.y, (float)at.z);
}

static uint8_t grey_at(const viewer *v, ost_vec3 place) {
    return (uint8_t)lrint(255 * ost_clamp((value_at(v, place) - v->black) / (v->white - v->black), 0, 1));
}

static ost_vec3 at_right_angles(ost_vec3 direction, ost_vec3 tangent) {
    ost_vec3 rest = v3_step(direction, tangent, -v3_dot(direction, tangent));
    return v3_length(rest) > 0.01 ? v3_unit(rest) : v3_perpendicular(tangent);
}

// The window follows the blood, so that fat is dark and calcium brighter than the lumen at any contrast.
static ost_status prepare(ost_arena *arena, viewer *v, ost_error *error) {
    const ost_tree *tree = v->tree;
    double *values = OST_NEW(arena, double, tree->point_count), length = 0, widest = 0;
    v->across = OST_NEW(arena, ost_vec3, tree->point_count);
    OST_CHECK_MEMORY(arena, error);
    for (int p = 0; p < tree->point_count; p++) {
        const ost_point *point = &tree->points[p];
        bool is_ostium = point->parent < 0;
        v->across[p] = at_right_angles(is_ostium ? v3(0, 0, 1) : v->across[point->parent], point->tangent);
        length += is_ostium ? 0 : point->distance_mm - tree->points[point->parent].distance_mm;
        widest = ost_max(widest, point->reference_diameter_mm);
        values[p] = value_at(v, point->position);
    }
    double blood = ost_quantile(values, tree->point_count, 0.85); // thin vessels are dimmed by blur
    blood = blood > 20 ? blood : USUAL_BLOOD_HU;
    v->black = 10 * round(-0.045 * blood);
    v->white = 10 * round(0.18 * blood);
    v->half_width_mm = ost_max(5, ceil(0.9 * widest));
    v->step_mm = ost_max(FINEST_STEP_MM, length / MOST_COLUMNS);
    return OST_OK;
}

static json_t *hundredths(double mm) {
    return json_integer(lrint(100 * mm));
}

// The place at a distance from the ostium, and two directions across it. `*point` moves on from call to call.
static ost_vec3 frame_at(const viewer *v, const ost_vessel *vessel, double distance, int *point,
                         ost_vec3 across[2]) {
    const ost_point *points = v->tree->points;
    while (*point < vessel->last && points[*point].distance_mm < distance) {
        ++*point;
    }
    int before = points[*point].parent < 0 ? *point : points[*point].parent;
    const ost_point *a = &points[before], *b = &points[*point];
    double share =
        ost_clamp((distance - a->distance_mm) / ost_max(b->distance_mm - a->distance_mm, 1e-9), 0, 1);
    ost_vec3 tangent = v3_unit(v3_lerp(a->tangent, b->tangent, share));
    across[0] = at_right_angles(v3_lerp(v->across[before], v->across[*point], share), tangent);
    across[1] = v3_cross(tangent, across[0]);
    return v3_step(v3_lerp(a->position, b->position, share), tangent, ost_max(distance - b->distance_mm, 0));
}

// Two planes at right angles, one above the other. Each has an upper and a lower edge of the lumen.
static json_t *straighten(const viewer *v, const ost_vessel *vessel) {
    OST_SCRATCH(scratch);
    const ost_point *first = &v->tree->points[vessel->first];
    double from = (first->parent < 0 ? first : &v->tree->points[first->parent])->distance_mm;
    const ost_point *last = &v->tree->points[vessel->last];
    double to = last->distance_mm + (last->child_count ? 0 : PAST_TIP_MM);
    int columns = ost_max_int((int)ceil((to - from) / v->step_mm), 1), point = vessel->first;
    uint8_t *grey = OST_NEW(scratch, uint8_t, 2 * STRIP_ROWS * columns);
    json_t *edges = json_pack("[[][][][]]");
    for (int c = 0; grey && c < columns; c++) {
        double distance = from + (to - from) * (c + 0.5) / columns;
        ost_vec3 across[2], centre = frame_at(v, vessel, distance, &point, across);
        for (int row = 0; row < 2 * STRIP_ROWS; row++) {
            double height = v->half_width_mm * (1 - 2 * (row % STRIP_ROWS + 0.5) / STRIP_ROWS);
            grey[row * columns + c] = grey_at(v, v3_step(centre, across[row / STRIP_ROWS], height));
        }
        for (int e = 0; e < 4; e++) {
            double reach = v->half_width_mm, sign = e % 2 ? -1 : 1;
            bool is_hit = distance <= last->distance_mm &&
                          ost_wall_hit(&v->wall, centre, v3_scale(across[e / 2], sign), &reach) >= 0;
            json_array_append_new(json_array_get(edges, e), is_hit ? hundredths(sign * reach) : json_null());
        }
    }
    return json_pack("{so so so so}", "from_mm", ost_json_number(from, 2), "to_mm", ost_json_number(to, 2),
                     "picture", grey ? ost_picture_json(grey, columns, 2 * STRIP_ROWS) : NULL, "edges",
                     edges);
}

// Seen from the ostium's side, with the first plane of the straightened picture upright.
static json_t *cut(const viewer *v, int p, double side_mm, bool is_throat, ost_section *section) {
    const ost_point *point = &v->tree->points[p];
    ost_vec3 up = v->across[p], right = v3_cross(point->tangent, up);
    uint8_t grey[SECTION_SIDE][SECTION_SIDE];
    for (int j = 0; j < SECTION_SIDE; j++) {
        ost_vec3 row = v3_step(point->position, up, side_mm * (0.5 - (j + 0.5) / SECTION_SIDE));
        for (int i = 0; i < SECTION_SIDE; i++) {
            grey[j][i] = grey_at(v, v3_step(row, right, side_mm * ((i + 0.5) / SECTION_SIDE - 0.5)));
        }
    }
    json_t *outline = json_array();
    bool is_cut = ost_section_cut(&v->wall, point->position, point->tangent, side_mm, section);
    for (int i = 0; is_cut && i < section->count; i += 1 + section->count / MOST_CORNERS) {
        ost_vec3 offset = v3_sub(ost_section_point(section, i), point->position);
        json_array_append_new(
            outline, json_pack("[oo]", hundredths(v3_dot(offset, right)), hundredths(v3_dot(offset, up))));
    }
    return json_pack("{so so sb so so}", "distance_mm", ost_json_number(point->distance_mm, 2), "diameter_mm",
                     ost_json_number(ost_point_diameter(point), 3), "is_throat", is_throat, "picture",
                     ost_picture_json(*grey, SECTION_SIDE, SECTION_SIDE), "outline", outline);
}

// From one end of the lesion to the other, closer together near the throat.
static json_t *cut_lesion(const viewer *v, const ost_lesion *lesion, ost_section *section) {
    static const double shares[] = {-1, -0.5, -0.2, 0, 0.2, 0.5, 1};
    double side_mm = ost_max(6, ceil(2.2 * lesion->reference_diameter_mm));
    json_t *sections = json_array();
    for (int s = 0, previous = -1; s < OST_COUNT_OF(shares); s++) {
        int span = shares[s] < 0 ? lesion->throat - lesion->first : lesion->last - lesion->throat;
        int p = lesion->throat + (int)lrint(shares[s] * span);
        if (p != previous) {
            json_array_append_new(sections, cut(v, p, side_mm, p == lesion->throat, section));
        }
        previous = p;
    }
    return json_pack("{ss sf so}", "id", lesion->id, "side_mm", side_mm, "sections", sections);
}

static bool is_among_tightest(const ost_tree *tree, int lesion) {
    double own = ost_point_stenosis(&tree->points[tree->lesions[lesion].throat]);
    int tighter = 0;
    for (int l = 0; l < tree->lesion_count && tighter < MOST_LESIONS; l++) {
        double other = ost_point_stenosis(&tree->points[tree->lesions[l].throat]);
        tighter += other > own || (other == own && l < lesion);
    }
    return tighter < MOST_LESIONS;
}

ost_status ost_page_scan_make(const ost_findings *findings, int most_vessels, json_t **views,
                              ost_error *error) {
    *views = json_null();
    if (!findings->image) {
        return OST_OK;
    }
    OST_SCRATCH(scratch);
    const ost_tree *tree = &findings->anatomy.tree;
    viewer v = {
        .tree = tree, .image = findings->image, .to_index = ost_affine_inverse(&findings->image->to_patient)};
    ost_section *section = OST_NEW(scratch, ost_section, 1);
    OST_TRY(prepare(scratch, &v, error));
    const ost_run alone = {.options.threads = 1, .error = error}; // other files are being written beside this
    OST_TRY(ost_wall_index_make(&alone, scratch, &findings->anatomy.wall, &v.wall));
    json_t *vessels = json_array(), *lesions = json_array();
    bool is_whole = true;
    for (int i = 0; i < ost_min_int(tree->vessel_count, most_vessels); i++) {
        is_whole &= json_array_append_new(vessels, straighten(&v, &tree->vessels[i])) == 0;
    }
    for (int l = 0; l < tree->lesion_count; l++) {
        if (is_among_tightest(tree, l)) {
            is_whole &= json_array_append_new(lesions, cut_lesion(&v, &tree->lesions[l], section)) == 0;
        }
    }
    *views = json_pack("{s[ff] sf so so}", "window", v.black, v.white, "half_width_mm", v.half_width_mm,
                       "vessels", vessels, "lesions", lesions);
    return *views && is_whole ? OST_OK : ost_out_of_memory(error);
}
