import pytest
from support import find_errors, load_protocol

STUDY = """\
design: {type: randomized-trial, %s}
variables:
  arm:   {type: nominal, levels: [old, new]}
  age:   {type: continuous}
  cured: {type: binary}
hypotheses:
  H1: {statement: They differ, estimate: main.risk_difference, claim: difference}
analyses:
  main: {kind: compare-groups, outcome: cured, by: arm, groups: [new, old]}
"""


def test_allocation_ratio_follows_group_order():
    study = load_protocol(STUDY % "allocation: {variable: arm, method: block, ratio: 2:1}")
    assert study.plan.design.allocation.ratio_parts == (1, 2)
    assert "1 to old and 2 to new" in str(study.check())


@pytest.mark.parametrize(
    ("design", "words"),
    [
        ("allocation: {variable: arm, method: block, ratio: 2:1, block_sizes: [4]}", "multiples of 3"),
        ("allocation: {variable: arm, method: block, ratio: 1:1:1}", "2 levels"),
        ("allocation: {variable: arm, method: block, strata: [age]}", "need levels"),
        ("allocation: {variable: arm, method: simple, strata: [cured]}", "cannot balance"),
        ("allocation: {method: block}", "which variable"),
        ("interim: {looks: [0.3, 0.6], boundary: pocock}", "End the list with 1"),
        ("period: {start: 2028-01-01, end: 2027-12-31}", "ends before it starts"),
        ("unit: lesion", "which participant"),
    ],
)
def test_invalid_design_reports_error(design, words):
    assert words in str(find_errors(STUDY % design)[0])
