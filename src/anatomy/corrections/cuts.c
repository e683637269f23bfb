#include "anatomy/corrections/edits.h"

#include <string.h>

#define AT_ORIGIN_MM 3.0 // a cut this near the wall that a vessel leaves, or its ostium, takes all of it

ost_status ost_edit_node(const ost_run *run, const ost_edit *edit, const ost_skeleton *skeleton,
                         ost_vec3 place, int *node) {
    *node = ost_skeleton_nearest(skeleton, 0, skeleton->node_count, place);
    return ost_edit_check_reach(run, edit,
                                *node < 0 ? INFINITY
                                          : v3_distance(skeleton->nodes[*node].position, place) -
                                                skeleton->nodes[*node].radius);
}

// The first node to go. Just past a fork, the limb goes whole, since a stump would count as a vessel.
static int first_to_drop(const ost_rooted *view, int node) {
    const ost_skeleton *skeleton = view->skeleton;
    for (int first = node; view->parent[first] >= 0; first = view->parent[first]) {
        const int fork = view->parent[first];
        if (ost_skeleton_degree(skeleton, fork) > (fork == view->root ? 1 : 2)) {
            bool is_near =
                view->distance[node] - view->distance[fork] < skeleton->nodes[fork].radius + AT_ORIGIN_MM;
            return is_near ? first : node;
        }
    }
    return view->distance[node] < skeleton->nodes[view->root].radius + AT_ORIGIN_MM ? view->root : node;
}

static void cut_at(ost_rooted *view, ost_ostia *ostia, int node) {
    for (int o = 0; o < ostia->count; o++) {
        ost_rooted_from(view, ostia->found[o].node);
        if (view->parent[node] == OST_UNREACHED) {
            continue;
        }
        const int first = first_to_drop(view, node);
        ost_rooted_drop(view, first);
        if (first == view->root) {
            memmove(&ostia->found[o], &ostia->found[o + 1],
                    (size_t)(--ostia->count - o) * sizeof *ostia->found);
        } else {
            view->skeleton->nodes[view->parent[first]].is_cut = true;
        }
        return;
    }
    ost_rooted_from(view, node); // a loose piece
    ost_rooted_drop(view, node);
}

ost_status ost_cuts_make(const ost_run *run, ost_rooted *view, ost_ostia *ostia) {
    const ost_node *nodes = view->skeleton->nodes;
    int places[OST_MOST_EDITS] = {0}, kept = 0;
    OST_EACH_EDIT(run, OST_EDIT_CUT, edit) { // first, since one cut may lie past another
        OST_TRY(ost_edit_node(run, edit, view->skeleton, edit->at, &places[edit->number - 1]));
    }
    OST_EACH_EDIT(run, OST_EDIT_CUT, edit) {
        if (!nodes[places[edit->number - 1]].is_dropped) {
            const int pieces = ostia->piece_count;
            cut_at(view, ostia, places[edit->number - 1]);
            for (int p = kept = 0; p < pieces; p++) {
                if (ostia->pieces[p].is_artery || !nodes[ostia->pieces[p].entry.node].is_dropped) {
                    ostia->pieces[kept++] = ostia->pieces[p];
                }
            }
            ostia->piece_count = kept;
        }
        if (ostia->count == 0) {
            return ost_misfit(run, edit, "it leaves no artery");
        }
    }
    return OST_OK;
}
