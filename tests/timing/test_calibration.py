# SPDX-License-Identifier: MIT
"""The cost model, and the constants that it is built with, against published times."""

from dataclasses import replace

import pytest

from timing import calibration
from timing.calibration import TARGET, median_error, ratios
from timing.measurements import load_rows


@pytest.fixture(scope="module")
def rows(shared, tmp_path_factory):
    return load_rows(tmp_path_factory.mktemp("timing"))


def test_the_fit_uses_the_products_formula(rows):
    in_use = calibration.with_committed_engine(rows)
    for row in rows:
        seconds = calibration.engine_seconds(row.work, in_use)
        assert seconds == pytest.approx(row.work.modelled_seconds, rel=1e-9), row.description


def test_each_kind_is_predicted_from_the_others(rows):
    assert median_error(calibration.cross_validated(rows)) < TARGET


def test_the_constants_in_use_are_the_best_fit(rows):
    assert calibration.with_committed_engine(rows) == pytest.approx(calibration.fit(rows), rel=0.02)


def test_a_kinds_own_times_play_no_part_in_its_prediction(rows):
    doubled = [replace(row, seconds=2 * row.seconds) if row.kind == "conv" else row for row in rows]
    before, after = map(calibration.fits_without_each_kind, (rows, doubled))
    assert after["conv"] == before["conv"]
    assert after["linear"] != before["linear"]


def test_the_constants_also_suit_programs_compiled_anew(shared, tmp_path):
    rows = load_rows(tmp_path, compile_anew=True)
    assert median_error(ratios(rows, calibration.with_committed_engine(rows))) < TARGET
