#include "anatomy/centerline/gaps.h"

#define FRAGMENT_MM 8.0 // a shorter loose piece is a speck
#define BELONGS_MM 70.0 // by ost_gap_to; a piece further off continues no vessel
#define STUMP_MM 14.0   // between the centerlines on the two sides of a gap
#define AT_OSTIUM_MM 5.0

// Bridges the piece that is nearest to any artery, as that stands with the bridges so far.
static bool bridge_nearest(ost_rooted *view, const ost_ostia *ostia, ost_gaps *gaps) {
    ost_gap *nearest = NULL, found = {0};
    double least = BELONGS_MM;
    for (int o = 0; o < ostia->count; o++) {
        ost_rooted_from(view, ostia->found[o].node);
        for (ost_gap *gap = gaps->at; gap < gaps->at + gaps->count; gap++) {
            int joint = -1;
            double distance = gap->joint < 0 ? ost_gap_to(view, &gap->piece->entry, &joint) : INFINITY;
            if (distance < least) {
                least = distance;
                nearest = gap;
                found = (ost_gap){gap->piece, joint,
                                  view->distance[joint] < AT_OSTIUM_MM && view->heir[joint] >= 0};
            }
        }
    }
    if (nearest) {
        *nearest = found;
        if (!found.is_at_ostium) {
            ost_skeleton_join(view->skeleton, found.joint, found.piece->entry.node);
        }
    }
    return nearest && !view->skeleton->arena->failed;
}

// The ostium that the piece is the stump of, or -1: one that it lies just behind, and is nearly as wide as.
static int ostium_fed_by(ost_rooted *view, const ost_ostia *ostia, const ost_piece *piece) {
    const ost_node *nodes = view->skeleton->nodes;
    for (const ost_ostium *ostium = ostia->found; ostium < ostia->found + ostia->count; ostium++) {
        ost_rooted_from(view, ostium->node);
        ost_entry artery = ost_atlas_entry(view);
        bool is_near_start = false;
        for (int node = ostium->node; node >= 0 && view->distance[node] < 2 * STUMP_MM;
             node = view->heir[node]) {
            is_near_start |= v3_distance(nodes[node].position, piece->entry.position) < STUMP_MM;
        }
        if (is_near_start && piece->length_mm < FRAGMENT_MM && piece->entry.calibre > 0.8 * artery.calibre &&
            nodes[ostium->node].mark != OST_MARK_AORTA) {
            return ostium->node; // the gap has left a branch to pass for the ostium
        }
        ost_rooted_from(view, piece->entry.node);
        for (int i = 0; i < view->count && nodes[ostium->node].mark != OST_MARK_AORTA; i++) {
            const ost_node *node = &nodes[view->order[i]];
            ost_vec3 offset = v3_sub(artery.position, node->position);
            if (v3_length(offset) < STUMP_MM && v3_dot(v3_unit(offset), artery.heading) > 0.2 &&
                node->radius > 0.45 * artery.calibre) {
                return ostium->node;
            }
        }
    }
    return -1;
}

ost_status ost_gaps_bridge(ost_run *run, ost_rooted *view, const ost_ostia *ostia, ost_gaps *gaps) {
    ost_arena *arena = view->skeleton->arena;
    *gaps = (ost_gaps){.at = OST_NEW(arena, ost_gap, ostia->piece_count),
                       .is_loose = OST_NEW(arena, bool, view->skeleton->node_count)};
    OST_CHECK_MEMORY(arena, run->error);
    int specks = 0;
    for (const ost_piece *piece = ostia->pieces; piece < ostia->pieces + ostia->piece_count; piece++) {
        int fed = piece->is_artery ? -1 : ostium_fed_by(view, ostia, piece);
        if (piece->is_artery || (piece->length_mm < FRAGMENT_MM && fed < 0)) {
            specks += !piece->is_artery;
            continue;
        }
        gaps->at[gaps->count++] = (ost_gap){piece, fed, fed >= 0};
        ost_rooted_from(view, piece->entry.node);
        for (int i = 0; i < view->count; i++) {
            gaps->is_loose[view->order[i]] = true;
        }
    }
    if (specks) {
        ost_remark_add(run, OST_NOTE, "pieces_dropped", "Dropped loose pieces under %g mm long: %d.",
                       FRAGMENT_MM, specks);
    }
    while (bridge_nearest(view, ostia, gaps)) {
    }
    OST_CHECK_MEMORY(arena, run->error);
    return OST_OK;
}

ost_course *ost_course_at(const ost_plan *plan, int node) {
    for (ost_course *course = plan->courses; course < plan->courses + plan->course_count; course++) {
        for (int i = course->parent >= 0; i < course->count; i++) {
            if (course->nodes[i] == node) {
                return course;
            }
        }
    }
    return NULL;
}

void ost_plan_cut_off_artery(ost_plan *plan, int artery) {
    plan->is_cut_off[artery] = true;
    for (ost_course *course = plan->courses; course < plan->courses + plan->course_count; course++) {
        course->vessel.is_cut_off |= course->vessel.artery == artery;
    }
}

// A branch that is lost right at its parent keeps a stub inside that, so that it is listed and fed.
static void leave_stub(ost_skeleton *skeleton, const ost_gaps *gaps, ost_course *course) {
    ost_vec3 joint = skeleton->nodes[course->nodes[0]].position;
    for (const ost_gap *gap = gaps->at; gap < gaps->at + gaps->count; gap++) {
        const ost_entry *entry = &gap->piece->entry;
        if (entry->node == course->nodes[1]) {
            course->nodes[course->count++] = ost_skeleton_add(
                skeleton, v3_step(joint, v3_unit(v3_sub(entry->position, joint)), 0.9), entry->calibre, -1);
            course->is_stub = true;
            return;
        }
    }
}

void ost_gaps_reopen(ost_run *run, ost_skeleton *skeleton, const ost_gaps *gaps, ost_plan *plan) {
    for (const ost_gap *gap = gaps->at; gap < gaps->at + gaps->count; gap++) {
        ost_course *course = ost_course_at(plan, gap->is_at_ostium ? gap->joint : gap->piece->entry.node);
        ost_vec3 at = skeleton->nodes[gap->piece->entry.node].position;
        if (course && gap->is_at_ostium) {
            ost_plan_cut_off_artery(plan, course->vessel.artery);
        } else if (course) {
            course->vessel.is_cut_off = true;
        }
        ost_remark_add(run, OST_WARNING, "disconnected_piece",
                       "A piece %.0f mm long that starts at (%.1f, %.1f, %.1f) mm is not connected to an "
                       "ostium: a possible "
                       "occlusion, or a gap in the segmentation. It has no FFR%s%s. If it is an artery of "
                       "its own, give its --ostium.",
                       gap->piece->length_mm, at.x, at.y, at.z,
                       !course ? ""
                       : gap->is_at_ostium
                           ? ", and neither has the whole tree that it seems to lead to, with the "
                           : ", and neither has the vessel that it seems to belong to, ",
                       course ? course->vessel.name : "");
    }
    // Back to front, so that a course's branches are gone before it is.
    for (int c = plan->course_count - 1; c >= 0; c--) {
        ost_course *course = &plan->courses[c];
        while (course->count > 0 && gaps->is_loose[course->nodes[course->count - 1]]) {
            course->count--;
        }
        if (course->count == 1 && course->parent >= 0) {
            leave_stub(skeleton, gaps, course);
        }
        if (course->count > 1) {
            continue;
        }
        plan->course_count--;
        for (int later = c; later < plan->course_count; later++) {
            plan->courses[later] = plan->courses[later + 1];
            plan->courses[later].parent -= plan->courses[later].parent > c;
        }
    }
}
