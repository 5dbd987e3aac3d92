import numpy as np
import pytest
from document_support import build_result_blocks
from support import ROOT, invent_data

import protocolkit
from protocolkit.data.loader import read_table
from protocolkit.engine.pipeline import analyse_study
from protocolkit.kinds.kappa.presentation import classify_kappa
from protocolkit.kinds.reader_study.roc_plots import compute_mean_curve
from protocolkit.presentation.blocks import Paragraph, Table


@pytest.mark.parametrize(
    ("kappa", "name"),
    [(-0.01, "poor"), (-0.001, "slight"), (0.604, "moderate"), (0.605, "substantial"), (1, "almost perfect")],
)
def test_classify_kappa_uses_printed_value(kappa, name):
    assert classify_kappa(kappa) == name


def test_compute_mean_curve_preserves_mean_area():
    curves = [(np.array([0, 0, 0.4, 1]), np.array([0, 0.5, 1, 1])), (np.array([0, 0.5, 1]), np.array([0, 0.7, 1]))]
    x, y = compute_mean_curve(curves)
    assert np.trapezoid(y, x) == pytest.approx((0.9 + 0.6) / 2, abs=1e-4)


def build_blocks_without_rows(dropped_rows):
    plan = protocolkit.load(ROOT / "tests/kinds/contract/reader-study.yaml").plan
    study_result = analyse_study(plan, read_table(plan, invent_data(plan, 30).drop(index=dropped_rows)))
    return build_result_blocks(study_result, "three")


def test_few_missing_readings_are_listed_in_text():
    texts = [block.text for block in build_blocks_without_rows([1, 10, 5]) if isinstance(block, Paragraph)]
    assert any("3 readings were missing (2 by reader A with mr and 1 by reader B with us)" in text for text in texts)


def test_many_missing_readings_are_listed_in_table():
    table = [block for block in build_blocks_without_rows(range(5)) if isinstance(block, Table)][-1]
    assert [row[1:] for row in table.rows] == [["1", "1", "1"], ["1", "1", "0"], ["0", "0", "0"]]


def test_standalone_results_have_separate_column():
    plan = protocolkit.load(ROOT / "protocols/examples/reader-study/protocol.yaml").plan
    study_result = analyse_study(plan, read_table(plan, ROOT / "protocols/examples/reader-study/data.csv"))
    name = next(name for name, analysis in plan.analyses.items() if analysis.options.get("standalone"))
    blocks = build_result_blocks(study_result, name)
    table = next(block for block in blocks if isinstance(block, Table))
    filled = [heading for heading, cell in zip(table.header, table.body[-1].cells, strict=True) if cell]
    assert filled == ["Reader", "Standalone"]
