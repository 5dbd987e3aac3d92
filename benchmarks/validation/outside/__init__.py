"""Compare the product's results on invented data with R's, which `compute_r_values` stores in values.json."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from benchmarks.validation.dictionary import PARTLY_VERIFIED, REFERENCE, build_study_plan
from protocolkit.data.loader import read_table
from protocolkit.engine.pipeline import StudyResult, analyse_study, compute_analysis_estimates
from protocolkit.engine.serialization import serialize_estimate
from protocolkit.plan.model import Plan
from protocolkit.stats.sequential import compute_sequential_boundaries

DIRECTORY = Path(__file__).parent
TOLERANCE = 1e-5
_VALUES_PATH = DIRECTORY / "values.json"
_DESIGNS = {"studies": "systematic-review", "case-control": "case-control", "clustered-trial": "randomized-trial"}


@dataclass(frozen=True)
class Check:
    data: str
    analysis: str
    estimate: str
    parts: tuple[str, ...]
    source: str
    expression: str
    within: float = TOLERANCE
    also: tuple[str, ...] = ()

    @property
    def expected(self) -> list[float]:
        return load_r_values()["values"][self.expression]

    @property
    def record(self) -> Mapping[str, Any]:
        if self.data == "boundaries":
            limits = compute_sequential_boundaries((1 / 3, 2 / 3, 1), self.analysis, 0.025, 1)
            return {"method": self.analysis, **dict(zip(self.parts, limits, strict=True))}
        plan, outcome = _run_analysis(self.data, self.analysis)
        analysis = plan.analyses["it"]
        results = outcome.values["analyses"]["it"]
        if (name := self.estimate.removeprefix("safeguard of ")) != self.estimate:
            estimand = analysis.estimands[name]
            estimate = compute_analysis_estimates(outcome.samples["it"], analysis)[name]
            return {
                **serialize_estimate(estimate.safeguard(), estimand, plan.confidence),
                "method": estimand.safeguard.method,
            }
        if (name := self.estimate.removeprefix("claim about ")) != self.estimate:
            estimand = analysis.estimands[name]
            estimate = compute_analysis_estimates(outcome.samples["it"], analysis)[name]
            claimed = serialize_estimate(estimate.claim_estimate(), estimand, plan.confidence)
            return {**claimed, "method": estimand.claim_method or claimed["method"]}
        if (name := self.estimate.removeprefix("interaction of ")) != self.estimate:
            return results["subgroups"]["site"]["interaction"][name]
        return results["estimates"][name]

    @property
    def methods(self) -> list[str]:
        """The method ids of the compared parts."""
        result = self.record
        test_method = result.get("test", result["method"])
        ids = (test_method if part in ("p", "statistic") else result["method"] for part in self.parts)
        return list(dict.fromkeys((*ids, *self.also)))

    @property
    def difference(self) -> float:
        """The largest relative difference of any part from R's value, or NaN if the product gives no value."""
        actual = np.array([self.record.get(part) for part in self.parts], dtype=float)
        return float(np.max(np.abs(actual / self.expected - 1)))


def load_checks() -> Iterator[Check]:
    for data, analyses in yaml.safe_load((DIRECTORY / "checks.yaml").read_bytes()).items():
        for analysis, entries in analyses.items():
            for estimate, parts, source, expression, *options in entries:
                yield Check(data, analysis, estimate, tuple(parts.split()), source, expression, **dict(*options))


@cache
def load_r_values() -> dict[str, Any]:
    return json.loads(_VALUES_PATH.read_bytes())


@cache
def _run_analysis(data: str, analysis: str) -> tuple[Plan, StudyResult]:
    rows = pd.read_csv(DIRECTORY / ("studies.csv" if data == "studies" else "rows.csv"), dtype=str)
    clustered = data.startswith("clustered")
    is_partly_verified = data.endswith("partly-verified")
    if not clustered:
        rows["id"] = [f"R{row}" for row in range(len(rows))]
    if is_partly_verified:
        rows["disease"] = rows["disease"].where(rows["verified"] == "1", "")
    reference = "" if data == "studies" else PARTLY_VERIFIED if is_partly_verified else REFERENCE
    allocation = "allocation: {variable: arm, method: cluster}" if data == "clustered-trial" else ""
    plan = build_study_plan(analysis, clustered, reference, _DESIGNS.get(data, "cohort"), allocation)
    return plan, analyse_study(plan, read_table(plan, rows))


def compute_r_values() -> None:
    """Evaluate every expression in R, and store the numbers with the versions that gave them."""
    expressions = json.dumps(list(dict.fromkeys(check.expression for check in load_checks())))
    program = """
        source("definitions.R")
        texts <- jsonlite::fromJSON(readLines("stdin", warn = FALSE))
        values <- sapply(texts, function(text) I(as.numeric(eval(str2lang(text), new.env()))), simplify = FALSE)
        used <- c("base", "brglm2", "clubSandwich", "coin", "lme4", "metafor", "pROC", "psych", "rpact", "sandwich",
                  "survey", "survival", "vcd")
        versions <- sapply(used, function(name) format(packageVersion(name)), simplify = FALSE)
        jsonlite::write_json(list(versions = versions, values = values), "values.json",
                             digits = I(10), auto_unbox = TRUE, pretty = TRUE)
    """
    subprocess.run(["Rscript", "-e", program], input=expressions, text=True, cwd=DIRECTORY, check=True)
