#include "report/cohort_page.h"

#include "report/page.h"
#include "report/page_assets.h"

#include <stdlib.h>

#define SIDE 100.0 // of the sketch, which a stroke may pass by 2
#define STEP 5.0   // between its points

enum { MOST_SKETCHED = 40 };

const char *const ost_main_vessels[] = {"LM", "LAD", "LCx", "RCA", NULL};

// From LAO 30 and cranial 25, with y downward.
static ost_vec3 project(ost_vec3 at) {
    return v3(v3_dot(at, v3(0.866, 0.5, 0)), v3_dot(at, v3(0.211, -0.366, -0.906)), 0);
}

json_t *ost_tree_sketch(const ost_tree *tree) {
    ost_vec3 low = project(tree->points[0].position), high = low;
    for (int p = 1; p < tree->point_count; p++) {
        low = v3_min(low, project(tree->points[p].position));
        high = v3_max(high, project(tree->points[p].position));
    }
    const double scale = SIDE / ost_max(ost_max(high.x - low.x, high.y - low.y), 1);
    const ost_vec3 origin = v3_step(v3(SIDE / 2, SIDE / 2, 0), v3_add(low, high), -scale / 2);
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (int v = 0; out && v < ost_min_int(tree->vessel_count, MOST_SKETCHED); v++) {
        const ost_vessel *vessel = &tree->vessels[v];
        const int parent = tree->points[vessel->first].parent;
        ost_vec3 last =
            v3_step(origin, project(tree->points[parent < 0 ? vessel->first : parent].position), scale);
        fprintf(out, "%s%s:%s:M%.0f %.0f", v ? ";" : "", vessel->name, parent < 0 ? "ostium" : "", last.x,
                last.y);
        for (int p = vessel->first; p <= vessel->last; p++) {
            const ost_vec3 place = v3_step(origin, project(tree->points[p].position), scale);
            if (p == vessel->last || v3_distance(place, last) >= STEP) {
                fprintf(out, " %.0f %.0f", place.x, place.y);
                last = place;
            }
        }
    }
    json_t *sketch = out && fclose(out) == 0 ? json_string(text) : NULL;
    free(text);
    return sketch;
}

ost_status ost_cohort_page_write(const void *subject, const char *path, ost_error *error) {
    ost_output output;
    OST_TRY(ost_page_begin(&output, path, "Coronary FFR cohort", ost_cohort_body, error));
    return ost_page_end(&output, ost_page_put_json(&output, "cohort", subject, error), ost_cohort_script,
                        error);
}
