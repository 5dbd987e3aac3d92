"""Which methods Methods describes: all that are planned, or in a report those behind what it prints."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from protocolkit.documents.document_context import DocumentContext
from protocolkit.estimation.method import INTERACTION_SCORE, INTERACTION_WALD
from protocolkit.plan.model import Analysis, Plan
from protocolkit.presentation import method_catalog
from protocolkit.presentation.number_format import Record, format_planned_percent


@dataclass(frozen=True)
class AnalysisRun:
    """What a report prints of one analysis."""

    result: Record  # its entry in results.json, without the parts that the report withholds
    printed: Collection[str]  # the names of estimates

    def list_records(self, names: Iterable[str]) -> list[Record]:
        """Return the records of `names` that have a number, overall and in subgroups."""
        levels = [level for entry in self.result.get("subgroups", {}).values() for level in entry["levels"].values()]
        records = [part["estimates"][name] for name in names for part in (self.result, *levels)]
        return [
            {"value": None, "upper": None, **record}
            for record in records
            if record.get("value") is not None or record.get("p") is not None or "infinite" in record
        ]

    @cached_property
    def records(self) -> list[Record]:
        return self.list_records(self.printed)

    def build_context(self, method: str) -> dict[str, Any]:
        """Return the variables that templates/methods/reported.yaml documents."""
        return {
            "records": [record for record in self.records if method in _list_record_methods([record])],
            "estimates": self.records,
            "printed": self.printed,
            "ran": set(_list_record_methods(self.records)),
            "result": self.result,
            "details": self.result.get("details", {}),
        }


def _list_record_methods(records: Iterable[Mapping[str, Any]]) -> list[str]:
    return [record[key] for record in records for key in ("method", "test") if key in record]


def list_methods(plan: Plan, analysis: Analysis, run: AnalysisRun | None) -> list[str]:
    """Return the ids of the methods of `analysis`: as planned if `run` is None, and otherwise as they ran."""
    claims = [hypothesis for hypothesis in plan.hypotheses.values() if hypothesis.analysis == analysis.name]
    main_estimands = {
        name: estimand
        for name, estimand in analysis.estimands.items()
        if estimand.main or name in plan.list_claimed_estimates(analysis)
    }
    if run is None:
        methods = [
            method for estimand in analysis.estimands.values() for method in (estimand.method, estimand.test) if method
        ]
        scales = [
            estimand.scale
            for estimand in main_estimands.values()
            if analysis.subgroups and estimand.gives == "interval"
        ]
        secondary_methods = [INTERACTION_SCORE if scale == "proportion" else INTERACTION_WALD for scale in scales]
    else:
        # The interval of a claim's own method replaces the usual one, which only repeated analyses then print.
        is_repeated = {"subgroups", "if_missing", "if_indeterminate"} & run.result.keys()
        replaced = {hypothesis.estimate for hypothesis in claims if hypothesis.claim.method and not is_repeated}
        methods = _list_record_methods(run.list_records(name for name in run.printed if name not in replaced))
        tests = [
            test
            for entry in run.result.get("subgroups", {}).values()
            for name, test in entry["interaction"].items()
            if name in main_estimands and test["p"] is not None
        ]
        secondary_methods = _list_record_methods([*tests, *run.result.get("details", {}).get("checks", ())])
    claim_methods = [hypothesis.claim.method for hypothesis in claims if hypothesis.claim.method]
    unique = dict.fromkeys(
        filter(method_catalog.is_method, [*methods, *claim_methods, *analysis.notes, *secondary_methods])
    )
    return sorted(unique, key=lambda method: not method_catalog.is_introductory(method))


def format_method_sentence(
    study: DocumentContext, method: str, analysis: Analysis | None = None, run: AnalysisRun | None = None
) -> str:
    """Return the sentence of `method` in the tense of `study`. With `run`, it is empty if the method was not needed."""
    confidence = format_planned_percent(study.plan.confidence)
    context = {"was": study.was, "were": study.were, "confidence": confidence, "analysis": analysis}
    text = method_catalog.render_method_sentence(
        method, context, run.build_context(method) if run else None, study.plan.design.is_cluster_randomized
    )
    return re.sub(r"will be (not|also|then)\b", r"will \1 be", text)


def format_method_name(study: DocumentContext, method: str) -> str:
    return method_catalog.get_method_name(method, study.plan.design.is_cluster_randomized)
