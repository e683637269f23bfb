// probe_compare MASK REFERENCE: the scores of `segment --compare` as JSON, with their text and the warnings.
#include "imaging/compare.h"

#include <stdio.h>

static ost_status work(ost_run *run, const char *const *paths, json_t **scores) {
    ost_source source;
    ost_anatomy anatomy;
    OST_TRY(ost_source_read(run, run->arena, paths, 1, &source));
    OST_TRY(ost_anatomy_make(run, &source, &run->options.ostia, &anatomy));
    OST_TRY(ost_compare_masks(run, &source.mask, &anatomy, paths[1], scores));
    json_object_set_new(*scores, "text", json_string(ost_compare_text(run->arena, *scores)));
    json_object_set_new(*scores, "apart", json_boolean(ost_run_has_remark(run, "masks_apart")));
    return OST_OK;
}

int main(int count, const char **words) {
    OST_SCRATCH(arena);
    ost_error error;
    ost_run run = {.arena = arena, .error = &error};
    ost_options_init(&run.options);
    json_auto_t *scores = NULL;
    if (count != 3 || work(&run, words + 1, &scores) != OST_OK) {
        fprintf(stderr, "%s\n", count != 3 ? "name two masks" : error.message);
        return 3;
    }
    return json_dumpf(scores, stdout, 0);
}
