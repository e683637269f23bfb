// The stages from a scan to its lumen, coarse to fine.
#include "imaging/ct/flaws.h"
#include "imaging/ct/follow.h"
#include "imaging/ct/paint.h"

#define NEAR_POOL_MM 10.0
#define NARROWEST_ROOT_MM 11.0 // radius; an adult's sinuses have 13 to 20, and the abdominal aorta about 9
enum { MOST_POOLS_TRIED = 4 };

// The ridges and paths at one level of blood.
typedef struct search {
    ost_arena *arena;
    ost_ct_ridges ridges;
    ost_ct_paths paths;
} search;

static ost_status begin_search(ost_ct_gauge *gauge, ost_vec3 centre, double blood, search *work) {
    if (work->paths.ridges && fabs(blood / gauge->scan->blood - 1) < 0.1) {
        gauge->scan->blood = blood;
        return OST_OK;
    }
    gauge->scan->blood = blood;
    ost_arena_release(work->arena);
    OST_TRY(ost_ct_steps_find(gauge->scan, &gauge->steps, gauge->run->error));
    OST_TRY(ost_ct_ridges_make(gauge->run, work->arena, gauge->scan, centre, &work->ridges));
    return ost_ct_paths_begin(work->arena, &work->ridges, &work->paths, gauge->run->error);
}

static ost_status refuse(const ost_run *run, const ost_ct_pools *pools) {
    double volume_ml = 0;
    for (int p = 0; p < pools->count; p++) {
        volume_ml += pools->at[p].volume_ml;
    }
    return ost_fail(
        run->error, OST_BAD_INPUT,
        pools->count == 0
            ? "nothing as wide as an aorta reaches %d HU, so it is a scan without contrast, or does not show "
              "a heart; give a coronary CT angiogram"
            : "no coronary artery leaves any wide space above %d HU (%.0f mL in all, counting bone), so it "
              "does not show a heart with contrast in its arteries; give a coronary CT angiogram that "
              "includes the aortic root, or place the ostia with --ostium X,Y,Z",
        OST_CT_LEAST_BLOOD_HU, volume_ml);
}

static ost_status seek_ostia(ost_ct_gauge *gauge, const ost_ct_pools *pools, search *work,
                             ost_positions *ostia) {
    if (!gauge->scan->is_hounsfield) {
        return ost_fail(
            gauge->run->error, OST_BAD_INPUT,
            "its values are not Hounsfield units, so it is not a CT of a heart, or has lost its rescaling; "
            "for another kind of angiogram, give --ostium X,Y,Z, or a mask with --ct");
    }
    ost_ct_origins best = {0};
    const ost_ct_pool *aorta = NULL;
    for (int p = 0, tries = 0; p < pools->count && tries < MOST_POOLS_TRIED && !best.is_convincing; p++) {
        if (pools->at[p].radius_mm < NARROWEST_ROOT_MM) {
            continue;
        }
        tries++;
        ost_ct_origins tried;
        OST_TRY(begin_search(gauge, pools->centre, pools->at[p].level, work));
        OST_TRY(ost_ct_origins_find(gauge, &work->paths, &pools->at[p], &tried));
        tried.merit *= exp(pools->at[p].likeness);
        if (tried.merit > best.merit) {
            best = tried;
            aorta = &pools->at[p];
        }
    }
    if (!aorta) {
        return refuse(gauge->run, pools);
    }
    *ostia = best.ostia;
    OST_TRY(begin_search(gauge, pools->centre, aorta->level, work));
    ost_ct_pools_learn_ringing(gauge->scan, pools);
    return OST_OK;
}

// The level of the pool that an ostium opens from, or else of the brightest place beside it.
static double level_near(const ost_ct_scan *scan, const ost_ct_pools *pools, ost_vec3 ostium) {
    double brightest = -INFINITY, level = 0, nearest = NEAR_POOL_MM;
    for (int n = 0; n < 125; n++) {
        int i = n % 5, j = n / 5 % 5, k = n / 25;
        ost_vec3 place = v3_add(ostium, v3(i - 2, j - 2, k - 2));
        double mean = 0;
        for (int c = 0; c < 8; c++) {
            mean += ost_ct_scan_at(
                        scan, v3_add(place, v3(c & 1 ? 0.5 : -0.5, c & 2 ? 0.5 : -0.5, c & 4 ? 0.5 : -0.5))) /
                    8;
        }
        brightest = ost_max(brightest, mean - 0.5 * scan->noise);
    }
    for (const ost_ct_pool *pool = pools->at; pool < pools->at + pools->count; pool++) {
        for (int r = 0; r < pool->rim_count; r++) {
            if (v3_distance(pool->rim[r], ostium) < nearest &&
                (scan->is_hounsfield || pool->level > 0.7 * brightest)) {
                nearest = v3_distance(pool->rim[r], ostium);
                level = pool->level;
            }
        }
    }
    return level ? level : brightest;
}

// How many times wider than a large coronary artery the vessel at an ostium is. Where rays stay bright in
// many directions the ostium is at the aorta, whose width says nothing.
static double scale_near(const ost_ct_scan *scan, ost_vec3 ostium, double level) {
    enum { LINES = 40, STEPS = 50 };
    const double step = 0.5, widest_coronary = 5;
    double least = INFINITY;
    int open = 0;
    for (int n = 0; n < LINES; n++) {
        double z = (n + 0.5) / LINES;
        ost_vec3 line = v3_step(v3(0, 0, z), ost_ct_around(v3(0, 0, 1), 0.618034 * n), sqrt(1 - z * z));
        int width = 0;
        for (int sign = -1; sign <= 1; sign += 2) {
            for (int s = 1;
                 s < STEPS && ost_ct_scan_at(scan, v3_step(ostium, line, sign * s * step)) > 0.5 * level;
                 s++) {
                width++;
            }
        }
        least = ost_min(least, width * step);
        open += width * step > 22;
    }
    return open > LINES / 2 ? 1 : ost_max(least / widest_coronary, 1);
}

static ost_status accept_ostia(ost_ct_gauge *gauge, const ost_ct_pools *pools, const ost_positions *ostia,
                               search *work) {
    ost_ct_scan *scan = gauge->scan;
    double level = 0;
    ost_vec3 centre = {0};
    scan->scale = INFINITY;
    for (int o = 0; o < ostia->count; o++) {
        ost_vec3 ostium = ost_ct_position(ostia, o);
        bool is_outside = ost_ct_scan_margin(scan, ostium) < 0;
        double own = is_outside ? 0 : level_near(scan, pools, ostium);
        if (own < (scan->is_hounsfield ? OST_CT_LEAST_BLOOD_HU : 1)) {
            return ost_fail(gauge->run->error, OST_BAD_INPUT,
                            "the ostium given at (%g, %g, %g) %s; give it in LPS millimetres", ostium.x,
                            ostium.y, ostium.z,
                            is_outside ? "is outside the scan"
                                       : "is in no vessel with contrast, or the scan has none");
        }
        level += own / ostia->count;
        centre = v3_step(centre, ostium, 1.0 / ostia->count);
        scan->scale = ost_min(scan->scale, scale_near(scan, ostium, own));
    }
    scan->scale = scan->scale < 1.4 ? 1 : scan->scale;
    scan->blood = level;
    ost_ct_pools_learn_ringing(scan, pools);
    return begin_search(gauge, centre, level, work);
}

static ost_status trace(ost_ct_gauge *gauge, ost_arena *arena, const ost_positions *given,
                        ost_ct_vessels *vessels) {
    OST_SCRATCH(scratch);
    search work = {.arena = scratch};
    ost_positions ostia = *given;
    ost_ct_pools pools;
    OST_TRY(ost_ct_pools_find(gauge->run, arena, gauge->scan, &pools));
    OST_TRY(ost_run_progress(gauge->run, "lumen", 0.1));
    OST_TRY(given->count ? accept_ostia(gauge, &pools, given, &work)
                         : seek_ostia(gauge, &pools, &work, &ostia));
    OST_TRY(ost_ct_arteries_follow(gauge, arena, &work.paths, &ostia, vessels));
    if (vessels->count == 0 && !given->count) {
        return refuse(gauge->run, &pools);
    }
    return OST_OK;
}

static ost_status check_given(const ost_run *run, const ost_ct_vessels *vessels, const ost_positions *ostia,
                              double scale) {
    for (int o = 0; o < ostia->count; o++) {
        ost_vec3 given = ost_ct_position(ostia, o);
        bool has_artery = false;
        for (const ost_ct_branch *branch = vessels->branches; branch < vessels->branches + vessels->count;
             branch++) {
            has_artery |=
                branch->parent < 0 && v3_distance(branch->stations->centre, given) < NEAR_POOL_MM * scale;
        }
        if (!has_artery) {
            return ost_fail(run->error, OST_BAD_INPUT,
                            "no artery leads on from the ostium given at (%g, %g, %g); place it in the "
                            "lumen, in LPS millimetres",
                            given.x, given.y, given.z);
        }
    }
    return OST_OK;
}

ost_status ost_ct_lumen_segment(ost_run *run, const ost_image *image, const ost_positions *ostia,
                                ost_ct_lumen *lumen) {
    OST_SCRATCH(scratch);
    *lumen = (ost_ct_lumen){0};
    ost_ct_gauge gauge = {.run = run, .scan = &lumen->scan, .discs = ost_ct_discs_make(scratch)};
    ost_ct_vessels vessels;
    OST_CHECK_MEMORY(scratch, run->error);
    OST_TRY(ost_ct_scan_make(image, &lumen->scan, run->error));
    OST_TRY(trace(&gauge, scratch, ostia, &vessels));
    OST_TRY(check_given(run, &vessels, ostia, lumen->scan.scale));
    OST_TRY(ost_ct_sections_measure(&gauge, &vessels));
    ost_ct_vessels_list_ostia(&vessels, &lumen->ostia);
    if (lumen->ostia.count < (ostia->count ? ostia->count : 2)) {
        ost_remark_add(
            run, OST_WARNING, "ostium_missing",
            "An artery is missing: it may be occluded at its origin, arise elsewhere, or lie outside the "
            "scan. If it shows, give every ostium with --ostium.");
    }
    ost_ct_flaws_find(run->arena, &gauge, &vessels, true, lumen);
    return ost_ct_vessels_paint(run->arena, &lumen->scan, &vessels, NULL, 0, &lumen->mask, run->error);
}
