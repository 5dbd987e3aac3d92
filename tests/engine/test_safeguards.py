"""Claims that must also pass a second interval."""

import numpy as np
import pytest
from support import load_protocol, run_analyses

from protocolkit.plan.model import Claim, Safeguard

KAPPA = """\
design: {type: agreement}
variables: {a: {type: binary}, b: {type: binary}}
analyses: {main: {kind: kappa, raters: [a, b]}}
hypotheses:
  H1: {statement: Invented, estimate: main.kappa, claim: %s}
"""


@pytest.mark.parametrize(
    ("claims", "form", "values", "is_needed"),
    [
        ("below", "below", (0.9,), True),
        ("below", "within", (0.7, 0.9), True),
        ("below", "differs_from", (0.9,), True),
        ("below", "above", (0.7,), False),
        ("below", "difference", (0.5,), False),
        ("outward", "above", (0.8,), True),
        ("outward", "below", (0.2,), True),
        ("outward", "differs_from", (0.2,), True),
        ("outward", "above", (0.4,), False),
        ("outward", "within", (0.4, 0.6), False),
        ("outward", "difference", (0.5,), False),
        ("all", "difference", (0.5,), True),
        ("all", "half_width", (0.1,), False),
    ],
)
def test_safeguard_is_needed_by_matching_claim_forms(claims, form, values, is_needed):
    assert Safeguard("any", claims).is_needed_by(Claim(form, values), 0.5) == is_needed


@pytest.mark.parametrize(("claim", "is_widened"), [("{below: 0.98}", True), ("{above: 0.5}", False)])
def test_kappa_interval_is_widened_only_for_upper_limit_claims(claim, is_widened):
    output = run_analyses(KAPPA % claim, {"a": [1] * 20 + [0] * 20, "b": [1] * 18 + [0] * 22})
    usual = output["analyses"]["main"]["estimates"]["kappa"]
    verdict = output["hypotheses"]["H1"]
    assert ("safeguard" in verdict) == is_widened and "test_and_interval_disagree" not in verdict
    assert (verdict.get("interval", usual)["upper"] > usual["upper"]) == is_widened


READER_GOAL = """\
design: {type: diagnostic-accuracy}
reference_standard: {variable: disease}
variables:
  disease: {type: binary}
  a: {type: continuous}
  b: {type: continuous}
  c: {type: continuous}
  d: {type: continuous}
  e: {type: continuous}
analyses:
  main:
    kind: reader-study
    ratings: {ct: {a: a, b: b, c: c, d: d, e: e}}
    assume: {auc: 0.93, prevalence: 0.4, variability: small}
hypotheses:
  H1: {statement: Readers are accurate, estimate: main.auc.ct, claim: {above: 0.85}}
"""


def test_reader_goal_sized_with_safeguard_keeps_type_i_error():
    rates = load_protocol(READER_GOAL).rehearse(replicates=1000).to_dict()["hypotheses"]["H1"]
    assert 0.8 < rates["power"] < 0.94 and rates["type_i_error"] < 0.035


def test_auc_of_two_nearly_perfect_readers_has_high_lower_limit():
    text = """\
    design: {type: diagnostic-accuracy}
    reference_standard: {variable: disease}
    variables: {disease: {type: binary}, a: {type: continuous}, b: {type: continuous}}
    analyses: {main: {kind: reader-study, ratings: {ct: {a: a, b: b}}}}
    """
    perfect = np.arange(80)
    data = {"disease": 1 * (perfect >= 40), "a": perfect, "b": np.where(perfect == 39, 40.5, perfect)}
    area = run_analyses(text, data)["analyses"]["main"]["estimates"]["auc.ct"]
    assert area["df"] == 1 and 0.95 < area["lower"] < area["value"] < area["upper"] == 1
