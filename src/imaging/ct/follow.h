// Finding the ostia, and following the arteries from them.
#ifndef OST_IMAGING_CT_FOLLOW_H
#define OST_IMAGING_CT_FOLLOW_H

#include "imaging/ct/paths.h"
#include "imaging/ct/pools.h"
#include "imaging/ct/sections.h"

// The ostia of the arteries that leave a pool, and how surely they are coronary arteries.
typedef struct ost_ct_origins {
    ost_positions ostia;
    double merit;
    bool is_convincing;
} ost_ct_origins;

ost_status ost_ct_origins_find(const ost_ct_gauge *gauge, ost_ct_paths *paths, const ost_ct_pool *pool,
                               ost_ct_origins *origins);

// Moves a root's start along its line to the aorta's wall. If there is none, it is false, and the root starts
// level with `ostium`, or stays as it is if that is NULL.
bool ost_ct_root_reach_aorta(ost_arena *arena, const ost_ct_ridges *ridges, const ost_vec3 *ostium,
                             ost_ct_branch *root);

// Sets each station's `entry`, `is_past_entry` and `widest`.
void ost_ct_entries_mark(const ost_ct_ridges *ridges, ost_ct_vessels *vessels);

// Ends each surveyed branch where it stops being an artery. With `paths`, later searches avoid what is cut
// off as a vein; returns whether there was any.
bool ost_ct_vessels_prune(const ost_ct_scan *scan, ost_ct_vessels *vessels, ost_ct_paths *paths);

// The surveyed arteries that the ostia feed.
ost_status ost_ct_arteries_follow(const ost_ct_gauge *gauge, ost_arena *arena, ost_ct_paths *paths,
                                  const ost_positions *ostia, ost_ct_vessels *vessels);

#endif
