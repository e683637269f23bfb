#include "imaging/angio/hints.h"

#include "io/file.h"
#include "io/json.h"
#include "io/text.h"

enum { LARGEST_FILE = 1 << 20 };

typedef struct reader {
    const char *path;
    int view_count;
    ost_hints *hints;
    ost_error *error;
    char where[48]; // "points, entry 2"
} reader;

#define bad_entry(work, format, ...)                                                                         \
    ost_bad_file((work)->error, (work)->path, "%s: " format, (work)->where, __VA_ARGS__)

static ost_status check_view(reader *work, int view) {
    return view >= 1 && view <= work->view_count
               ? OST_OK
               : bad_entry(work, "there is no view %d; they are numbered 1 to %d", view, work->view_count);
}

static ost_status read_view(reader *work, json_t *entry) {
    json_error_t problem;
    int view, frame = 0;
    const char *checksum = "";
    if (json_unpack_ex(entry, &problem, JSON_STRICT, "{si s?i s?s}", "view", &view, "frame", &frame,
                       "checksum", &checksum)) {
        return bad_entry(work, "%s; it takes a view, a frame and a checksum", problem.text);
    }
    OST_TRY(check_view(work, view));
    if (frame < 1 && json_object_get(entry, "frame")) {
        return bad_entry(work, "there is no frame %d; the first is 1", frame);
    }
    work->hints->frame[view - 1] = frame;
    snprintf(work->hints->checksum[view - 1], sizeof *work->hints->checksum, "%s", checksum);
    return OST_OK;
}

static ost_status read_place(reader *work, json_t *place, ost_hint *hint) {
    json_error_t problem;
    int view;
    ost_vec3 pixel = {0};
    if (json_unpack_ex(place, &problem, JSON_STRICT, "{si sF sF}", "view", &view, "x", &pixel.x, "y",
                       &pixel.y)) {
        return bad_entry(work, "%s; a place has a view, an x and a y", problem.text);
    }
    OST_TRY(check_view(work, view));
    if (hint->is_in[view - 1]) {
        return bad_entry(work, "it has two places in view %d; keep one", view);
    }
    hint->is_in[view - 1] = true;
    hint->pixel[view - 1] = pixel;
    return OST_OK;
}

static ost_status read_point(reader *work, json_t *entry) {
    static const char *const kinds[] = {"ostium", "landmark", "end"};
    json_error_t problem;
    const char *kind;
    json_t *places, *place;
    if (json_unpack_ex(entry, &problem, JSON_STRICT, "{ss so}", "kind", &kind, "at", &places)) {
        return bad_entry(work, "%s; it takes a kind, and places under \"at\"", problem.text);
    }
    ost_hint *hint = &work->hints->points[work->hints->point_count++];
    while (!ost_same_text(kind, kinds[hint->kind])) {
        if (hint->kind++ == OST_HINT_END) {
            return bad_entry(work, "its kind is \"%.40s\", and must be ostium, landmark or end", kind);
        }
    }
    for (const ost_hint *other = work->hints->points; other < hint; other++) {
        if (other->kind == OST_HINT_OSTIUM && hint->kind == OST_HINT_OSTIUM) {
            return bad_entry(work, "%s", "it is a second ostium; list both of its places under one \"at\"");
        }
    }
    size_t index;
    json_array_foreach(places, index, place) {
        OST_TRY(read_place(work, place, hint));
    }
    return json_array_size(places) > (hint->kind != OST_HINT_END)
               ? OST_OK
               : bad_entry(work, "this %s needs a place in %s", kinds[hint->kind],
                           hint->kind == OST_HINT_END ? "a view" : "two views");
}

static ost_status read_reading(reader *work, json_t *entry) {
    json_error_t problem;
    const char *lesion = NULL, *vessel = NULL;
    ost_reading *new = &work->hints->readings[work->hints->reading_count++];
    *new = (ost_reading){"", NAN, NAN, NAN, NAN};
    if (json_unpack_ex(entry, &problem, JSON_STRICT, "{s?s s?s s?F s?F s?F s?F}", "id", &lesion, "vessel",
                       &vessel, "distance_mm", &new->distance_mm, "length_mm", &new->length_mm, "mld_mm",
                       &new->mld_mm, "diameter_stenosis_pct", &new->stenosis_pct)) {
        return bad_entry(work,
                         "%s; it takes id, vessel, distance_mm, length_mm, mld_mm and diameter_stenosis_pct",
                         problem.text);
    }
    if (!lesion == !vessel || !vessel != !!isnan(new->distance_mm) || !vessel != !!isnan(new->length_mm)) {
        return bad_entry(work, "%s", "give a lesion's id, or else a vessel, distance_mm and length_mm");
    }
    if (isnan(new->mld_mm) && isnan(new->stenosis_pct)) {
        return bad_entry(work, "%s", "give mld_mm, diameter_stenosis_pct or both");
    }
    const struct {
        const char *key;
        double value, low, high;
    } limits[] = {{"mld_mm", new->mld_mm, 0.2, 6},
                  {"diameter_stenosis_pct", new->stenosis_pct, 5, 95},
                  {"length_mm", new->length_mm, 2, 80}};
    for (int l = 0; l < OST_COUNT_OF(limits); l++) {
        if (limits[l].value < limits[l].low || limits[l].value > limits[l].high) {
            return bad_entry(work, "%s is %g, and must be from %g to %g", limits[l].key, limits[l].value,
                             limits[l].low, limits[l].high);
        }
    }
    snprintf(new->name, sizeof new->name, "%s", lesion ? lesion : vessel);
    return OST_OK;
}

static ost_status read_list(reader *work, json_t *root, const char *key,
                            ost_status (*read)(reader *, json_t *)) {
    json_t *list = json_object_get(root, key), *entry;
    if (list && (!json_is_array(list) || json_array_size(list) > OST_MOST_HINTS)) {
        return ost_bad_file(work->error, work->path, "\"%s\" must be a list of at most %d entries", key,
                            OST_MOST_HINTS);
    }
    size_t index;
    json_array_foreach(list, index, entry) {
        snprintf(work->where, sizeof work->where, "%s, entry %zu", key, index + 1);
        OST_TRY(read(work, entry));
    }
    json_object_del(root, key);
    return OST_OK;
}

ost_status ost_hints_read(const char *path, int view_count, ost_hints *hints, ost_error *error) {
    *hints = (ost_hints){0};
    json_auto_t *root = NULL;
    OST_TRY(ost_json_read(path, LARGEST_FILE, &root, error));
    double version = json_number_value(json_object_get(root, "hints_version"));
    if (version != OST_HINTS_VERSION) {
        return version > OST_HINTS_VERSION
                   ? ost_bad_file(error, path,
                                  "its hints_version is %g, and this Ostium reads up to %d; use a later one",
                                  version, OST_HINTS_VERSION)
                   : ost_bad_file(error, path, "it is no hints file, which has \"hints_version\": %d",
                                  OST_HINTS_VERSION);
    }
    json_object_del(root, "hints_version");
    reader work = {path, view_count, hints, error, ""};
    OST_TRY(read_list(&work, root, "views", read_view));
    OST_TRY(read_list(&work, root, "points", read_point));
    OST_TRY(read_list(&work, root, "lesions", read_reading));
    return json_object_size(root) == 0
               ? OST_OK
               : ost_bad_file(error, path, "it has \"%.40s\", and takes only views, points and lesions",
                              json_object_iter_key(json_object_iter(root)));
}
