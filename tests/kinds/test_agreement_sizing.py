"""Sample sizes against published values, and each model's power against studies simulated from it."""

import math

import numpy as np
import pytest
from pytest import approx
from support import load_protocol

from protocolkit.engine.claims import compute_claim_p
from protocolkit.engine.pipeline import compute_analysis_estimates, select_estimands
from protocolkit.estimation.sample import Sample
from protocolkit.estimation.sizing.model import SizingError, SizingTarget
from protocolkit.estimation.sizing.random_draws import RowSampler
from protocolkit.kinds import KINDS

STUDY_COUNT = 1500
ICC = "kind: icc, raters: [a, b, c], form: one-way, assume: {icc: 0.85}"
PAIRS = "kind: bland-altman, variables: [a, b], assume: {bias: 0, sd: 3.3}"
RATIOS = "kind: bland-altman, variables: [a, b], scale: ratio, assume: {bias: 1.02, sd: 0.05}"
REPEATS = "kind: repeatability, variables: [a, b], assume: {within_subject_sd: 2.3}"
LOGS = "kind: repeatability, variables: [a, b, c], scale: log, assume: {within_subject_cv: 0.1}"
KAPPA = "kind: kappa, raters: [x, y], assume: {kappa: 0.7, proportions: [0.5, 0.3, 0.2]}"
PILOT = "{cases: 114, var_tr: 0.0002004, var_error: 0.0008023, cov1: 0.0003466, cov2: 0.0003441, cov3: 0.000239}"
READINGS = "kind: reader-study, rating: a, reader: reader, modality: x"
READERS = f"{READINGS}, modalities: [p, q], assume: {{auc: [0.94, 0.89], prevalence: 0.39, pilot: {PILOT}}}"
THREE_MODALITIES = (
    f"{READINGS}, direction: lower, assume: {{auc: [0.9, 0.8, 0.8], prevalence: 0.5, variability: moderate}}"
)


def build_model_and_target(keys, estimate, claim):
    plan = load_protocol(f"""
    design: {{type: agreement, unit: {"reading" if "reader" in keys else "participant"}}}
    reference_standard: {{variable: truth}}
    variables:
      id:     {{type: id}}
      truth:  {{type: binary}}
      reader: {{type: nominal, levels: [1, 2, 3, 4, 5, 6, 7, 8]}}
      a:      {{type: continuous}}
      b:      {{type: continuous}}
      c:      {{type: continuous}}
      x:      {{type: ordinal, levels: [p, q, r]}}
      y:      {{type: ordinal, levels: [p, q, r]}}
    hypotheses: {{H: {{statement: It holds, estimate: main.{estimate}, claim: {claim}}}}}
    analyses: {{main: {{{keys}}}}}
    """).plan
    analysis = plan.analyses["main"]
    hypothesis = plan.hypotheses["H"]
    target_fields = {"claim": hypothesis.claim, "alpha": hypothesis.alpha, "power": 0.8, "confidence": 0.95}
    target = SizingTarget(estimate=estimate, estimand=analysis.estimands[estimate], **target_fields)
    return KINDS[analysis.kind].load_sizing_model()(plan, analysis), target


def simulate_estimate(model, estimate, n):
    diseased = np.arange(n)[None] < round(n * (model.prevalence or 0))
    draw = RowSampler(
        random=np.random.default_rng(1), study_count=STUDY_COUNT, group=np.zeros(n, int), diseased=diseased
    )
    columns = {**model.draw_rows(draw), "truth": diseased * 1.0}
    variables = {**dict.fromkeys(columns, model.plan.variables["a"]), **model.plan.variables}
    sample = Sample(variables=variables, columns=columns, weights=np.ones((1, n)))
    return compute_analysis_estimates(sample, select_estimands(model.analysis, {estimate}))[estimate]


@pytest.mark.parametrize(
    ("keys", "estimate", "claim", "n"),
    [
        (ICC, "icc", "{above: 0.7}", 37),
        (ICC, "icc", "{half_width: 0.05}", 86),
        (PAIRS, "limits", "{within: [-8, 8]}", approx(146, abs=1)),
        (PAIRS, "upper_limit", "{half_width: 1}", 126),
        (REPEATS, "within_subject_sd", "{half_width: 0.3}", 117),
        (f"{KAPPA}, weights: none", "kappa", "{half_width: 0.1}", 151),
        (READERS, "auc_difference", "difference", 134),
    ],
)
def test_formula_matches_published_sample_size(keys, estimate, claim, n):
    model, target = build_model_and_target(keys, estimate, claim)
    assert math.ceil(model.derive_formula(target).n) == n


@pytest.mark.parametrize(
    ("keys", "estimate", "claim"),
    [
        (ICC, "icc", "{above: 0.7}"),
        (ICC.replace("one-way", "consistency"), "icc_average", "{differs_from: 0.88}"),
        (PAIRS, "limits", "{within: [-9, 10]}"),
        (PAIRS, "least_detectable_difference", "{below: 9}"),
        (RATIOS, "lower_limit", "{above: 0.88}"),
        (RATIOS, "bias", "difference"),
        (REPEATS, "repeatability_coefficient", "{below: 9}"),
        (LOGS, "repeatability_ratio", "{below: 1.5}"),
        (READERS, "auc_difference", "difference"),
        (THREE_MODALITIES, "overall", "difference"),
        (
            f"{THREE_MODALITIES.replace(', variability: moderate', '')}, readers: fixed",
            "auc_difference.p.q",
            "{above: 0.01}",
        ),
    ],
)
def test_model_power_matches_simulated_power(keys, estimate, claim):
    model, target = build_model_and_target(keys, estimate, claim)
    n = math.ceil(model.derive_formula(target).n)
    power = np.mean(
        compute_claim_p(target.claim, simulate_estimate(model, estimate, n), target.estimand) < target.alpha
    )
    assert power == approx(model.compute_power(target, n), abs=0.04) and 0.5 < power < 0.9


@pytest.mark.parametrize("estimate", ["kappa", "gwet_ac", "agreement"])
def test_simulated_ratings_have_assumed_agreement(estimate):
    model, _ = build_model_and_target(KAPPA, estimate, "{half_width: 0.1}")
    assert simulate_estimate(model, estimate, 200).value.mean() == approx(model.get_true_value(estimate), abs=0.006)
    assert model.solve_assumptions(estimate, model.get_true_value(estimate)) == approx({"kappa": 0.7})


@pytest.mark.parametrize(
    ("keys", "estimate", "claim", "expected_message"),
    [
        (READERS, "auc.p", "{above: 0.85}", "var_r"),
        (THREE_MODALITIES, "auc_difference.q.r", "{above: -0.01}", "Add readers"),
        (REPEATS, "within_subject_cv", "{below: 0.1}", "within_subject_cv"),
    ],
)
def test_formula_with_insufficient_assumptions_raises_unsizable(keys, estimate, claim, expected_message):
    model, target = build_model_and_target(keys, estimate, claim)
    with pytest.raises(SizingError, match=expected_message):
        model.derive_formula(target)
