#include "imaging/angio/angio.h"
#include "io/json.h"

json_t *ost_view_pixel_json(const ost_view *view, ost_vec3 place) {
    ost_vec3 pixel = ost_view_pixel(view, place);
    return json_pack("[oo]", ost_json_number(pixel.x, 1), ost_json_number(pixel.y, 1));
}

// From LPS mm and a 1, to the column and row times the depth, and the depth.
static json_t *projection_json(const ost_view *view) {
    const ost_camera *camera = &view->camera;
    ost_vec3 centre = ost_view_pixel(view, camera->centre);
    const ost_vec3 rows[] = {
        v3_step(v3_scale(camera->right, camera->focal * view->shrink.x), camera->axis, centre.x),
        v3_step(v3_scale(camera->down, camera->focal * view->shrink.y), camera->axis, centre.y),
        camera->axis};
    json_t *matrix = json_array();
    for (int r = 0; r < 3; r++) {
        json_array_append_new(matrix, json_pack("[oooo]", ost_json_number(rows[r].x, 6),
                                                ost_json_number(rows[r].y, 6), ost_json_number(rows[r].z, 6),
                                                ost_json_number(-v3_dot(rows[r], camera->source), 4)));
    }
    return matrix;
}

json_t *ost_angio_view_json(const ost_angio *angio, int index) {
    const ost_view *view = &angio->views.at[index];
    if (view->unused) {
        return json_pack("{si ss so}", "view", index + 1, "role", "unused", "reason",
                         ost_json_text(view->unused));
    }
    int fitted = ost_model_view(&angio->model, view);
    bool is_fitted = fitted >= 0;
    ost_vec3 shift = v3_sub(view->camera.source, view->stated.source);
    return json_pack("{si ss si si so so so so so s[ooo] so so so}", "view", index + 1, "role",
                     !is_fitted   ? "compared"
                     : fitted < 2 ? "matched"
                                  : "measured",
                     "frame", view->frame + 1, "frame_count", view->xa.frame_count, "primary_angle_deg",
                     ost_json_number(view->xa.frames->primary_deg, 2), "secondary_angle_deg",
                     ost_json_number(view->xa.frames->secondary_deg, 2), "source_to_detector_mm",
                     ost_json_number(view->xa.source_detector_mm, 1), "source_to_patient_mm",
                     ost_json_number(view->xa.source_patient_mm, 1), "pixel_spacing_mm",
                     ost_json_number(view->xa.pixel_mm[0], 6), "shift_mm", ost_json_number(shift.x, 2),
                     ost_json_number(shift.y, 2), ost_json_number(shift.z, 2), "projection",
                     projection_json(view), "reprojection_error_mm",
                     ost_json_number(angio->error_mm[index], 2), "explained_share",
                     ost_json_number(is_fitted ? angio->explained[index] : NAN, 2));
}

// The root mean square in each view, or null where it was not fitted.
static json_t *vessel_json(const ost_angio *angio, const ost_tree *tree, const ost_vessel *vessel) {
    const ost_model_tree *model = &angio->model;
    double squares[OST_MOST_FITTED] = {0}, count = vessel->last - vessel->first + 1;
    for (int p = vessel->first; p <= vessel->last; p++) {
        const ost_knot *knot = ost_model_nearest(model, tree->points[p].position);
        for (int v = 0; v < model->view_count; v++) {
            squares[v] += ost_square(ost_knot_error(model, knot, v));
        }
    }
    json_t *errors = json_array();
    for (int index = 0; index < angio->views.count; index++) {
        int v = ost_model_view(model, &angio->views.at[index]);
        json_array_append_new(errors, ost_json_number(v < 0 ? NAN : sqrt(squares[v] / count), 2));
    }
    return json_pack("{ss so}", "vessel", vessel->name, "reprojection_error_mm", errors);
}

json_t *ost_angio_json(const ost_angio *angio, const ost_tree *tree) {
    json_t *views = json_array(), *vessels = json_array(), *left_out = json_array();
    for (int v = 0; v < angio->views.count; v++) {
        json_array_append_new(views, ost_angio_view_json(angio, v));
    }
    for (int v = 0; v < tree->vessel_count; v++) {
        json_array_append_new(vessels, vessel_json(angio, tree, &tree->vessels[v]));
    }
    for (const ost_left_out *out = angio->left_out; out < angio->left_out + angio->left_out_count; out++) {
        const ost_view *view = &angio->views.at[out->view];
        json_array_append_new(
            left_out, json_pack("{si so so so so}", "view", out->view + 1, "from_px",
                                ost_view_pixel_json(view, view->ridges.points[out->first].place), "to_px",
                                ost_view_pixel_json(view, view->ridges.points[out->last].place), "length_mm",
                                ost_json_number((out->last - out->first) * OST_RIDGE_STEP_MM, 0),
                                "diameter_mm", ost_json_number(out->diameter_mm, 1)));
    }
    return json_pack("{so so so}", "views", views, "vessels", vessels, "left_out", left_out);
}
