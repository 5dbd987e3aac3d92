"""The product's decisions on a batch of generated studies.

`decide_study` calls `engine.analyse`, as `run` does. `decide_batch` is a faster route through the same row selection,
missing-value policies, estimators and multiplicity rules, but with boundaries at the planned information. It therefore
passes each study that is near a boundary to `decide_study`, and is checked against that function study by study.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.validation.combinations.enrolment import Rows
from protocolkit.data.table import Table
from protocolkit.diagnostics import StudyError
from protocolkit.engine import interim
from protocolkit.engine.analysis_units import build_analysis_units
from protocolkit.engine.claims import decide_hypotheses, is_study_stopped
from protocolkit.engine.missing_data import build_analysis_sample
from protocolkit.engine.pipeline import analyse_study, compute_analysis_estimates, select_estimands
from protocolkit.estimation.sample import Sample
from protocolkit.plan.model import Analysis, Plan, Variable
from protocolkit.stats.estimate import Estimate

BORDERLINE_FACTOR = 1.04  # a study is near a boundary if multiplying or dividing alpha by this changes a verdict
_POSITION = Variable(name="position", type="continuous", label="position", column="position")


@dataclass(frozen=True)
class Batch:
    plan: Plan
    rows: Rows
    columns: Mapping[str, np.ndarray]  # each of shape (studies, rows)

    @property
    def look_fractions(self) -> tuple[float, ...]:
        return self.plan.design.interim.looks if self.plan.design.interim else (1.0,)


@dataclass
class Diagnostics:
    """Counts from the studies that went through `engine.analyse`."""

    study_count: int = 0
    refused_final_count: int = 0
    mismatch_count: int = 0  # batches in which `decide_batch` and `decide_study` differed
    # By look: for each study, the hypotheses' mean information over the fraction of participants enrolled.
    information_ratios: dict[int, list[float]] = field(default_factory=dict)


def select_claimed_estimands(plan: Plan) -> Plan:
    """Return `plan` without the estimates that neither a hypothesis nor Bland-Altman's `details` needs."""
    analyses = {
        name: select_estimands(analysis, {*plan.list_claimed_estimates(analysis), "proportional_bias"})
        for name, analysis in plan.analyses.items()
    }
    return replace(plan, analyses=analyses)


def _build_table(plan: Plan, columns: Mapping[str, np.ndarray]) -> Table:
    return Table(
        columns={name: columns[name] for name in plan.variables},
        participant=columns["patient"].astype(int),
        row_numbers=np.arange(len(columns["patient"])) + 2,
        name="invented.csv",
        sha256="",
    )


def _analyse_until_stop(batch: Batch, study_index: int, diagnostics: Diagnostics) -> Mapping[str, Mapping]:
    """Return the hypotheses' results at the look that ends the study; none if the product refuses the last look."""
    recorded: dict[int, dict[str, float]] = {}
    for number, fraction in enumerate(batch.look_fractions, 1):
        is_enrolled = batch.rows.is_enrolled_by(fraction)
        is_last = number == len(batch.look_fractions)
        columns = {name: column[study_index, is_enrolled] for name, column in batch.columns.items()}
        look = interim.Look(
            number=None if is_last else number, enrolment=batch.rows.participant_count, earlier=recorded
        )
        try:
            values = analyse_study(batch.plan, _build_table(batch.plan, columns), look).values
        except StudyError:  # a classical boundary refuses an interim look that is off schedule
            diagnostics.refused_final_count += is_last
            continue
        if "interim" in values:
            recorded[number] = {name: entry["interim"]["information"] for name, entry in values["hypotheses"].items()}
            ratio = np.mean(list(recorded[number].values())) / fraction
            diagnostics.information_ratios.setdefault(number, []).append(ratio)
        if is_last or values["interim"]["decision"] == "stop":
            return values["hypotheses"]
    return {}


def decide_study(batch: Batch, study_index: int, diagnostics: Diagnostics) -> np.ndarray:
    """Return booleans of shape (2, hypotheses): whether each is supported, and whether its own test rejects."""
    diagnostics.study_count += 1
    verdicts = np.zeros((2, len(batch.plan.hypotheses)), dtype=bool)
    for index, result in enumerate(_analyse_until_stop(batch, study_index, diagnostics).values()):
        verdicts[:, index] = result["verdict"] == "supported"
        if result["verdict"] == "not-tested" and result["p"] is not None:
            verdicts[1, index] = result["p"] < result.get("interim", {}).get("nominal_alpha", result["alpha"])
    return verdicts


def _build_batched_sample(batch: Batch, analysis: Analysis) -> Sample:
    """Apply the product's row selection and policies to all studies in one table. A row left out gets weight 0."""
    rows = batch.rows
    plan = replace(batch.plan, variables={**batch.plan.variables, "position": _POSITION})
    id_offsets = rows.participant_count * np.arange(rows.study_count)[:, None]
    columns = {
        name: (column + id_offsets if name in ("patient", "clinic") else column).ravel()
        for name, column in batch.columns.items()
    }
    table = _build_table(plan, {**columns, "position": np.arange(np.prod(rows.shape), dtype=float)})
    units = build_analysis_units(
        plan, table, np.ones(len(table), dtype=bool), replace(analysis, subgroups=("position",))
    )
    sample, _ = build_analysis_sample(plan, units, analysis)
    positions = sample["position"][0].astype(int)

    def scatter(values: np.ndarray) -> np.ndarray:
        scattered = np.zeros(len(table))
        scattered[positions] = values[0]
        return scattered.reshape(rows.shape)

    names = [name for name in sample.columns if name != "position"]
    return replace(
        sample,
        variables={name: sample.variables[name] for name in names},
        columns={name: scatter(sample[name]) for name in names},
        recorded={name: scatter(sample.recorded[name]) for name in names},
        weights=scatter(sample.weights),
        participant=None if sample.participant is None else rows.cluster,
    )


def _estimate_at_looks(batch: Batch) -> list[dict[str, Estimate]]:
    plan = batch.plan
    samples = {name: _build_batched_sample(batch, analysis) for name, analysis in plan.analyses.items()}
    estimates_by_look = []
    for fraction in batch.look_fractions:
        estimates = {
            name: compute_analysis_estimates(
                sample.filter_rows(batch.rows.is_enrolled_by(fraction)), plan.analyses[name]
            )
            for name, sample in samples.items()
        }
        estimates_by_look.append(
            {name: estimates[entry.analysis][entry.estimate] for name, entry in plan.hypotheses.items()}
        )
    return estimates_by_look


def _decide_at_planned_levels(batch: Batch, estimates_by_look: list[dict[str, Estimate]], factor: float) -> np.ndarray:
    """Return verdicts of shape (2, hypotheses, studies), with every alpha multiplied by `factor`."""
    hypotheses = {name: replace(entry, alpha=entry.alpha * factor) for name, entry in batch.plan.hypotheses.items()}
    plan = replace(batch.plan, hypotheses=hypotheses)
    verdicts = np.zeros((2, len(hypotheses), batch.rows.study_count), dtype=bool)
    is_running = np.ones(batch.rows.study_count, dtype=bool)
    for number, estimates in enumerate(estimates_by_look, 1):
        decisions = decide_hypotheses(plan, estimates, interim.compute_planned_levels(plan, number))
        at_look = [[entry.is_supported for entry in decisions.values()], [entry.is_met for entry in decisions.values()]]
        verdicts = np.where(is_running, at_look, verdicts)
        is_running &= ~is_study_stopped(plan, decisions)
    return verdicts


def decide_batch(batch: Batch) -> np.ndarray:
    """Return the verdicts of `decide_study` for every study, with shape (2, hypotheses, studies)."""
    with np.errstate(all="ignore"):
        estimates_by_look = _estimate_at_looks(batch)
        if batch.plan.design.interim is None:
            return _decide_at_planned_levels(batch, estimates_by_look, 1)
        verdicts = _decide_at_planned_levels(batch, estimates_by_look, 1 / BORDERLINE_FACTOR)
        lenient_verdicts = _decide_at_planned_levels(batch, estimates_by_look, BORDERLINE_FACTOR)
    for study_index in np.flatnonzero((verdicts != lenient_verdicts).any(axis=(0, 1))):
        verdicts[..., study_index] = decide_study(batch, study_index, Diagnostics())
    return verdicts
