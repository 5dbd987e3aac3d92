"""The contract of every kind. A kind joins by adding protocols with each of its forms to the `contract` directory."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import yaml
from support import ROOT, invent_data

import protocolkit
from protocolkit.data.loader import read_table
from protocolkit.engine.pipeline import analyse_study, compute_analysis_estimates, select_estimands
from protocolkit.engine.serialization import DEFAULT_REASON
from protocolkit.kinds import KINDS
from protocolkit.plan.model import Claim, Hypothesis
from protocolkit.protocol.schema import list_kind_names
from protocolkit.resolver.hypotheses import assign_claim_method

PROTOCOLS = sorted((ROOT / "tests/kinds/contract").glob("*.yaml"))
for_each_protocol = pytest.mark.parametrize("path", PROTOCOLS, ids=lambda path: path.stem)


@cache
def run_study(path):
    plan = protocolkit.load(path).plan
    data = invent_data(plan, 60)
    return plan, data, analyse_study(plan, read_table(plan, data))


@cache
def load_catalog_method_ids():
    ids = [
        key
        for file in (ROOT / "templates/methods").glob("*.yaml")
        for key in yaml.safe_load(file.read_bytes())["methods"]
    ]
    assert len(ids) == len(set(ids))
    return set(ids)


def is_resampled(analysis, method_id):
    return KINDS[analysis.kind].get_method(method_id).resampling != "never"


def test_listed_methods_are_in_method_catalog():
    assert {method_id for kind in KINDS.values() for method_id in kind.load_spec().methods} <= load_catalog_method_ids()


def test_contract_protocols_cover_every_kind():
    covered = {analysis.kind for path in PROTOCOLS for analysis in protocolkit.load(path).plan.analyses.values()}
    assert covered == set(list_kind_names()) == set(KINDS)


@for_each_protocol
def test_computed_names_and_methods_match_plan(path):
    plan, _, study_result = run_study(path)
    for name, analysis in plan.analyses.items():
        assert set(compute_analysis_estimates(study_result.samples[name], analysis)) == set(analysis.estimands)
        planned = [(estimand.method, estimand.test) for estimand in analysis.estimands.values()]
        declared = {*analysis.notes, *(method for pair in planned for method in pair if method)}
        assert declared <= load_catalog_method_ids()
        assert {
            estimand.safeguard.method for estimand in analysis.estimands.values() if estimand.safeguard
        } <= load_catalog_method_ids()
        assert {
            estimand.claim_method for estimand in analysis.estimands.values() if estimand.claim_method
        } <= load_catalog_method_ids()
        for record in study_result.values["analyses"][name]["estimates"].values():
            assert {record["method"], record.get("test", record["method"])} <= declared


def list_estimates_and_safeguards(estimates, analysis):
    """Return each of `estimates`, followed by the safeguards and claim estimates that `analysis` declares."""
    declared = [(key, estimates[key].safeguard()) for key, estimand in analysis.estimands.items() if estimand.safeguard]
    declared += [
        (key, estimates[key].claim_estimate()) for key, estimand in analysis.estimands.items() if estimand.claim_method
    ]
    return [*estimates.items(), *declared]


@for_each_protocol
def test_p_value_at_confidence_limits_equals_alpha(path):
    plan, _, study_result = run_study(path)
    for name, analysis in plan.analyses.items():
        for key, estimate in list_estimates_and_safeguards(
            compute_analysis_estimates(study_result.samples[name], analysis), analysis
        ):
            lower, upper = (limit.item() for limit in estimate.compute_interval(0.95))
            if analysis.estimands[key].gives != "interval" or not 0 < upper - lower < np.inf:
                continue
            step = (upper - lower) * 1e-4
            for limit, side, inward in ((lower, "above", step), (upper, "below", -step)):
                if abs(limit) not in (0, 1):
                    outside = estimate.compute_p_value(limit - inward, side).item()
                    inside = estimate.compute_p_value(limit + inward, side).item()
                    assert outside <= 0.025 <= inside, (name, key, side)


@for_each_protocol
def test_interval_without_resampling_is_independent_of_seed(path):
    plan, _, study_result = run_study(path)
    for name, analysis in plan.analyses.items():
        first, second = (
            compute_analysis_estimates(replace(study_result.samples[name], seed=(seed,)), analysis) for seed in (1, 2)
        )
        for key, estimand in analysis.estimands.items():
            is_same = np.array_equal(
                first[key].compute_interval(0.9), second[key].compute_interval(0.9), equal_nan=True
            )
            assert is_same or is_resampled(analysis, estimand.method), (name, key)


def flatten_numbers(value):
    if isinstance(value, dict | list):
        return [
            number
            for item in (value.values() if isinstance(value, dict) else value)
            for number in flatten_numbers(item)
        ]
    return [] if isinstance(value, str) else [np.nan if value is None else float(value)]


@for_each_protocol
def test_results_with_shuffled_rows_are_unchanged(path):
    plan, data, study_result = run_study(path)
    shuffled = analyse_study(plan, read_table(plan, data.sample(frac=1, random_state=1)))
    assert flatten_numbers(shuffled.values) == pytest.approx(
        flatten_numbers(study_result.values), rel=1e-6, abs=1e-9, nan_ok=True
    )


@for_each_protocol
def test_weighted_batch_equals_single_studies(path):
    plan, _, study_result = run_study(path)
    for name, full_analysis in plan.analyses.items():
        analysis = select_estimands(
            full_analysis, {key for key, estimand in full_analysis.estimands.items() if estimand.main}
        )
        if not analysis.estimands:
            continue
        sample = study_result.samples[name]
        batch = replace(sample, weights=np.random.default_rng(2).integers(0, 3, (2, sample.weights.size)).astype(float))
        batch_estimates = compute_analysis_estimates(batch, analysis)
        for index, single in enumerate(batch.iterate_studies()):
            single_estimates = compute_analysis_estimates(single, analysis)
            for key in analysis.estimands:
                value_pairs = [(batch_estimates[key].value, single_estimates[key].value)]
                if not is_resampled(analysis, single_estimates[key].method):
                    value_pairs += zip(
                        batch_estimates[key].compute_interval(0.9),
                        single_estimates[key].compute_interval(0.9),
                        strict=True,
                    )
                for batch_value, single_value in value_pairs:
                    actual = np.broadcast_to(batch_value, 2)[index]
                    assert actual == pytest.approx(single_value.item(), rel=1e-5, abs=1e-8, nan_ok=True), (name, key)


def add_safeguarded_claims(plan):
    claims = {
        f"{analysis.name}.{key}": (analysis.name, key, assign_claim_method(Claim("within", (0.6, 0.9)), estimand))
        for analysis in plan.analyses.values()
        for key, estimand in analysis.estimands.items()
        if estimand.safeguard or estimand.claim_method
    }
    common = {"statement": "It holds", "role": "primary", "alpha": 0.025, "beta": 0.2}
    hypotheses = {
        name: Hypothesis(name=name, analysis=analysis, estimate=key, claim=claim, **common)
        for name, (analysis, key, claim) in claims.items()
    }
    return replace(plan, hypotheses={**plan.hypotheses, **hypotheses})


def list_identifier_columns(plan):
    return [
        variable.column
        for variable in plan.variables.values()
        if variable.type == "id" or variable.name in plan.data.key
    ]


@for_each_protocol
@pytest.mark.parametrize(
    "degeneracy", ["one participant", "three participants", "all alike", "all missing", "some missing"]
)
def test_estimates_with_degenerate_data_have_reasons(path, degeneracy):
    plan, data, _ = run_study(path)
    measured = data.columns.difference(list_identifier_columns(plan))
    if "participant" in degeneracy:
        data = invent_data(plan, 1 if degeneracy == "one participant" else 3)
    elif degeneracy == "all alike":
        data = data.assign(**{column: data[column].iloc[0] for column in measured})
    else:
        is_missing = np.random.default_rng(3).random((len(data), len(measured))) < (
            1 if degeneracy == "all missing" else 0.05
        )
        data = data.assign(**data[measured].astype(str).mask(is_missing, ""))
    values = analyse_study(add_safeguarded_claims(plan), read_table(plan, data)).values
    json.dumps(values, allow_nan=False)
    for name, analysis in values["analyses"].items():
        for key, record in analysis["estimates"].items():
            assert record.get("reason") != DEFAULT_REASON, (name, key)
            assert record.get("lower") is None or record["lower"] != record["upper"], (name, key)
