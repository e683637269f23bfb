// The stages from a skeleton to named courses.
#include "anatomy/centerline/aorta.h"
#include "anatomy/centerline/course.h"
#include "anatomy/centerline/gaps.h"
#include "anatomy/centerline/loops.h"
#include "anatomy/corrections/edits.h"

#define LIKE_A_HEART 3.7        // a tree's score when it lies as usual is above this
#define MIRROR_LEAD 3.0         // by which a mirror image must look more like a heart
enum { AS_GIVEN = 0, RAS = 3 }; // bit a mirrors axis a
#define LEAST_LENGTH_MM 3.0

static void mirror(ost_skeleton *skeleton, int axes) {
    for (int n = 0; n < 3 * skeleton->node_count; n++) {
        skeleton->nodes[n / 3].position.axis[n % 3] *= axes >> n % 3 & 1 ? -1 : 1;
    }
}

// Headers get lost and frames confused, so a tree that lies oddly is tried in its mirror images. This leaves
// the skeleton as it was; *axes says in which image the choice was made.
static ost_status choose_ostia(ost_run *run, ost_rooted *view, ost_ostia *ostia, int *axes) {
    bool only_marked = run->options.ends[0] || view->skeleton->has_aorta;
    OST_TRY(ost_ostia_choose(run, view, only_marked, ostia));
    *axes = AS_GIVEN;
    bool is_odd =
        ostia->likeness < LIKE_A_HEART * ostia->count || ostia->count < ost_min_int(ostia->piece_count, 2);
    bool is_settled = run->options.side || run->options.frame || run->options.ends[0];
    double best = ostia->likeness + MIRROR_LEAD;
    for (int tried = 1; tried < 8 && is_odd && !is_settled; tried++) {
        ost_ostia mirrored;
        mirror(view->skeleton, tried);
        OST_TRY(ost_ostia_choose(run, view, only_marked, &mirrored));
        mirror(view->skeleton, tried);
        // One tree fits too many mirror images to tell any but the common mistake.
        bool is_credible = mirrored.found[0].side && mirrored.count >= ostia->count &&
                           (mirrored.count > 1 || tried == RAS) &&
                           mirrored.likeness > LIKE_A_HEART * mirrored.count;
        if (is_credible && mirrored.likeness > best) {
            best = mirrored.likeness;
            *ostia = mirrored;
            *axes = tried;
        }
    }
    if (*axes != AS_GIVEN) {
        ost_remark_add(run, OST_WARNING, *axes == RAS ? "frame_looks_ras" : "frame_looks_mirrored",
                       "The heart lies as it would with the signs of%s%s%s reversed%s. Vessels are named "
                       "accordingly, but positions "
                       "stay as in the file. Check its orientation; --frame lps takes it as it is.",
                       *axes & 1 ? " x" : "", *axes & 2 ? " y" : "", *axes & 4 ? " z" : "",
                       *axes == RAS ? ", as in the RAS frame" : "");
    }
    return OST_OK;
}

static void doubt_ostium(ost_run *run, const ost_skeleton *skeleton, const ost_ostium *ostium) {
    ost_vec3 chosen = skeleton->nodes[ostium->node].position, rival = skeleton->nodes[ostium->rival].position;
    ost_remark_add(
        run, OST_WARNING, "ostium_uncertain",
        "The ostium was taken to be at (%.1f, %.1f, %.1f) mm, but (%.1f, %.1f, %.1f) is nearly as likely. "
        "Check it, and pass --ostium X,Y,Z to settle it.",
        chosen.x, chosen.y, chosen.z, rival.x, rival.y, rival.z);
}

// The rim of a flared ostium, and what lies on the aorta's side of one, are not branches. Where the root is
// itself on such a rim, it moves to the middle.
static void drop_stubs_at_root(ost_rooted *view) {
    ost_node *nodes = view->skeleton->nodes;
    int root = view->root;
    double radius = ost_rooted_calibre(view, root, 0, 6, 1);
    for (int node = root;
         node >= 0 && view->distance[node] < 2 * radius && nodes[root].mark != OST_MARK_TABLE;
         node = view->heir[node]) {
        OST_EACH_NEIGHBOUR(view->skeleton, node, child) {
            if (view->parent[child] == node && child != view->heir[node] &&
                view->reach[child] < 2 * radius + 3) {
                ost_rooted_drop(view, child);
                root = nodes[root].mark == OST_MARK_NONE && ost_skeleton_degree(view->skeleton, root) == 1
                           ? node
                           : root;
            }
        }
    }
    for (int node = view->parent[root]; node >= 0; node = view->parent[node]) {
        nodes[node].is_dropped = true;
    }
    ost_rooted_from(view, root);
}

// An ostium given in mid-vessel is where the artery starts: what runs straight on behind it is no branch.
static void drop_upstream(ost_rooted *view) {
    ost_node *root = &view->skeleton->nodes[view->root];
    ost_vec3 onward = v3_unit(ost_rooted_offset(view, view->root, ost_rooted_ahead(view, view->root, 5)));
    OST_EACH_NEIGHBOUR(view->skeleton, view->root, child) {
        if (child != view->heir[view->root] &&
            v3_dot(onward, v3_unit(ost_rooted_offset(view, view->root, ost_rooted_ahead(view, child, 5)))) <
                -0.6) {
            ost_rooted_drop(view, child);
            root->mark = OST_MARK_AORTA; // it opens into what was dropped, so it has no end to run out to
        }
    }
    ost_rooted_from(view, view->root);
}

static ost_status root_arteries(ost_run *run, ost_rooted *view, ost_ostia *ostia, ost_plan *plan) {
    for (int o = 0; o < ostia->count; o++) {
        for (int other = o + 1; other < ostia->count; other++) {
            int before = run->remark_count;
            if (!ost_loops_part(run, view, ostia->found[o].node, ostia->found[other].node)) {
                return ost_fail(run->error, OST_BAD_INPUT,
                                "two of its ostia are at the same place; give each artery one --ostium");
            }
            plan->cut_count += run->remark_count - before;
        }
        plan->cut_count += ost_loops_cut(run, view, ostia->found[o].node);
        if (view->skeleton->nodes[view->root].mark == OST_MARK_USER && !run->options.ends[0]) {
            drop_upstream(view);
        }
        drop_stubs_at_root(view);
        ostia->found[o].node = view->root;
        double length = view->reach[view->root],
               radius = ost_rooted_calibre(view, view->root, 0, length, 0.5);
        double widest = ost_rooted_calibre(view, view->root, 0, length, 1);
        if (length < ost_max(LEAST_LENGTH_MM, widest > OST_AORTA_RADIUS_MM ? 5 * widest : 2 * radius)) {
            return ost_fail(run->error, OST_BAD_INPUT,
                            "what an ostium leads into is %.0f mm wide and only %.0f mm long, so it is no "
                            "vessel, or is cut off at once; check --label, --units and --ostium",
                            2 * widest, length);
        }
        if (ostia->found[o].rival >= 0) {
            doubt_ostium(run, view->skeleton, &ostia->found[o]);
        }
    }
    return OST_OK;
}

// An earlier result lacks the pieces past its gaps, so its vessels cannot be named with any confidence.
static void recall_gaps(ost_run *run, const ost_skeleton *skeleton, ost_plan *plan) {
    for (const ost_course *course = plan->courses; course < plan->courses + plan->course_count; course++) {
        if (skeleton->nodes[course->nodes[course->count - 1]].had_no_ffr &&
            !plan->is_cut_off[course->vessel.artery]) {
            ost_plan_cut_off_artery(plan, course->vessel.artery);
            ost_remark_add(run, OST_WARNING, "earlier_gap",
                           "This earlier result has a vessel that was cut off, so that tree has no FFR. Give "
                           "the original mask or surface.");
        }
    }
}

ost_status ost_plan_make(ost_run *run, ost_skeleton *skeleton, const ost_positions *given, ost_plan *plan) {
    *plan = (ost_plan){0};
    ost_rooted view;
    ost_ostia ostia;
    int axes;
    OST_TRY(ost_rooted_begin(skeleton, &view, run->error));
    ost_aorta_trim_funnels(&view);
    OST_EACH_EDIT(run, OST_EDIT_OSTIUM, edit) { // only so that one which does not fit is named
        int node;
        OST_TRY(ost_edit_node(run, edit, skeleton, edit->at, &node));
    }
    OST_TRY(ost_ostia_mark(run, &view, given));
    OST_TRY(choose_ostia(run, &view, &ostia, &axes));
    OST_TRY(root_arteries(run, &view, &ostia, plan));
    ost_naming naming = {.plan = plan};
    OST_TRY(ost_cuts_make(run, &view, &ostia));
    OST_TRY(ost_renames_pin(run, &view, &ostia, &naming));

    mirror(skeleton, axes);
    ost_gaps gaps;
    OST_TRY(ost_gaps_bridge(run, &view, &ostia, &gaps));
    for (int o = 0; o < ostia.count; o++) {
        ost_rooted_from(&view, ostia.found[o].node);
        OST_TRY(ost_name_artery(&naming, &view, ostia.found[o].side, run->error));
    }
    plan->dominance = run->options.dominance ? run->options.dominance : ost_naming_dominance(&naming);
    mirror(skeleton, axes);
    OST_TRY(ost_renames_finish(run, &naming));
    ost_gaps_reopen(run, skeleton, &gaps, plan);
    recall_gaps(run, skeleton, plan);
    OST_CHECK_MEMORY(skeleton->arena, run->error);
    return OST_OK;
}
