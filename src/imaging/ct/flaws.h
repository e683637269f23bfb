// What in a scan makes its lumen doubtful.
#ifndef OST_IMAGING_CT_FLAWS_H
#define OST_IMAGING_CT_FLAWS_H

#include "imaging/ct/lumen.h"
#include "imaging/ct/sections.h"

// Lists the flaws along measured vessels. Their ends are judged only if the search found them.
void ost_ct_flaws_find(ost_arena *arena, const ost_ct_gauge *gauge, const ost_ct_vessels *vessels,
                       bool judges_ends, ost_ct_lumen *lumen);

#endif
