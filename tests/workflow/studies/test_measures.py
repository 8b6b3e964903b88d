import numpy as np
import pytest
from liefit_workflow.studies import measures
from liefit_workflow.studies.measures import digit_measures
from scipy import ndimage
from skimage.measure import perimeter


def ring(inner, outer):
    radius = np.hypot(*(np.mgrid[:28, :28] - 13.5))
    return np.clip(np.minimum(radius - inner, outer - radius) + 0.5, 0, 1)


def test_a_ring_has_its_known_thickness_and_loop():
    thickness, slant, _, loop = digit_measures(ring(5, 9)[None])[0]
    assert thickness == pytest.approx(4, rel=0.1)
    assert loop == pytest.approx(np.sqrt(np.pi * 25), rel=0.05)
    assert slant == pytest.approx(0, abs=1e-9)


def test_a_leaning_bar_has_its_slope_and_no_loop():
    y, x = np.mgrid[:28, :28] - 13.5
    bar = np.exp(-((x + 0.3 * y) ** 2) / 4)
    sharp, soft = digit_measures(np.array([bar, ndimage.gaussian_filter(bar, 1)]))
    assert sharp[1] == pytest.approx(0.3, abs=1e-3)
    assert np.isnan(sharp[3])
    assert soft[2] > sharp[2]


def test_the_perimeter_is_scikit_images(rng):
    inks = np.pad(rng.random((20, 15, 17)) > 0.4, measures.MARGIN)
    assert measures._perimeters(inks) == pytest.approx([perimeter(ink) for ink in inks])
