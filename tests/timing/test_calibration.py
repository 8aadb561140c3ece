# SPDX-License-Identifier: MIT
"""The cost model, and the constants that it is built with, against published times."""

from dataclasses import replace

import pytest

from timing import calibration
from timing.calibration import TARGET, Constants, median_error, ratios
from timing.measurements import load_rows


@pytest.fixture(scope="module")
def rows(shared, tmp_path_factory):
    return load_rows(tmp_path_factory.mktemp("timing"))


# One test, so that parallel workers do not each compile every row.
def test_the_model_agrees_with_published_times(rows, subtests):
    committed = calibration.with_committed_engine(rows)

    with subtests.test("the fit uses the product's formula"):
        for row in rows:
            seconds = calibration.engine_seconds(row.work, committed)
            assert seconds == pytest.approx(row.work.modelled_seconds, rel=1e-9), row.description

    with subtests.test("each kind is predicted from the others"):
        assert median_error(calibration.cross_validated(rows)) < TARGET

    with subtests.test("the constants in use are within what the measurements allow"):
        assert median_error(ratios(rows, committed)) < TARGET
        fits = calibration.fits_without_each_kind(rows).values()
        for name, used, *fitted in zip(Constants._fields, committed, *fits, strict=True):
            assert min(fitted) <= used <= max(fitted), name

    with subtests.test("a kind's own times play no part in its constants"):
        doubled = [replace(r, seconds=2 * r.seconds) if r.kind == "conv" else r for r in rows]
        before, after = map(calibration.fits_without_each_kind, (rows, doubled))
        assert after["conv"] == before["conv"]
        assert after["linear"] != before["linear"]
