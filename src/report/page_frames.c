#include "report/page_frames.h"

#include "report/page.h"
#include "report/page_assets.h"
#include "report/page_picture.h"

enum { LONGEST_SIDE = 512, MOST_SHOWN = 4, MOST_THUMBNAILS = 40, POINT_STRIDE = 2, STROKE = 3 };

// One above the other, in the grey scale of the first.
static json_t *picture_json(const ost_plane *scale, const ost_plane *planes, int count, int stride) {
    OST_SCRATCH(scratch);
    int size = ost_plane_size(planes);
    double low = ost_plane_quantile(scale, 0.004), high = ost_plane_quantile(scale, 0.996);
    uint8_t *grey = OST_NEW(scratch, uint8_t, size * count);
    for (int i = 0; grey && i < size * count; i++) { // 64 levels halve the page, and noise hides the steps
        grey[i] =
            4 * (uint8_t)(63 * ost_clamp((planes[(ptrdiff_t)(i / size) * stride].values[i % size] - low) /
                                             (high - low + 1e-6),
                                         0, 1));
    }
    return grey ? ost_picture_json(grey, planes->width, planes->height * count) : NULL;
}

// Viewers burn the patient's name into frames in white. Nothing in the body is that thin and bright.
static void erase_lettering(ost_arena *scratch, const ost_plane *frame) {
    ost_plane under = ost_plane_open(scratch, frame, STROKE),
              excess = ost_plane_new(scratch, frame->width, frame->height);
    for (int i = 0; i < ost_plane_size(frame) && !scratch->failed; i++) {
        excess.values[i] = frame->values[i] - under.values[i];
    }
    ost_plane near = ost_plane_dilate(scratch, &excess, STROKE);
    double limit = scratch->failed ? 0 : 3 * ost_plane_quantile(&near, 0.5);
    for (int i = 0; i < ost_plane_size(frame) && !scratch->failed; i++) {
        frame->values[i] = near.values[i] > limit ? under.values[i] : frame->values[i];
    }
}

static json_t *vessel_json(const ost_angio *angio, const ost_view *view, const ost_tree *tree,
                           const ost_vessel *vessel) {
    json_t *axis = json_array(), *walls[] = {json_array(), json_array()};
    int fitted = ost_model_view(&angio->model, view);
    for (int p = vessel->first; p <= vessel->last; p += POINT_STRIDE) {
        const ost_point *point = &tree->points[p];
        ost_vec3 place = ost_project(&view->camera, point->position),
                 along = v3_sub(ost_project(&view->camera, v3_add(point->position, point->tangent)), place);
        json_array_append_new(axis, ost_view_pixel_json(view, place));
        if (fitted >= 0 && !point->in_parent) {
            ost_vec3 seen = v3_add(place, ost_model_nearest(&angio->model, point->position)->in[fitted].slip);
            double radius = ost_point_diameter(point) / 2 * ost_pixels_per_mm(&view->camera, point->position);
            for (int side = 0; side < 2; side++) {
                json_array_append_new(walls[side],
                                      ost_view_pixel_json(view, v3_step(seen, ost_across(v3_unit(along)),
                                                                        side ? radius : -radius)));
            }
        }
    }
    return json_pack("{ss so s[oo]}", "name", vessel->name, "axis", axis, "walls", walls[0], walls[1]);
}

static json_t *vector_json(ost_vec3 v) {
    return json_pack("[fff]", v.x, v.y, v.z);
}

static json_t *view_json(const ost_angio *angio, int index, const ost_tree *tree, bool has_strip) {
    OST_SCRATCH(scratch);
    const ost_view *view = &angio->views.at[index];
    double shrink = ost_max(ost_max(view->xa.width, view->xa.height) / (double)LONGEST_SIDE, 1);
    ost_plane small = ost_plane_shrink(scratch, &view->grey, shrink, shrink);
    erase_lettering(scratch, &small);
    json_t *vessels = json_array(), *left_out = json_array(), *made = ost_angio_view_json(angio, index);
    for (int v = 0; tree && v < tree->vessel_count; v++) {
        json_array_append_new(vessels, vessel_json(angio, view, tree, &tree->vessels[v]));
    }
    for (const ost_left_out *out = angio->left_out; tree && out < angio->left_out + angio->left_out_count;
         out++) {
        json_t *line = out->view == index ? json_array() : NULL;
        for (int p = out->first; line && p <= out->last; p++) {
            json_array_append_new(line, ost_view_pixel_json(view, view->ridges.points[p].place));
        }
        json_array_append_new(left_out, line);
    }
    int stride = (view->xa.frame_count + MOST_THUMBNAILS - 1) / MOST_THUMBNAILS;
    json_auto_t *more = json_pack(
        "{ss si si so so si so so so}", "checksum", view->checksum, "width", view->xa.width, "height",
        view->xa.height, "picture", scratch->failed ? NULL : picture_json(&small, &small, 1, 1), "strip",
        has_strip && view->xa.frame_count > 1 && !scratch->failed
            ? picture_json(&small, view->thumbnails, (view->xa.frame_count - 1) / stride + 1, stride)
            : json_null(),
        "strip_stride", stride, "source_mm", vector_json(view->camera.source), "vessels", vessels, "left_out",
        left_out);
    if (json_object_update(made, more)) {
        json_decref(made);
        return NULL;
    }
    return made;
}

// So that a new hints file starts from the last. A reading is kept only once its name is known to be a
// vessel's.
static json_t *hints_json(const ost_hints *hints, bool has_readings) {
    static const char *const kinds[] = {"ostium", "landmark", "end"};
    json_t *points = json_array(), *lesions = json_array();
    for (const ost_hint *hint = hints->points; hint < hints->points + hints->point_count; hint++) {
        json_t *places = json_array();
        for (int v = 0; v < OST_MOST_VIEWS; v++) {
            json_array_append_new(places, hint->is_in[v] ? json_pack("{si sf sf}", "view", v + 1, "x",
                                                                     hint->pixel[v].x, "y", hint->pixel[v].y)
                                                         : NULL);
        }
        json_array_append_new(points, json_pack("{ss so}", "kind", kinds[hint->kind], "at", places));
    }
    for (const ost_reading *given = hints->readings;
         has_readings && given < hints->readings + hints->reading_count; given++) {
        json_array_append_new(
            lesions, json_pack("{ss so* so* so* so*}", isnan(given->distance_mm) ? "id" : "vessel",
                               given->name, "distance_mm", json_real(given->distance_mm), "length_mm",
                               json_real(given->length_mm), "mld_mm", json_real(given->mld_mm),
                               "diameter_stenosis_pct", json_real(given->stenosis_pct)));
    }
    return json_pack("{si so so}", "hints_version", OST_HINTS_VERSION, "points", points, "lesions", lesions);
}

json_t *ost_page_frames(const ost_angio *angio, const ost_tree *tree) {
    json_auto_t *views = json_array();
    for (int v = 0, further = 0; v < angio->views.count; v++) {
        const ost_view *view = &angio->views.at[v];
        bool is_matched = view == angio->matching.views[0] || view == angio->matching.views[1];
        bool is_shown = is_matched || !tree || ost_model_view(&angio->model, view) >= 0 ||
                        further++ < MOST_SHOWN - angio->model.view_count;
        if (!view->unused && is_shown &&
            json_array_append_new(views, view_json(angio, v, tree, is_matched || !tree))) {
            return NULL;
        }
    }
    return json_pack("{sO so}", "views", views, "hints", hints_json(&angio->views.hints, tree));
}

ost_status ost_hints_page_write(const ost_angio *angio, const char *path, ost_error *error) {
    json_auto_t *frames = ost_page_frames(angio, NULL);
    ost_output output;
    OST_TRY(ost_page_begin(&output, path, "Angiograms to mark", "<body>\n", error));
    return ost_page_end(&output, ost_page_put_json(&output, "frames", frames, error), ost_hints_page_script,
                        error);
}
