import numpy as np
import pandas as pd
import pytest
from diagnostic_support import build_protocol_text, expand_counts
from document_support import build_result_blocks
from matplotlib.figure import Figure as Canvas
from support import ROOT, invent_data, load_protocol

import protocolkit
from protocolkit.data.loader import read_table
from protocolkit.engine.pipeline import analyse_study
from protocolkit.kinds.roc.presentation import format_cutoff
from protocolkit.presentation.blocks import Figure, Paragraph, Table


def build_blocks(plan, data):
    study_result = analyse_study(plan, read_table(plan, data))
    return [block for name in plan.analyses for block in build_result_blocks(study_result, name)]


def extract_text(blocks):
    prose = [block.text for block in blocks if isinstance(block, Paragraph)]
    cells = [cell for block in blocks if isinstance(block, Table) for row in block.body for cell in row.cells]
    return " ".join([*prose, *cells]).replace("\u00a0", " ")


def draw_first_figure(blocks):
    canvas = Canvas()
    next(block for block in blocks if isinstance(block, Figure)).draw(canvas)
    return canvas.axes[0]


@pytest.mark.parametrize("name", ["accuracy", "accuracy-partly-verified", "roc"])
@pytest.mark.parametrize("participants", [1, 3, 40])
def test_results_of_every_form_contain_no_raw_values(name, participants):
    plan = protocolkit.load(ROOT / f"tests/kinds/contract/{name}.yaml").plan
    blocks = build_blocks(plan, invent_data(plan, participants))
    assert not {"nan", "None", "inf"} & set(extract_text(blocks).replace("%", " ").replace(",", " ").split())
    for block in blocks:
        if isinstance(block, Figure):
            block.draw(Canvas())


def test_comparison_text_is_first_minus_second():
    data = expand_counts("d a b", {(1, 1, 1): 45, (1, 1, 0): 34, (1, 0, 1): 13, (1, 0, 0): 8, (0, 0, 0): 50})
    output_text = extract_text(
        build_blocks(
            load_protocol(build_protocol_text("kind: compare-accuracy, tests: [b, a], role: primary", data)).plan, data
        )
    )
    assert "58.0% (58/100; 95% CI 48.2% to 67.2%) for b and 79.0% (79/100; 95% CI 70.0% to 85.8%) for a" in output_text
    assert "for a, a difference of −21.0 percentage points" in output_text
    assert "13 counted as positive on b alone and 34 on a alone" in output_text


@pytest.mark.parametrize(("unverified_count", "expected_text"), [(0, "could not be corrected"), (9, "are corrected")])
def test_correction_note_requires_unverified_rows(unverified_count, expected_text):
    data = expand_counts("a d", {(1, "1"): 8, (1, "0"): 2, (0, "1"): 1, (0, "0"): 5, (0, ""): unverified_count})
    plan = load_protocol(build_protocol_text("kind: accuracy, test: a", data, standard="verification: partial")).plan
    assert expected_text in extract_text(build_blocks(plan, data))


def test_roc_figure_marks_declared_cutoff():
    data = pd.DataFrame({"d": [1, 1, 1, 1, 0, 0, 0, 0, 0], "x": [1, 2, 3, 6.5, 2.5, 5, 7, 8, 9]})
    cutoffs = "  low: {type: binary, from: x <= 3}\n  against: {type: binary, from: x > 6}"
    blocks = build_blocks(
        load_protocol(build_protocol_text("kind: roc, test: x, direction: lower", data, extra_yaml=cutoffs)).plan, data
    )
    points = [line.get_xydata().tolist() for line in draw_first_figure(blocks).lines if len(line.get_xdata()) == 1]
    assert points == [[[0.2, 0.75]]]
    assert "at a cutoff of 6.5 or lower" in extract_text(blocks)


def test_nomogram_joins_pretest_and_post_test_probability():
    data = expand_counts("d a", {(1, 1): 95, (1, 0): 5, (0, 1): 20, (0, 0): 80})
    axes = draw_first_figure(
        build_blocks(
            load_protocol(build_protocol_text("kind: accuracy, test: a, prevalences: [0.03]", data)).plan, data
        )
    )
    left, middle, right = next(line for line in axes.lines if line.get_label() == "A: positive").get_ydata()
    assert (1 / (1 + 2.718282**left), 1 / (1 + 2.718282**-right)) == pytest.approx((0.03, 0.12809), rel=1e-4)
    assert middle == pytest.approx((left + right) / 2)


@pytest.mark.parametrize(
    ("scores", "cutoff", "is_lower", "expected"),
    [
        ([0.12, 0.3, 0.47], 0.3, False, "0.30"),
        ([112.35, 112.1, 90.0], 112.35, False, "112.35"),
        ([3, 5, 8], 5, True, "5"),
        ([0.311111111, 0.342064592], 0.342064592, False, "0.342"),
        ([0.342011111, 0.342064592], 0.342064592, False, "0.34206"),
        ([0.342064592, 0.411111111], 0.342064592, True, "0.343"),
        ([-0.511111111, -0.342064592], -0.342064592, False, "−0.343"),
    ],
)
def test_format_cutoff_uses_data_precision_and_classifies_alike(scores, cutoff, is_lower, expected):
    assert format_cutoff(cutoff, np.array(scores, dtype=float), is_lower) == expected
