"""One interval and one p value for each estimate: those that decide its hypothesis.

results.json keeps an analysis's usual estimates apart from the hypotheses' own. Documents read them merged. A merged
record can have these keys beyond those of results.json:

level        the confidence level, where it is not the estimate's usual one
is_repeated  the interval allows for interim looks
limit_side   only this limit, "lower" or "upper", is known at `level`
decision     the HypothesisResult that supplied the interval and the p value, or that withholds the p value
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from protocolkit.plan.hypothesis_text import format_planned_value
from protocolkit.plan.model import Analysis, Hypothesis, OptionsT, Plan
from protocolkit.presentation import method_catalog, number_format
from protocolkit.presentation.estimate_hooks import EstimateHooks
from protocolkit.presentation.number_format import Record

TEST_KEYS = ("p", "p_is_bound", "statistic", "df")
METHOD_KEYS = ("se", "log_se", "statistic", "df", "test")
LEVEL_KEYS = ("level", "is_repeated")


def list_alphas(plan: Plan) -> tuple[float, ...]:
    """Return the significance levels that no p value may be rounded across."""
    return (plan.alpha, *(hypothesis.alpha for hypothesis in plan.hypotheses.values() if hypothesis.is_test))


def get_interval_side(record: Record, reference: float) -> str | None:
    """Return "higher" or "lower" if the whole interval of `record` lies on that side of `reference`."""
    _, lower, upper = number_format.get_value_and_limits(record)
    if lower is not None and lower > reference:
        return "higher"
    return "lower" if upper is not None and upper < reference else None


@dataclass(frozen=True)
class HypothesisResult:
    plan: Plan
    hypothesis: Hypothesis
    entry: Record  # the hypothesis's entry in results.json

    @property
    def name(self) -> str:
        """The printed name. An amended hypothesis keeps the name of the one that it amends."""
        return str(self.entry.get("amends", self.hypothesis.name))

    @property
    def is_tested(self) -> bool:
        """Whether it was tested. At a look that continues, an untested hypothesis has a p value but no adjusted one."""
        if self.entry["verdict"] == "continue" and self.entry.get("p") is not None:
            return self.entry["adjusted_p"] is not None
        return bool(self.entry["verdict"] != "not-tested")

    @property
    def adjustment(self) -> str | None:
        """The name of the method that adjusts the p value. At a look, multiplicity is in the boundary instead."""
        role = self.hypothesis.role
        if not self.is_tested or "interim" in self.entry or len(self.plan.list_family(role)) < 2:
            return None
        return {"holm": "Holm", "bonferroni": "Bonferroni"}.get(self.plan.multiplicity if role == "primary" else "holm")

    @property
    def p(self) -> float | None:
        return self.entry.get("adjusted_p" if self.adjustment else "p") if self.is_tested else None

    @property
    def alpha(self) -> float | None:
        """The level that `p` is compared with."""
        alpha: float | None = self.entry.get("interim", {}).get("nominal_alpha", self.entry.get("alpha"))
        return alpha

    @property
    def has_usual_p(self) -> bool:
        """Whether its p value is the estimate's own two-sided test of no effect."""
        claim = self.hypothesis.claim
        is_corrected = self.adjustment or "interim" in self.entry or claim.method or claim.safeguard
        return self.is_tested and claim.form == "difference" and not is_corrected

    def qualify_p_value(self, text: str) -> str:
        """Return `text`, such as "p = 0.01", with its adjustment, sides and null: "one-sided p = 0.01 versus 80%"."""
        claim = self.hypothesis.claim
        estimand = self.plan.get_estimand(self.hypothesis)
        words = [f"{self.adjustment}-adjusted"] if self.adjustment else []
        if claim.form in ("above", "below"):
            words.append("one-sided")
        words.append(text)
        if self.entry["type"] in ("non-inferiority", "equivalence"):
            words.append(f"for {self.entry['type']}")
        elif claim.values and claim.values[0] != estimand.null:
            words.append(f"versus {format_planned_value(claim.values[0], estimand)}")
        return " ".join(words)

    def format_p(self) -> str:
        """Return the p value for a table."""
        return number_format.format_p_value(self.p, self._alphas, self.entry.get("p_is_bound", False))

    def format_p_clause(self) -> str:
        """Return the named p value for a sentence, or "" if there is none."""
        if self.p is None:
            return ""
        return self.qualify_p_value(
            number_format.format_p_relation(self.p, self._alphas, self.entry.get("p_is_bound", False))
        )

    @property
    def _alphas(self) -> tuple[float, ...]:
        return (*list_alphas(self.plan), *filter(None, [self.alpha]))

    def format_method_name(self, record: Record) -> str:
        """Return the name of the method behind the interval and the test of `record`."""
        methods = dict.fromkeys(
            method_catalog.get_method_name(record[key]) for key in ("method", "test") if key in record
        )
        name = "; ".join(methods)
        if safeguard := self.entry.get("safeguard"):
            return f"{name} or {method_catalog.get_method_name(safeguard)}, whichever is more conservative"
        return name

    def describe(self, record: Record, has_p_value: bool = True) -> str:
        """Return a note that names the interval and p value of `record`, or "" if they are the usual ones."""
        name = self.name
        estimand = self.plan.get_estimand(self.hypothesis)
        if not self.is_tested:
            return f"{name} was not tested, so the {estimand.label} has no p value" if has_p_value else ""
        if self.p is None or (self.has_usual_p and "level" not in record):
            return ""
        parts = []
        if estimand.gives == "interval":
            parts.append(
                f"the {number_format.EstimateFormatter(estimand, 0, self.plan.confidence).format_interval_name(record)}"
            )
        if has_p_value:
            parts.append(f"the {self.qualify_p_value('p value')}")
        method = self.format_method_name(record)
        return f"for the {estimand.label}, the table gives {' and '.join(parts)} of {name} ({method})"

    def merge_into(self, default_record: Record) -> dict[str, Any]:
        """Return `default_record` with this hypothesis's value, interval and p value."""
        claim = self.hypothesis.claim
        record = {**default_record, "decision": self}
        if claim.method or claim.safeguard:
            record = drop_keys(record, METHOD_KEYS)
            record |= {key: self.entry[key] for key in ("method", "value") if key in self.entry}
        interval = self.entry.get("adjusted_interval") or self.entry.get("interval")
        if default_record.get("withheld"):
            record["value"] = None
        elif interval:
            record = replace_limits(record, *_get_limits(interval))
            default_level = self.plan.get_estimand(self.hypothesis).confidence or self.plan.confidence
            if not math.isclose(interval["level"], default_level):
                record["level"] = interval["level"]
            if "interim" in self.entry:
                record |= {"level": interval["level"], "is_repeated": True}
        elif claim.method and self.entry.get("p") is None:
            record = replace_limits(record, None, None)
        if not self.is_tested:
            return drop_keys(record, TEST_KEYS)
        if "reason" in self.entry:
            record["reason"] = self.entry["reason"]
        return record | {"p": self.p}

    def is_consistent_with(self, record: Record, default_record: Record) -> bool:
        """Return whether the interval of `record` is on the same side of each claimed value as this hypothesis's."""
        merged_record = self.merge_into(default_record)
        return not self.is_tested or all(
            get_interval_side(record, value) == get_interval_side(merged_record, value)
            for value in self.hypothesis.claim.values
        )


def merge_estimates(
    analysis: Analysis[OptionsT],
    default_records: Mapping[str, Record],
    results: Sequence[HypothesisResult],
    hooks: EstimateHooks[OptionsT],
) -> dict[str, Record]:
    """Return the `default_records` of `analysis`, by name, as the hypotheses in `results` decide them."""
    by_estimate: dict[str, list[HypothesisResult]] = {}
    for result in sorted(results, key=lambda result: (not result.is_tested, result.hypothesis.role != "primary")):
        if result.hypothesis.is_test and result.hypothesis.estimate in analysis.estimands:
            by_estimate.setdefault(result.hypothesis.estimate, []).append(result)
    claimed = {
        name: _select_record(default_records[name], estimate_results) for name, estimate_results in by_estimate.items()
    }
    records = dict(default_records)
    for name, record in claimed.items():
        records |= _merge_related(analysis, default_records, name, record, hooks)
    return records | claimed


def _select_record(default_record: Record, results: Sequence[HypothesisResult]) -> Record:
    """Of several hypotheses on one estimate, take the first whose interval agrees with the results of all."""
    candidates = [result.merge_into(default_record) for result in results]
    agreeing = (
        record for record in candidates if all(result.is_consistent_with(record, default_record) for result in results)
    )
    return next(agreeing, candidates[0])


def _merge_related(
    analysis: Analysis[OptionsT],
    default_records: Mapping[str, Record],
    name: str,
    record: Record,
    hooks: EstimateHooks[OptionsT],
) -> dict[str, Record]:
    """Return the records of the other estimates that restate the claimed estimate `name`."""
    related: dict[str, Record] = {}
    if hooks.has_shared_tests and not record["decision"].has_usual_p and "p" in default_records[name]:
        suffix = name.partition(".")[2]
        for other_name, other in default_records.items():
            if "p" in other and other_name.partition(".")[2] == suffix:
                related[other_name] = drop_keys(other, TEST_KEYS)
    if hooks.derive_related_records:
        related |= hooks.derive_related_records(analysis, default_records, name, record)
    return related


def copy_keys(record: Record, keys: Sequence[str]) -> dict[str, Any]:
    return {key: record[key] for key in keys if key in record}


def drop_keys(record: Record, keys: Sequence[str]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if key not in keys}


def _get_limits(interval: Record) -> tuple[float | None, float | None]:
    """Return the limits of a hypothesis's `interval`. One null limit is infinite; two are not estimable."""
    lower = interval["lower"]
    upper = interval["upper"]
    if lower is None and upper is None:
        return None, None
    return -math.inf if lower is None else lower, math.inf if upper is None else upper


def replace_limits(record: Record, lower: float | None, upper: float | None) -> dict[str, Any]:
    return {
        **drop_keys(record, ["infinite"]),
        "value": number_format.get_record_value(record, "value"),
        "lower": lower,
        "upper": upper,
    }
