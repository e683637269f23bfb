// The wall's own sections where a vessel is narrow. The tree's are smoothed along the vessel, but blood has
// to get through the wall as it is, ridges and all.
#ifndef OST_ANATOMY_THROATS_H
#define OST_ANATOMY_THROATS_H

#include "anatomy/anatomy.h"

// Of a few sections around a point, against the point's own. All are 0 where the wall was not measured.
typedef struct ost_passage {
    double mean, least; // logarithms of their area over the point's
    double outline;     // logarithm of their perimeter over that of a circle with their area
    double wobble;      // how far their centres lie from the centerline, in radii
} ost_passage;

// What an anatomy knows of its lumen beyond its tree.
typedef struct ost_throats {
    double voxel_mm;       // as in ost_anatomy
    ost_passage *passages; // [point_count]
} ost_throats;

// From the wall that the 3D model would use. Tubes made from lines have no other wall than their tree's. The
// run's arena owns the result.
ost_status ost_throats_measure(const ost_run *run, const ost_anatomy *anatomy, ost_throats *throats);

#endif
