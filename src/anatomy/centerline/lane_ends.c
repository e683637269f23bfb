#include "anatomy/centerline/centring.h"
#include "anatomy/lumen/section.h"

#define MARCH_RADII 4.0 // how far past the skeleton's end the vessel may go on
#define FLARE 1.15      // of the radius
#define ROUND_END 0.15  // radii: a blunt end's last point stays this far from the wall

// Cuts off the last steps, which veer toward a corner of the end, and returns the heading before them.
static ost_vec3 step_back(ost_track *track) {
    const ost_station end = track->at[track->count - 1];
    while (track->count > 6 &&
           v3_distance(track->at[track->count - 2].position, end.position) < 0.6 * end.radius) {
        track->count--;
    }
    const ost_station *last = &track->at[track->count - 1], *behind = last;
    while (behind > track->at && v3_distance(behind->position, last->position) < end.radius + 0.7) {
        behind--;
    }
    return v3_unit(v3_sub(last->position, behind->position));
}

// Goes on through parallel sections until the lumen closes, then goes back to the last whole one.
static void march(ost_arena *arena, const ost_wall_index *wall, ost_track *track, ost_vec3 heading) {
    ost_section section;
    int least_count = ost_max_int(track->count - 10, 2);
    const ost_station start = track->at[track->count - 1];
    double step = ost_max(0.15 * start.radius, 0.15);
    ost_vec3 at = start.position;
    for (int n = 0; n * step < MARCH_RADII * start.radius + 1; n++) {
        at = v3_step(at, heading, step);
        if (!ost_section_cut(wall, at, heading, 2 * start.radius, &section) ||
            section.farthest > 3 * start.radius + 1 || v3_distance(section.centre, at) > 0.6 * start.radius) {
            break;
        }
        // A throat has to be followed, but the lopsided flare of an ostium is not the vessel's axis.
        at = section.area < M_PI * ost_square(FLARE * start.radius) ? section.centre : at;
        OST_APPEND(arena, track->at, track->count,
                   (ost_station){.position = at, .radius = sqrt(section.area / M_PI)});
    }
    for (int i = track->count - 1; i >= least_count; i--) {
        if (v3_dot(v3_sub(at, track->at[i].position), heading) < 1.05 * track->at[i].radius) {
            track->count = i;
        }
    }
}

// Returns the length over which sections are not whole.
static double extend(ost_arena *arena, const ost_wall_index *wall, ost_track *track) {
    ost_vec3 heading = step_back(track);
    march(arena, wall, track, heading);
    ost_station end = track->at[track->count - 1];
    ost_flat cap = ost_wall_flat_end(arena, wall, end.position, heading, end.radius);
    double distance = MARCH_RADII * end.radius + 1, closing;
    if (cap.area > 0) {
        double cosine = v3_dot(cap.normal, v3_unit(v3_sub(cap.centre, end.position)));
        closing = ost_min(end.radius * sqrt(1 - ost_min(cosine * cosine, 1)) / ost_max(cosine, 0.3) +
                              0.25 * end.radius,
                          1.5 * end.radius);
        end.position = v3_step(cap.centre, cap.normal, -0.01);
    } else if (ost_wall_hit(wall, end.position, heading, &distance) >= 0 &&
               distance > ROUND_END * end.radius + 0.05) {
        closing = distance - ROUND_END * end.radius;
        end.position = v3_step(end.position, heading, closing);
    } else {
        return 0;
    }
    OST_APPEND(arena, track->at, track->count, end);
    return closing;
}

void ost_lane_find_ends(ost_arena *arena, const ost_wall_index *wall, ost_lane *lane) {
    if (isinf(lane->start_mm)) { // a stub, with no wall of its own
        return;
    }
    lane->finish_mm = lane->ends_at_cut ? 0 : extend(arena, wall, &lane->track);
    if (lane->parent < 0 && !lane->starts_at_aorta) {
        ost_track_reverse(&lane->track);
        lane->start_mm = extend(arena, wall, &lane->track);
        ost_track_reverse(&lane->track);
    }
}

void ost_lane_attach(ost_lane *lanes, int index) {
    ost_lane *lane = &lanes[index];
    if (lane->parent < 0) {
        return;
    }
    const ost_track *trunk = &lanes[lane->parent].track;
    ost_vec3 *start = &lane->track.at[0].position;
    lane->joint = lanes[lane->parent].parent >= 0; // a branch's own first station is its parent's
    for (int i = lane->joint + 1; i + 1 < trunk->count; i++) {
        if (v3_distance(trunk->at[i].position, *start) <
            v3_distance(trunk->at[lane->joint].position, *start)) {
            lane->joint = i;
        }
    }
    *start = trunk->at[lane->joint].position;
}
