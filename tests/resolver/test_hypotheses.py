import msgspec
import pytest
from support import ROOT, find_errors, load_protocol

import protocolkit
from protocolkit.plan.model import Plan

STUDY = """\
design: {type: diagnostic-accuracy}
reference_standard: {variable: ill}
variables:
  ill: {type: binary}
  ct:  {type: binary, label: CT}
analyses:
  main:  {kind: accuracy, test: ct, assume: {sensitivity: 0.9, specificity: 0.8, prevalence: 0.3}}
  table: {kind: describe, variables: [ill]}
hypotheses:
  H1: {statement: Words, estimate: %s}
"""


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        (
            "main.sensitivity, claim: {above: 0.8}",
            "performance goal): per participant, the sensitivity of CT is above 80%",
        ),
        ("main.sensitivity, claim: {above: 0.8}", "One-sided test at alpha = 0.025"),
        ("main.sensitivity, claim: {above: 0.8}, alpha: 0.05", "One-sided test at alpha = 0.05"),
        ("main.specificity, claim: {within: [0.7, 0.9]}", "between 70% and 90%. Two one-sided tests at alpha = 0.025"),
        ("main.sensitivity, claim: {half_width: 0.05}", "half-width of at most 5 percentage points"),
        ("main.positive_lr, claim: difference", "differs from 1. Two-sided test at alpha = 0.05"),
        ("main.positive_lr, claim: {above: 0.9}", "non-inferiority"),
        ("main.negative_lr, claim: {below: 1}", "superiority"),
    ],
)
def test_describe_hypothesis_states_claim(claim, words):
    assert words in load_protocol(STUDY % claim).check().hypotheses[0]


@pytest.mark.parametrize(
    ("claim", "rule", "words"),
    [
        ("main.sensitivity, claim: {above: 0.9}", "impossible-assumption", "on the boundary"),
        ("main.sensitivity, claim: {below: 0.85}", "impossible-assumption", "wrong side"),
        ("main.sensitivity, claim: {within: [0.7, 0.8]}", "impossible-assumption", "wrong side"),
        ("main.sensitivity, claim: difference", "wrong-type", "no effect"),
        ("table.proportion.ill, claim: {above: 0.1}", "wrong-type", "neither an interval"),
        ("sensitivity, claim: {above: 0.8}", "unknown-name", "main.sensitivity"),
        ("main.sensitivity, claim: {above: 0.8, below: 0.95}", "schema", "exactly 1"),
        ("main.sensitivity, claim: {within: [0.95, 0.8]}", "schema", "do not rise"),
        ("main.sensitivity, claim: superior", "schema", "Write `difference`"),
        ("main.sensitivity, claim: {above: 0.8}, after: H1", "schema", "never be tested"),
        ("main.positive_lr, claim: difference, negligible: [-0.1, 0.1]", "schema", "above 0"),
        ("main.sensitivity, claim: {above: 0.8}, priors: {a: {mean: 0.9, sd: 0.5}}", "schema", "No proportion"),
        ("main.positive_lr, claim: difference, priors: {a: {beta: [1, 1]}}", "schema", "does not suit"),
    ],
)
def test_invalid_claim_reports_error(claim, rule, words):
    (finding,) = find_errors(STUDY % claim)
    assert (finding.rule, finding.line) == (rule, 12)
    assert words in str(finding)


@pytest.mark.parametrize("path", sorted((ROOT / "tests/kinds/contract").glob("*.yaml")), ids=lambda path: path.stem)
def test_plan_round_trips_through_json(path):
    plan = protocolkit.load(path).plan
    assert msgspec.json.decode(msgspec.json.encode(plan), type=Plan) == plan
