// The three plots of a validation study, as SVG.
#ifndef OST_REPORT_PLOTS_H
#define OST_REPORT_PLOTS_H

#include "stats/statistics.h"

typedef struct ost_series {
    const char *name; // UTF-8
    ost_pairs pairs;
    bool is_score; // no FFR, so it has only a ROC curve
} ost_series;

enum { OST_SCATTER, OST_BLAND_ALTMAN, OST_ROC, OST_PLOTS };

typedef struct ost_plots {
    const char *svg[OST_PLOTS];
} ost_plots;

extern const char *const ost_plot_files[OST_PLOTS];

// Of one or two series. The fitted line and the limits of agreement are those of the first.
ost_plots ost_plots_draw(ost_arena *arena, const ost_series *series, int count, bool has_simulated_reference);

#endif
