#include "base/random.h"
#include "imaging/ct/disc.h"
#include "support/check.h"

TEST(a_blurred_disc_keeps_its_area_and_shows_the_known_peak) {
    OST_SCRATCH(arena);
    const ost_ct_discs *discs = ost_ct_discs_make(arena);
    ost_random random = {1};
    for (int draw = 0; draw < 200; draw++) {
        double radius = ost_random_uniform(&random, 0.6, 9), area = 0, growth = 0;
        const double step = 0.005;
        ost_ct_disc disc;
        ost_ct_disc_of(discs, radius, &disc);
        for (int ring = 0; ring * step < radius + 5; ring++) {
            double distance = (ring + 0.5) * step;
            ost_ct_disc_value value = ost_ct_disc_at(&disc, (float)(distance - radius));
            area += 2 * distance * step * value.share;
            growth += 2 * distance * step * value.by_radius;
        }
        assert_near(sqrt(area), radius, 0.01);
        assert_near(growth / 2, radius, 0.06 + 0.05 * radius); // slopes are not interpolated
        assert_near(ost_ct_disc_at(&disc, (float)-radius).share, 1 - exp(-radius * radius / 2), 0.004);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_blurred_disc_keeps_its_area_and_shows_the_known_peak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
