"""X-rays of a small tree, made apart from Ostium's own: a histogram of points that fill its sections."""

import numpy as np
from PIL import Image
from scipy import ndimage

SIZE, PIXEL_MM, TO_DETECTOR_MM, TO_PATIENT_MM = 384, 0.42, 1000, 720
ANGLES = [(-30, -20), (25, 25)]
TABLE_SHIFT_MM = np.array([2.0, -3.0, -4.0])
OSTIUM = np.array([-22.0, 10.0, 30.0])
MLD_MM = 1.3
COLUMNS = "file,primary_angle_deg,secondary_angle_deg,source_to_detector_mm,source_to_patient_mm"


def curve(*controls):
    t = np.linspace(0, 1, 600)[:, None]
    a, b, c, d = np.array(controls, float)
    return (1 - t) ** 3 * a + 3 * t * (1 - t) ** 2 * b + 3 * t**2 * (1 - t) * c + t**3 * d


def vessels():
    """Each one's places and radii. The branch leaves the trunk's point 150."""
    trunk = curve(OSTIUM, (5, 5, 35), (30, -30, 10), (22, -35, -40))
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(trunk, axis=0), axis=1))]
    radius = np.linspace(1.9, 1.0, 600)
    radius -= (radius[300] - MLD_MM / 2) * np.cos(np.pi * np.clip((along - along[300]) / 12, -0.5, 0.5)) ** 2
    return {
        "trunk": (trunk, radius),
        "branch": (curve(trunk[150], (5, 15, 15), (10, 35, 0), (-2, 35, -25)), np.linspace(1.3, 0.8, 600)),
        "catheter": (curve(OSTIUM, (-45, 14, 26), (-36, 10, 50), (-30, 10, 95)), np.full(600, 1.0)),
        "stray": (curve(trunk[420], (35, -22, -5), (42, -18, -12), (46, -12, -22)), np.full(600, 0.95)),
    }


def project(places, view):
    """Columns and rows, and the magnification (DICOM PS3.3, C.8.7.5)."""
    lao, cranial = np.radians(ANGLES[view])
    turn = np.array([[np.cos(lao), -np.sin(lao), 0], [np.sin(lao), np.cos(lao), 0], [0, 0, 1]])
    tilt = np.array(
        [[1, 0, 0], [0, np.cos(cranial), np.sin(cranial)], [0, -np.sin(cranial), np.cos(cranial)]]
    )
    left, back, up = ((places + view * TABLE_SHIFT_MM) @ turn @ tilt).T
    scale = TO_DETECTOR_MM / (TO_PATIENT_MM - back) / PIXEL_MM
    return (SIZE - 1) / 2 + left * scale, (SIZE - 1) / 2 - up * scale, scale


def expose(names, view):
    k = np.arange(300) + 0.5
    disc = np.sqrt(k / 300) * np.exp(2.39996j * k)
    thickness = np.zeros((SIZE, SIZE))
    for name in names:
        places, radius = vessels()[name]
        step = np.gradient(places, axis=0)
        u = np.cross(step, (0.3, 1, 0.2))
        u, v = (w / np.linalg.norm(w, axis=1, keepdims=True) for w in (u, np.cross(step, u)))
        spin = disc * np.exp(1j * np.arange(600))[:, None] * radius[:, None]
        cloud = places[:, None] + spin.real[..., None] * u[:, None] + spin.imag[..., None] * v[:, None]
        x, y, scale = project(cloud.reshape(-1, 3), view)
        volume = np.repeat(np.pi * radius**2 * np.linalg.norm(step, axis=1) / 300, 300)
        thickness += np.histogram2d(y, x, SIZE, [[-0.5, SIZE - 0.5]] * 2, weights=volume * scale**2)[0]
    beam = ndimage.gaussian_filter(np.exp(-0.12 * thickness), 0.9) * np.linspace(0.6, 1, SIZE)
    return np.random.default_rng(view).poisson(2500 * beam) / 2800


def save(folder, shown, suffix="png", spacing=PIXEL_MM):
    """Two frames of the named vessels, with their geometry beside them."""
    paths, rows = [], [COLUMNS + ",pixel_spacing_mm"]
    for view, names in enumerate(shown):
        paths.append(folder / f"Jane Doe {view}.{suffix}")
        grey = expose(names, view)
        grey = (65535 * grey).astype(np.int32) if suffix == "png" else (255 * grey).astype(np.uint8)
        Image.fromarray(grey).save(paths[-1], quality=90)
        rows.append(
            ",".join(map(str, [paths[-1].name, *ANGLES[view], TO_DETECTOR_MM, TO_PATIENT_MM, spacing]))
        )
    (folder / "geometry.csv").write_text("\n".join(rows) + "\n")
    return paths


def save_truth(path):
    rows = ["point,parent,x_mm,y_mm,z_mm,diameter_mm"]
    for name, first, joint in (("trunk", 0, -1), ("branch", 1000, 150)):
        places, radius = vessels()[name]
        start = 0 if joint < 0 else 3
        for i in range(start, 600, 3):
            rows.append(
                ",".join(
                    map(str, [first + i, first + i - 3 if i > start else joint, *places[i], 2 * radius[i]])
                )
            )
    path.write_text("\n".join(rows) + "\n")
    return path
