import pandas as pd
import pytest
from document_support import build_result_blocks
from matplotlib.figure import Figure as Canvas
from support import ROOT, invent_data, load_protocol

import protocolkit
from protocolkit.data.loader import read_table
from protocolkit.engine.pipeline import analyse_study
from protocolkit.presentation.blocks import Figure, Paragraph, Table


def build_all_blocks(plan, data):
    study_result = analyse_study(plan, read_table(plan, data))
    return [block for name in plan.analyses for block in build_result_blocks(study_result, name)]


@pytest.mark.parametrize("name", ["regression", "survival", "reference-interval", "meta-analysis"])
@pytest.mark.parametrize("participants", [0, 3, 20])
def test_model_results_contain_no_unformatted_value(name, participants):
    plan = protocolkit.load(ROOT / f"tests/kinds/contract/{name}.yaml").plan
    data = invent_data(plan, participants or 2)
    blocks = build_all_blocks(plan, data if participants else data.assign(**dict.fromkeys(data.columns[1:], "")))
    prose = [block.text for block in blocks if isinstance(block, Paragraph)]
    cells = [cell for block in blocks if isinstance(block, Table) for row in block.body for cell in row.cells]
    assert not {"nan", "None", "inf"} & {word.strip("%,.()[]") for word in " ".join([*prose, *cells]).split()}
    for block in blocks:
        if isinstance(block, Figure):
            block.draw(Canvas())


def test_numbers_at_risk_include_exits_at_tick_time():
    plan = load_protocol("""
    design: {type: cohort}
    variables: {t: {type: continuous, unit: months}, e: {type: binary}}
    analyses: {s: {kind: survival, time: t, event: e}}
    """).plan
    prose, _, figure = build_all_blocks(plan, pd.DataFrame({"t": [3, 4, 6, 9, 12], "e": [1, 0, 0, 0, 0]}))
    figure.draw(canvas := Canvas())
    assert [text.get_text() for text in canvas.axes[1].texts[:5]] == ["5", "5", "3", "2", "1"]
    assert "was not reached" in prose.text


@pytest.mark.parametrize(("factor", "advice"), [(1e-4, "smaller unit"), (1e4, "larger unit"), (1, None)])
def test_odds_ratio_in_unsuitable_unit_advises_rescaling(factor, advice):
    plan = load_protocol("""
    design: {type: cohort}
    variables: {x: {type: continuous}, y: {type: binary}}
    analyses: {main: {kind: regression, outcome: y, predictors: [x]}}
    """).plan
    data = pd.DataFrame({"x": [factor * x for x in range(12)], "y": [0, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1, 1]})
    prose, table, _ = build_all_blocks(plan, data)
    assert "∞" not in prose.text + "".join(table.rows[0]) and "infinite" not in prose.text
    assert (advice in table.note) if advice else ("rescale" not in table.note)
    assert (table.rows[0][2] == "not shown") == (factor < 1)
