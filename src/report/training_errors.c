// The CT paper's Figure 4: each scored case's tree, coloured by the network's error.
#include "report/training.h"

enum { PANEL = 300, MARGIN = 22, COLUMNS = 4, LEGEND = 56, LEGEND_STEP = 90 }; // pixels

// Fixed, so that networks can be compared. Lightness falls as the error grows, which survives colour
// blindness.
static const struct {
    double below_mmhg;
    const char *label, *colour;
} bands[] = {
    {0.5, "under 0.5", "#9bd8a9"}, {1, "0.5 to 1", "#c9c94a"}, {2, "1 to 2", "#f0a13a"},
    {5, "2 to 5", "#e0622c"},      {10, "5 to 10", "#b81f3a"}, {INFINITY, "over 10", "#4d0a45"},
};

static const char *colour_of(double error_mmhg) {
    int band = 0;
    while (band < OST_COUNT_OF(bands) - 1 && !(fabs(error_mmhg) < bands[band].below_mmhg)) {
        band++;
    }
    return bands[band].colour;
}

// From the left front and above (LAO 30, cranial 20), where the two trees overlap little.
static ost_vec3 project(ost_vec3 at) {
    return v3(v3_dot(at, v3(0.866, 0.5, 0)), v3_dot(at, v3(0.171, -0.296, -0.940)), 0);
}

static void print_escaped(ost_output *output, const char *text) {
    json_auto_t *valid = ost_json_text(text);
    for (const char *c = json_string_value(valid); c && *c; c++) {
        ost_output_print(output, *c == '<' || *c == '>' || *c == '&' ? "&#%d;" : "%c",
                         (unsigned char)*c < ' ' ? ' ' : *c);
    }
}

static void draw_case(ost_output *output, const ost_case_score *score, int every) {
    const ost_point *points = score->data->tree.points;
    const int count = score->data->tree.point_count;
    ost_vec3 low = project(points[0].position), high = low;
    for (int p = 1; p < count; p++) {
        low = v3_min(low, project(points[p].position));
        high = v3_max(high, project(points[p].position));
    }
    const ost_vec3 middle = v3_lerp(low, high, 0.5);
    const double scale = (PANEL - 2 * MARGIN) / ost_max(ost_max(high.x - low.x, high.y - low.y), 1);
    ost_output_print(output, "<text text-anchor=\"middle\" y=\"%d\">", MARGIN / 2 - PANEL / 2);
    print_escaped(output, score->data->name);
    ost_output_print(output, ": RMSE %.2f mmHg</text>\n", score->network.scores[OST_SCORE_RMSE]);
    for (int p = 0; p < count; p++) {
        if (!score->is_scored[p]) {
            continue;
        }
        int start = p;
        for (int hop = 0; hop < every && points[start].parent >= 0 && (hop == 0 || !score->is_scored[start]);
             hop++) {
            start = points[start].parent;
        }
        const ost_vec3 from = v3_scale(v3_sub(project(points[start].position), middle), scale);
        const ost_vec3 to = v3_scale(v3_sub(project(points[p].position), middle), scale);
        ost_output_print(output, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\" stroke-width=\"%.1f\"/>\n",
                         from.x, from.y, to.x, to.y,
                         colour_of(score->network.pressure_mmhg[p] - score->data->pressure_mmhg[p]),
                         ost_max(scale * ost_point_diameter(&points[p]), 1.5));
    }
}

ost_status ost_training_draw_errors(const void *subject, const char *path, ost_error *error) {
    const ost_training *training = subject;
    const int width = PANEL * ost_max_int(ost_min_int(training->score_count, COLUMNS), 2);
    const int height = LEGEND + PANEL * ((training->score_count + COLUMNS - 1) / COLUMNS);
    ost_output output;
    OST_TRY(ost_output_open(&output, path, error));
    ost_output_print(
        &output,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" "
        "font-size=\"13\" stroke-linecap=\"round\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
        "<text x=\"12\" y=\"18\" font-weight=\"bold\">Absolute pressure error of %s on the %s cases, "
        "mmHg</text>\n",
        width, height, training->network, ost_split_names[training->scored_split]);
    for (int b = 0; b < OST_COUNT_OF(bands); b++) {
        ost_output_print(
            &output, "<circle cx=\"%d\" cy=\"36\" r=\"6\" fill=\"%s\"/><text x=\"%d\" y=\"41\">%s</text>\n",
            18 + LEGEND_STEP * b, bands[b].colour, 28 + LEGEND_STEP * b, bands[b].label);
    }
    for (int c = 0; c < training->score_count; c++) {
        ost_output_print(&output, "<g transform=\"translate(%d %d)\">\n", PANEL * (c % COLUMNS) + PANEL / 2,
                         LEGEND + PANEL * (c / COLUMNS) + PANEL / 2);
        draw_case(&output, &training->scores[c], training->score_every);
        ost_output_print(&output, "</g>\n");
    }
    ost_output_print(&output, "</svg>\n");
    return ost_output_close(&output, error);
}
