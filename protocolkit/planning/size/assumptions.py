"""Labels, formatted values and caveats for the keys of `assume`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from protocolkit.diagnostics import format_list
from protocolkit.estimation.sizing.dilution import Dilution
from protocolkit.estimation.sizing.model import SizingModel
from protocolkit.kinds import get_kind
from protocolkit.plan.plurals import pluralize_noun
from protocolkit.planning.simulation.design import get_disease_clustering
from protocolkit.planning.simulation.selection import compute_where_proportion
from protocolkit.planning.size.size_types import Assumption
from protocolkit.planning.summary_blocks import format_stated_percent

_PERCENTAGE_KEYS = {
    "proportion",
    "proportions",
    "sensitivity",
    "specificity",
    "prevalence",
    "discordance",
    "event_probability",
    "within_subject_cv",
    "first_group_share",
    "indeterminate",
}
_LABELS = {
    "auc": "AUC",
    "icc": "intraclass correlation",
    "sd": "standard deviation",
    "within_subject_sd": "within-subject standard deviation",
    "within_subject_cv": "within-subject coefficient of variation",
    "predictor_sd": "standard deviation of the predictor",
    "predictor_r_squared": "R² of the predictor on the other predictors",
    "event_probability": "probability of the event",
    "discordance": "share of discordant pairs",
    "first_group_share": "share in the first group",
    "pilot": "pilot study",
    "var_r": "variance of readers",
    "var_tr": "variance of modality by reader",
    "var_error": "error variance",
    "cov1": "Cov1",
    "cov2": "Cov2",
    "cov3": "Cov3",
    "clustering": "intraclass correlation within a {owner}",
    "units_per_participant": "{units} per {owner}",
    "units_sd": "standard deviation of the {units} per {owner}",
    "cluster_size": "mean cluster size",
    "cluster_size_sd": "standard deviation of the cluster size",
    "indeterminate": "indeterminate results",
}
_POLICY_LABELS = {"as-errors": "errors", "as-negative": "negative", "as-positive": "positive"}
_KEYS_WITH_UNITS = {"mean", "means", "mean_difference", "sd", "bias", "within_subject_sd"}


def _format_value(value: Any, is_percentage: bool) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{_LABELS.get(key, key)} {_format_value(part, is_percentage)}" for key, part in value.items())
    if isinstance(value, list | tuple):
        return format_list(_format_value(part, is_percentage) for part in value)
    if isinstance(value, str):
        return value
    text = f"{100 * value:.6g}%" if is_percentage else f"{value:.6g}"
    return text.replace("-", "−", 1) if value < 0 else text


def format_assumption(model: SizingModel, key: str) -> tuple[str, str]:
    """Return the label and the formatted value of `key` in `model.assume`."""
    analysis = model.analysis
    cluster_noun = "cluster" if model.plan.design.is_cluster_randomized else "participant"
    name = _LABELS.get(key, key.replace("_", " ")).format(units=pluralize_noun(analysis.unit), owner=cluster_noun)
    units = {estimand.unit for estimand in analysis.estimands.values() if estimand.main}
    unit = (
        units.pop()
        if key in _KEYS_WITH_UNITS and len(units) == 1 and not get_kind(analysis.kind).tags.has_predictors
        else None
    )
    return name, _format_value(model.assume[key], key in _PERCENTAGE_KEYS) + (f" {unit}" if unit else "")


def list_assumptions(model: SizingModel) -> list[Assumption]:
    model = model.declared or model
    formatted = {key: format_assumption(model, key) for key in model.assume if key != "source"}
    return [Assumption(key=key, name=name, value=value) for key, (name, value) in formatted.items()]


def describe_policies(model: SizingModel) -> str:
    """Return the results that the analysis counts as negative, positive or errors; empty if there are none."""
    if (dilution := Dilution.from_analysis(model.plan, model.analysis)) is None:
        return ""
    policies = []
    if proportion := max(dilution.indeterminate):
        policy = _POLICY_LABELS[dilution.if_indeterminate]
        policies.append(f"{format_stated_percent(proportion)} of results indeterminate and counted as {policy}")
    if dilution.loss:
        policies.append(
            f"a loss of {format_stated_percent(dilution.loss)} counted as {_POLICY_LABELS[dilution.if_missing]}"
        )
    return format_list(policies)


def describe_dilution(model: SizingModel) -> str | None:
    """Return a sentence with the assumed values as the analysis sees them, if a policy changes them."""
    if (declared := model.declared) is None:
        return None
    keys = [key for key, value in model.assume.items() if value != declared.assume.get(key)]
    rounded = replace(model, analysis=replace(model.analysis, assume=_round_values(model.assume)))
    values = "; ".join(", ".join(format_assumption(rounded, key)) for key in keys)
    return f"With {describe_policies(model)}, the size rests on these values: {values}." if keys else None


def _round_values(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _round_values(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_round_values, value))
    return float(f"{value:.4g}") if isinstance(value, float) else value


def list_size_cautions(model: SizingModel) -> list[str]:
    """Return the assumptions of `model` that may make the size too small."""
    model = model.declared or model
    analysis = model.analysis
    notes = []
    units = pluralize_noun(model.analysis.unit)
    if analysis.clustered and "units_per_participant" in model.assume and "clustering" not in model.assume:
        notes.append(f"A participant's {units} are taken to be independent. If they are alike, the study is too small.")
    if analysis.options.get("verified_by"):
        notes.append("Everyone is taken to be verified. Partial verification will need more participants than this.")
    if compute_where_proportion(model) is None:
        notes.append(
            f"The size counts only the {units} that the analysis selects. Any others must be enrolled in addition."
        )
    return notes


def list_size_caveats(model: SizingModel) -> list[str]:
    """Return the implicit assumptions of `model`, followed by its cautions."""
    declared = model.declared or model
    analysis = model.analysis
    units = pluralize_noun(model.analysis.unit)
    notes = [*declared.list_caveats(), *filter(None, [describe_dilution(model)])]
    has_cluster_size = bool({"units_per_participant", "cluster_size"} & set(model.assume))
    if analysis.clustered and not has_cluster_size:
        notes.append(f"The number of {units} per participant is not assumed, so each is given one.")
    elif analysis.clustered and model.prevalence is not None and get_disease_clustering(model) < 1:
        notes.append("The disease is taken to have the same intraclass correlation as the results.")
    if model.plan.design.is_cluster_randomized and model.plan.participants.expected_loss:
        lost = "participants, and no whole cluster is lost" if model.has_cluster_variable else "whole clusters"
        notes.append(f"The expected loss is of {lost}.")
    if analysis.population and model.plan.populations[analysis.population].expected == 1:
        notes.append(
            f"Everyone is taken to be in the population {analysis.population}. If not, give its `expected` share."
        )
    return notes + list_size_cautions(model)
