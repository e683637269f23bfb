// Narrowings, judged against the diameter that a healthy vessel would have there.
#ifndef OST_ANATOMY_LESIONS_H
#define OST_ANATOMY_LESIONS_H

#include "anatomy/tree.h"

// Sets every point's reference diameter.
ost_status ost_reference_fit(ost_tree *tree, ost_error *error);

// Lists the lesions. Each gap is one too.
ost_status ost_lesions_find(ost_run *run, ost_tree *tree);

// Completes lesions that have their vessel, first, throat, last and reference diameter.
void ost_lesions_describe(ost_tree *tree);

// A lesion's throat: its minimal lumen, which in a long taper is not `worst`, where most is lost.
int ost_minimal_lumen(const ost_tree *tree, int first, int last, int worst);

// The share of the reference diameter that is lost, from 0 to 1 in a narrowing.
static inline double ost_point_stenosis(const ost_point *point) {
    return 1 - ost_point_diameter(point) / point->reference_diameter_mm;
}

#endif
