// The attenuation across a vessel: the chords of a circle, blurred, on a sloping background. Lengths are in
// pixels.
#ifndef OST_IMAGING_ANGIO_PROFILE_H
#define OST_IMAGING_ANGIO_PROFILE_H

#include "imaging/angio/plane.h"

enum { OST_WIDEST_RADIUS = 28, OST_PROFILE_REACH = 40 };

// Blurred chords, tabulated by radius and by distance from the axis.
typedef ost_plane ost_chords;

ost_chords ost_chords_make(ost_arena *arena, double blur);

double ost_chord(const ost_chords *chords, double radius, double distance);

typedef struct ost_cut {
    int reach;
    double values[2 * OST_PROFILE_REACH + 1]; // a pixel apart, from -reach to reach
} ost_cut;

// Across a place, as the mean of three lines `apart` from each other along the vessel.
void ost_cut_take(const ost_plane *plane, ost_vec3 place, ost_vec3 along, double apart, double reach,
                  ost_cut *cut);

typedef struct ost_bar {
    double offset, radius, density; // density: attenuation per pixel of chord
} ost_bar;

typedef struct ost_bar_fit {
    ost_bar bar, variance;
    double misfit; // the mean square that is left
} ost_bar_fit;

// Starts from `expected`, which also pulls on the result as a normal prior of deviation `leeway`. `noise` is
// the variance of a value.
ost_bar_fit ost_bar_fit_to(const ost_cut *cut, const ost_chords *chords, ost_bar expected, ost_bar leeway,
                           double noise, int steps);

#endif
