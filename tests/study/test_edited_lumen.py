"""A lumen that someone has corrected outlives the next run into its folder."""

import os
import time

import crude_scan as crude


def test_only_an_untouched_lumen_is_replaced(ostium, tmp_path):
    scan = crude.save(
        tmp_path / "ct.nii", crude.scanned(crude.tissues(crude.lumen(crude.arteries()), around=40))
    )
    folder = ostium.make("tree", scan)
    assert ostium.run("tree", scan, "-o", folder).returncode == 0
    lumen, later = folder / "lumen.nii.gz", time.time() + 5
    lumen.write_bytes(b"edited")
    os.utime(lumen, (later, later))
    done = ostium.run("tree", scan, "-o", folder)
    assert done.returncode == 1 and "lumen.nii.gz" in done.stderr and lumen.read_bytes() == b"edited"
