// A patch of aortic wall left at an ostium, or a flat leak at a tip, would be traced as a fan of branches.
#ifndef OST_ANATOMY_SHEETS_H
#define OST_ANATOMY_SHEETS_H

#include "anatomy/centerline/skeleton.h"
#include "anatomy/lumen/solid.h"

// Marks the nodes in dead ends that are sheets and not tubes. The skeleton has no loops yet.
ost_status ost_sheets_find(const ost_solid *solid, const ost_skeleton *skeleton, bool *is_sheet,
                           ost_error *error);

#endif
