#include "anatomy/centerline/assemble.h"

#include "anatomy/centerline/centring.h"

#include <stdio.h>

#define STEP_MM (0.96 * OST_POINT_SPACING_MM)
#define MAX_LENGTH_MM 2e5 // of all vessels together
#define RADIUS_GRAINS 1.6 // the widths over which a voxel wall's ripples are evened out
#define CENTRE_GRAINS 2.2
enum { ROUGH_ROUNDS = 6, CENTRED_ROUNDS = 2, TANGENT_ROUNDS = 8 };

// Wide vessels need smoothing over a longer way.
static int rounds_for(const ost_track *track, int rounds) {
    return (int)(rounds * ost_clamp(ost_square(track->at[track->count / 2].radius / 2), 1, 100));
}

static ost_status start_lanes(ost_arena *arena, const ost_skeleton *skeleton, const ost_plan *plan,
                              ost_lane *lanes, ost_error *error) {
    double length = 0;
    for (int l = 0; l < plan->course_count; l++) {
        const ost_course *course = &plan->courses[l];
        lanes[l].parent = course->parent;
        lanes[l].start_mm = course->is_stub ? INFINITY : 0;
        lanes[l].starts_at_aorta = skeleton->nodes[course->nodes[0]].mark == OST_MARK_AORTA;
        lanes[l].ends_at_cut = skeleton->nodes[course->nodes[course->count - 1]].is_cut;
        for (int i = 0; i < course->count; i++) {
            const ost_node *node = &skeleton->nodes[course->nodes[i]];
            OST_APPEND(arena, lanes[l].track.at, lanes[l].track.count,
                       (ost_station){.position = node->position, .radius = node->radius});
        }
        OST_CHECK_MEMORY(arena, error);
        length += ost_track_measure(&lanes[l].track);
    }
    if (length > MAX_LENGTH_MM) {
        return ost_fail(error, OST_BAD_INPUT,
                        "its vessels add up to %.0f m, and at most %.0f are read; check --units",
                        length / 1000, MAX_LENGTH_MM / 1000);
    }
    return OST_OK;
}

// Smooths and resamples every track, then cuts the wall along it.
static ost_status slice_lanes(const ost_run *run, ost_arena *arena, const ost_wall_index *wall,
                              ost_lane *lanes, int count) {
    for (int l = 0; l < count; l++) {
        ost_track *track = &lanes[l].track;
        ost_lane_attach(lanes, l);
        ost_track_smooth(track, rounds_for(track, CENTRED_ROUNDS));
        *track = ost_track_resample(arena, track, STEP_MM);
        OST_CHECK_MEMORY(arena, run->error);
        ost_track_aim(track, rounds_for(track, TANGENT_ROUNDS));
    }
    return ost_lanes_slice(run, arena, wall, lanes, count);
}

// The track through the sections' centres, with their radii, and without ripples of this size.
static ost_track centred_track(ost_arena *arena, const ost_lane *lane, double ripple_mm) {
    ost_track track = {0};
    for (int i = 0; i < lane->track.count; i++) {
        ost_station station = {.position = v3_add(lane->track.at[i].position, lane->slices[i].shift),
                               .radius = sqrt(lane->slices[i].area / M_PI)};
        OST_APPEND(arena, track.at, track.count, station);
    }
    ost_track_fit(arena, &track, ripple_mm);
    return track;
}

static ost_status fit_to_wall(const ost_run *run, ost_arena *arena, const ost_wall_index *wall,
                              ost_grain grain, ost_lane *lanes, int count) {
    for (int l = 0; l < count; l++) {
        ost_track_smooth(&lanes[l].track, rounds_for(&lanes[l].track, ROUGH_ROUNDS));
        ost_lane_find_ends(arena, wall, &lanes[l]);
    }
    OST_CHECK_MEMORY(arena, run->error);
    OST_TRY(slice_lanes(run, arena, wall, lanes, count));
    for (int l = 0; l < count; l++) {
        lanes[l].track = centred_track(arena, &lanes[l], CENTRE_GRAINS * grain.ripple_mm);
    }
    OST_CHECK_MEMORY(arena, run->error);
    OST_TRY(slice_lanes(run, arena, wall, lanes, count));
    for (int l = 0; l < count; l++) {
        ost_track steady = centred_track(arena, &lanes[l], RADIUS_GRAINS * grain.ripple_mm);
        for (int i = 0; i < steady.count; i++) {
            ost_slice *slice = &lanes[l].slices[i];
            double area = ost_max(ost_circle_area(2 * steady.at[i].radius), ost_square(grain.voxel_mm));
            slice->perimeter *= sqrt(area / slice->area);
            slice->area = area;
        }
    }
    OST_CHECK_MEMORY(arena, run->error);
    return OST_OK;
}

static ost_status keep_as_given(ost_arena *arena, ost_lane *lanes, int count, ost_error *error) {
    for (int l = 0; l < count; l++) {
        ost_track *track = &lanes[l].track;
        ost_lane_attach(lanes, l);
        track->at[0].radius = track->at[lanes[l].parent >= 0].radius;
        *track = ost_track_subdivide(arena, track, 0.999 * OST_POINT_SPACING_MM);
        lanes[l].slices = OST_NEW(arena, ost_slice, track->count);
        OST_CHECK_MEMORY(arena, error);
        double step = ost_track_measure(track) / track->count;
        ost_track_aim(track, (int)ost_min(TANGENT_ROUNDS * ost_square(STEP_MM / step), 1000));
        for (int i = 0; i < track->count; i++) {
            double radius = track->at[i].radius;
            lanes[l].slices[i] = (ost_slice){.area = M_PI * radius * radius, .perimeter = 2 * M_PI * radius};
        }
    }
    return OST_OK;
}

static bool is_inside(const ost_lane *lane, int joint, ost_vec3 position) {
    for (int i = ost_max_int(joint - 20, 0); i < ost_min_int(joint + 60, lane->track.count); i++) {
        if (M_PI * ost_square(v3_distance(lane->track.at[i].position, position)) < lane->slices[i].area) {
            return true;
        }
    }
    return false;
}

// `zero` is the point that each lane's first station has, or would have.
static void add_points(ost_tree *tree, const ost_lane *lanes, int index, int *zero) {
    const ost_lane *lane = &lanes[index];
    bool is_branch = lane->parent >= 0, in_parent = is_branch;
    zero[index] = tree->point_count - is_branch;
    for (int i = is_branch; i < lane->track.count; i++) {
        const ost_station *station = &lane->track.at[i];
        const ost_slice *slice = &lane->slices[i];
        ost_point point = {
            .position = station->position, .tangent = station->tangent, .vessel = tree->vessel_count};
        point.parent = i > is_branch ? tree->point_count - 1
                       : is_branch   ? zero[lane->parent] + lane->joint
                                     : -1;
        point.in_parent = in_parent =
            in_parent && is_inside(&lanes[lane->parent], lane->joint, station->position);
        point.in_junction = in_parent || slice->kind == OST_SLICE_MERGED;
        point.area_mm2 = slice->area;
        point.perimeter_mm = slice->perimeter;
        if (point.parent >= 0) {
            ost_point *parent = &tree->points[point.parent];
            parent->child_count++;
            point.distance_mm = parent->distance_mm + v3_distance(parent->position, point.position);
        }
        tree->points[tree->point_count++] = point;
    }
}

// Gives the points up to `last` that have no vessel yet to this one.
static void add_vessel(ost_tree *tree, ost_vessel vessel, int last) {
    vessel.first = tree->vessel_count ? tree->vessels[tree->vessel_count - 1].last + 1 : 0;
    vessel.last = last;
    for (int p = vessel.first; p <= last; p++) {
        tree->points[p].vessel = tree->vessel_count;
    }
    tree->vessels[tree->vessel_count++] = vessel;
}

static void add_artery(ost_tree *tree, ost_side side) {
    static const char *const names[] = {"tree", "left", "right"};
    ost_artery *artery = &tree->arteries[tree->artery_count++];
    int number = 0;
    *artery = (ost_artery){.side = side, .first = tree->point_count};
    for (int a = 0; a < tree->artery_count; a++) {
        number += tree->arteries[a].side == side;
    }
    snprintf(artery->name, sizeof artery->name, side && number == 1 ? "%s" : "%s%d", names[side],
             number % 100);
}

ost_status ost_tree_assemble(ost_run *run, const ost_skeleton *skeleton, const ost_plan *plan,
                             const ost_wall_index *wall, ost_grain grain, ost_tree *tree) {
    OST_SCRATCH(scratch);
    int count = plan->course_count, point_count = 0, *zero = OST_NEW(scratch, int, count);
    ost_lane *lanes = OST_NEW(scratch, ost_lane, count);
    OST_CHECK_MEMORY(scratch, run->error);
    OST_TRY(start_lanes(scratch, skeleton, plan, lanes, run->error));
    OST_TRY(wall ? fit_to_wall(run, scratch, wall, grain, lanes, count)
                 : keep_as_given(scratch, lanes, count, run->error));
    for (int l = 0; l < count; l++) {
        point_count += lanes[l].track.count;
    }
    *tree = (ost_tree){.points = OST_NEW(run->arena, ost_point, point_count),
                       .vessels = OST_NEW(run->arena, ost_vessel, count + plan->artery_count),
                       .arteries = OST_NEW(run->arena, ost_artery, plan->artery_count),
                       .dominance = plan->dominance};
    OST_CHECK_MEMORY(run->arena, run->error);
    for (int l = 0; l < count; l++) {
        const ost_vessel *vessel = &plan->courses[l].vessel;
        if (lanes[l].parent < 0) {
            add_artery(tree, plan->sides[vessel->artery]);
            tree->arteries[vessel->artery].is_cut_off = plan->is_cut_off[vessel->artery];
        }
        add_points(tree, lanes, l, zero);
        for (int branch = l + 1; branch < count; branch++) {
            if (lanes[branch].parent == l && plan->courses[branch].ends_left_main) {
                add_vessel(tree,
                           (ost_vessel){.name = "LM",
                                        .artery = vessel->artery,
                                        .territory = OST_TERRITORY_LM,
                                        .is_cut_off = plan->is_cut_off[vessel->artery]},
                           zero[l] + lanes[branch].joint);
            }
        }
        add_vessel(tree, *vessel, tree->point_count - 1);
        tree->arteries[vessel->artery].last = tree->point_count - 1;
    }
    return OST_OK;
}
