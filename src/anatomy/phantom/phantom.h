// Made-up patients whose anatomy is known exactly.
#ifndef OST_ANATOMY_PHANTOM_H
#define OST_ANATOMY_PHANTOM_H

#include "anatomy/anatomy.h"
#include "anatomy/phantom/heart.h"

typedef struct ost_phantom {
    ost_heart heart;
    ost_tree tree;      // with the true names, reference diameters and lesions
    bool *is_eccentric; // [tree.lesion_count]
} ost_phantom;

// By the run's seed, lesions and dominance. A seed has the same vessels whatever its lesions.
ost_status ost_phantom_make(ost_run *run, ost_phantom *phantom);

// Likewise, with the course and calibre of the arteries in a mask, a surface or centerlines.
ost_status ost_phantom_around(ost_run *run, const char *path, ost_phantom *phantom);

// Narrows a healthy phantom; a `count` below 0 draws one.
ost_status ost_phantom_add_lesions(ost_run *run, ost_random *random, int count, ost_phantom *phantom);

// The voxels whose centres are in the lumen, by the run's pixel, slice, wall shift and aorta.
ost_status ost_phantom_mask(const ost_run *run, ost_arena *arena, const ost_phantom *phantom, ost_mask *mask);

// The exact tree with a fine wall, by the run's aorta.
ost_status ost_phantom_anatomy(ost_run *run, const ost_phantom *phantom, ost_anatomy *anatomy);

#endif
