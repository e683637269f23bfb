#include "study/labels.h"

#include "io/file.h"
#include "io/json.h"
#include "io/table.h"

#include <string.h>

static const double ball_mm = 5;          // the CT paper's section 2.2
static const double same_place_mm = 0.01; // points.csv has four decimals

enum { MOST_RESULT_BYTES = 16 << 20 };

double ost_ball_mean(ost_vec3 centre, const ost_vec3 *places, const double *values, const double *weights,
                     int count) {
    double sum = 0, total = 0;
    for (int i = 0; i < count; i++) {
        ost_vec3 offset = v3_sub(places[i], centre);
        if (v3_dot(offset, offset) <= ball_mm * ball_mm && !isnan(values[i])) {
            sum += weights ? weights[i] * values[i] : values[i];
            total += weights ? weights[i] : 1;
        }
    }
    return total > 0 ? sum / total : NAN;
}

ost_status ost_labels_over_balls(const ost_tree *tree, double *pressure_mmhg, ost_error *error) {
    OST_SCRATCH(scratch);
    const int count = tree->point_count;
    ost_vec3 *places = OST_NEW(scratch, ost_vec3, count);
    double *volumes = OST_NEW(scratch, double, count);
    const double *sections = ost_arena_copy(scratch, pressure_mmhg, count * sizeof(double));
    OST_CHECK_MEMORY(scratch, error);
    for (int p = 0; p < count; p++) {
        const ost_point *point = &tree->points[p];
        places[p] = point->position;
        if (point->parent >= 0 && !point->in_parent) {
            volumes[p] = point->area_mm2 * (point->distance_mm - tree->points[point->parent].distance_mm);
        }
    }
    for (int p = 0; p < count; p++) {
        pressure_mmhg[p] =
            isnan(sections[p]) ? NAN : ost_ball_mean(places[p], places, sections, volumes, count);
    }
    return OST_OK;
}

ost_status ost_labels_adopt_settings(ost_run *run, const char *folder, const char *checksum) {
    const char *path = ost_arena_format(run->arena, "%s/result.json", folder), *made_from = "";
    OST_CHECK_MEMORY(run->arena, run->error);
    json_auto_t *result = NULL;
    OST_TRY(ost_json_read(path, MOST_RESULT_BYTES, &result, run->error));
    json_unpack(result, "{s[{ss}]}", "inputs", "checksum", &made_from);
    if (strcmp(made_from, checksum) != 0) {
        return ost_bad_file(run->error, path,
                            "it was not made from this case's mask; pair them anew, or solve again");
    }
    const ost_options given = run->options;
    run->options.ostia.count = run->options.stents.count = 0;
    OST_TRY(ost_options_read(&run->options, path, run->error));
    run->options.threads = given.threads;
    if (run->options.ends[0] && given.ends[0]) { // the result has its path from another folder
        memcpy(run->options.ends, given.ends, sizeof given.ends);
    }
    if (run->options.model != OST_MODEL_3D) {
        ost_remark_add(run, OST_WARNING, "labels_not_3d",
                       "Its pressures come from a model other than 3D flow.");
    }
    return OST_OK;
}

ost_status ost_labels_from_result(ost_run *run, const char *folder, const ost_tree *tree,
                                  double *pressure_mmhg, double *flow_ml_s) {
    static const char *const columns[] = {"x_mm", "y_mm", "z_mm", "pressure_mmhg", "flow_ml_s", NULL};
    OST_SCRATCH(scratch);
    const char *path = ost_arena_format(scratch, "%s/points.csv", folder);
    OST_CHECK_MEMORY(scratch, run->error);
    ost_table *table;
    OST_TRY(ost_table_read(scratch, path, columns, &table, run->error));
    bool is_same = ost_table_row_count(table) == tree->point_count;
    for (int p = 0; p < tree->point_count && is_same; p++) {
        double row[OST_COUNT_OF(columns) - 1];
        for (int c = 0; columns[c]; c++) {
            OST_TRY(ost_table_number(table, p, ost_table_column(table, columns[c]), &row[c], run->error));
        }
        is_same = v3_distance(v3(row[0], row[1], row[2]), tree->points[p].position) < same_place_mm;
        pressure_mmhg[p] = row[3];
        flow_ml_s[p] = row[4];
    }
    return is_same
               ? OST_OK
               : ost_bad_file(run->error, path,
                              "its points are not those that the mask gives now; solve again, or give its "
                              "volume.vtu as the pressures");
}
