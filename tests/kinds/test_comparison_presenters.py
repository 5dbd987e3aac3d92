import pandas as pd
import pytest
from matplotlib.figure import Figure as Canvas
from support import ROOT, invent_data

import protocolkit
from protocolkit.data.loader import read_table
from protocolkit.documents.sections.result_set import ResultSet
from protocolkit.engine.pipeline import analyse_study
from protocolkit.kinds import get_kind
from protocolkit.kinds.compare_groups import presentation as compare_groups_presentation
from protocolkit.presentation import distributions
from protocolkit.presentation.blocks import Figure, Paragraph, Table


def build_contexts(plan, data):
    study_result = analyse_study(plan, read_table(plan, data))
    return {context.analysis.name: context for context in ResultSet(study_result).contexts}


@pytest.mark.parametrize(
    "name", ["compare-groups", "compare-groups-clustered", "compare-groups-case-control", "compare-paired"]
)
@pytest.mark.parametrize("participants", [1, 20])
def test_comparison_results_contain_no_unformatted_value(name, participants):
    plan = protocolkit.load(ROOT / f"tests/kinds/contract/{name}.yaml").plan
    for context in build_contexts(plan, invent_data(plan, participants)).values():
        texts = []
        for block in get_kind(context.analysis.kind).load_presenter().build_results(context):
            if isinstance(block, Figure):
                block.draw(Canvas())
            texts += [block.text] if isinstance(block, Paragraph) else [block.caption]
            texts += [cell for row in block.body for cell in row.cells] if isinstance(block, Table) else []
        assert not {"nan", "None", "inf"} & {word.strip("%,.()") for word in " ".join(texts).split()}


def test_headline_of_example_trial_matches_its_data():
    directory = ROOT / "protocols/examples/non-inferiority-trial"
    data = pd.read_csv(directory / "data.csv", dtype=str, keep_default_na=False)
    trial = build_contexts(protocolkit.load(directory / "protocol.yaml").plan, data)
    thin_needle_rows = data[data.needle == "25-gauge"]
    primary = compare_groups_presentation.format_headline(trial["all_randomized"])
    assert f"({sum(thin_needle_rows.adequate == 'yes')}/{len(thin_needle_rows)}) in the 25-gauge group" in primary
    assert primary.count("p\u00a0") == 1 and "for non-inferiority" in primary  # and not that of no effect
    assert "was slight in the 25-gauge group" in compare_groups_presentation.format_headline(trial["smear"])
    assert "one fewer had haematoma" in compare_groups_presentation.build_results(trial["bleeding"])[1].note


@pytest.mark.parametrize(("median", "sd", "text"), [(30.1378, 4.6, "30.1"), (2.5, 1.0, "2.5"), (27.0, 12.6, "27")])
def test_format_median_matches_table_precision(median, sd, text):
    pain = protocolkit.load(ROOT / "protocols/examples/non-inferiority-trial/protocol.yaml").plan.variables["pain"]
    summaries = {"a": {"n": 9, "mean": median, "sd": sd, "q1": 1.0, "median": median, "q3": 40.0}}
    assert distributions.format_median(median, pain, summaries) == f"{text}\u00a0mm"
    assert distributions.build_summary_table("", "", summaries, "participant").rows[0][-1].startswith(f"{text} (")
