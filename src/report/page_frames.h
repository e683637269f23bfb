// The angiograms that a tree came from, for web/frames.js.
#ifndef OST_REPORT_PAGE_FRAMES_H
#define OST_REPORT_PAGE_FRAMES_H

#include "imaging/angio/angio.h"

// With the tree drawn on them, unless that is NULL. NULL without memory.
json_t *ost_page_frames(const ost_angio *angio, const ost_tree *tree);

// hints.html: only the frames, for marking views that could not be matched.
ost_status ost_hints_page_write(const ost_angio *angio, const char *path, ost_error *error);

#endif
