"""The estimands, method ids and Methods notes of each form of the comparison."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

from protocolkit.estimation.binary_spec import select_contrast_method, select_proportion_method
from protocolkit.estimation.comparison_spec import iterate_pairs
from protocolkit.estimation.group_names import format_group_name
from protocolkit.estimation.numeric_spec import select_mean_method
from protocolkit.kinds.compare_groups.assumed_values import compute_assumed_contrast
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import Estimand, Scale, Variable


class _Measure(NamedTuple):
    noun: str
    preposition: str  # precedes the outcome in a label
    qualifier: str  # a template of the names of the `first` and `second` groups
    scale: Scale
    null: float


_MEASURES = {
    "mean_difference": _Measure("mean difference", "in", "{first} minus {second}", "number", 0),
    "hedges_g": _Measure("standardized difference", "in", "Hedges' g", "number", 0),
    "shift": _Measure("Hodges-Lehmann shift", "in", "{first} minus {second}", "number", 0),
    "probability_of_superiority": _Measure(
        "probability of a higher value", "of", "{first} against {second}", "probability", 0.5
    ),
    "risk_difference": _Measure("risk difference", "for", "{first} minus {second}", "points", 0),
    "risk_ratio": _Measure("risk ratio", "for", "{first} over {second}", "ratio", 1),
    "odds_ratio": _Measure("odds ratio", "for", "{first} over {second}", "ratio", 1),
}
_TWO_GROUP_METHODS = {"games-howell": "welch", "tukey": "student", "welch-cr2": "welch-clustered"}


def _prefix_labels(estimand: Estimand, prefix: str, main: bool) -> Estimand:
    return replace(estimand, label=f"{prefix} {estimand.label}", row=f"{prefix} {estimand.row}", main=main)


@dataclass(frozen=True)
class Comparison:
    resolver: AnalysisResolver
    outcome: Variable
    by: Variable
    groups: tuple[str, ...]
    family: str  # means, ranks, binary or nominal
    method: str
    adjustment: str | None
    prefix: str = ""  # precedes the names of its estimands in a hypothesis

    @property
    def is_clustered(self) -> bool:
        return self.resolver.shares_participants()

    @property
    def is_case_control(self) -> bool:
        return self.family == "binary" and self.resolver.study.design.is_case_control

    @property
    def has_several_groups(self) -> bool:
        return len(self.groups) > 2

    @property
    def is_cluster_trial(self) -> bool:
        return self.method == "cluster-linear"

    @property
    def model_method(self) -> str | None:
        """The id of the adjustment, or of the unadjusted model of a cluster-randomized trial."""
        return self.adjustment or ("cluster-difference" if self.is_cluster_trial else None)

    @property
    def model_test_method(self) -> str:
        """The id of the overall test of `model_method`."""
        return "robust-overall" if self.is_cluster_trial or self.adjustment == "ancova-hc2" else "adjusted-overall"

    def build_estimands(self) -> dict[str, Estimand]:
        estimands = self._build_family_estimands()
        if self.adjustment:
            unadjusted = replace(self, adjustment=None, prefix="unadjusted_")._build_family_estimands()
            adjusted_names = [name for name in estimands if not name.startswith("median.")]
            estimands |= {
                name: _prefix_labels(estimands[name], "adjusted", estimands[name].main) for name in adjusted_names
            }
            estimands |= {
                f"unadjusted_{name}": _prefix_labels(unadjusted[name], "unadjusted", main=False)
                for name in adjusted_names
            }
        allocation = self.resolver.study.design.allocation
        if self.is_cluster_trial and allocation and allocation.variable == self.by.name:
            row = "intracluster correlation coefficient"
            label = f"{row} of {self.outcome.label}"
            estimands["icc"] = Estimand(label=label, row=row, scale="index", method="cluster-icc", gives="value")
        return estimands

    def _build_family_estimands(self) -> dict[str, Estimand]:
        builders = {
            "means": self._build_mean_estimands,
            "ranks": self._build_rank_estimands,
            "binary": self._build_binary_estimands,
            "nominal": self._build_nominal_estimands,
        }
        return builders[self.family]()

    def list_notes(self) -> tuple[str, ...]:
        notes = ["unadjusted"] if self.adjustment else []
        if "method" not in self.resolver.entry and not self.adjustment and not self.is_cluster_trial:
            notes.append(f"why-groups-{'table' if self.method == 'chi-square' else self.family}")
        if self.family == "ranks":
            notes.append("superiority-bound")
        elif self.family == "means":
            notes.append("check-ancova" if self.adjustment else "check-groups")
        elif self.adjustment == "mantel-haenszel":
            notes.append("check-strata")
        elif self.adjustment and not self.is_cluster_trial:
            notes.append("firth")
        if self.adjustment and self.is_clustered and not self.is_cluster_trial:
            notes.append("cr3")
        if (
            self.method == "chi-square"
            and (self.has_several_groups or self.family == "nominal")
            and not self.is_clustered
        ):
            notes += ["fisher-if-sparse", "fisher-table"]
        if self.is_case_control:
            notes.append("only-odds")
        return tuple(notes)

    def _select_claim_method(self, name: str, method: str, null: float) -> str | None:
        """Return the id of the method that decides hypotheses on the contrast `name`, unless that is its own `method`.

        Among three or more groups it is the method of two groups, so that only `multiplicity` corrects a hypothesis.
        """
        entry = self.resolver.entry
        has_margin = self.resolver.has_margin(self.prefix + name, null)
        # Away from 0.5, the outer limit of the untransformed interval errs in up to 9% of small studies (nominal 2.5%).
        if method == "brunner-munzel" and has_margin and self.method != "brunner-munzel-wald":
            return "brunner-munzel-logit"
        if not self.has_several_groups:
            return None
        if method in ("standardization", "conditional-odds") and "adjust" not in entry and not self.is_clustered:
            return "mantel-haenszel"
        if method == "miettinen-nurminen" and "method" in entry and not has_margin:
            return self.method
        return _TWO_GROUP_METHODS.get(method, method)

    def _build_group_estimands(
        self, name: str, label: str, scale: Scale, method: str, assume_key: str = ""
    ) -> dict[str, Estimand]:
        assumed = self.resolver.assume.get(assume_key) or [None] * len(self.groups)
        return {
            f"{name}.{level}": Estimand(
                label=f"{label} in the {format_group_name(self.by, level)} group",
                row=f"{name} in the {format_group_name(self.by, level)} group",
                scale=scale,
                unit=self.outcome.unit if scale == "number" else None,
                method=method,
                gives="value" if name == "median" else "interval",
                assumed=value,
            )
            for level, value in zip(self.groups, assumed, strict=True)
        }

    def _build_contrasts(
        self, measure: str, method: str, test: str | None = None, main: bool = False
    ) -> dict[str, Estimand]:
        noun, preposition, template, scale, null = _MEASURES[measure]
        names = [format_group_name(self.by, level) for level in self.groups]
        outcome = self.outcome.event if self.family == "binary" else self.outcome.label
        estimands = {}
        for suffix, first, second in iterate_pairs(self.groups):
            qualifier = template.format(first=names[first], second=names[second])
            estimands[measure + suffix] = Estimand(
                label=f"{noun} {preposition} {outcome} ({qualifier})",
                row=f"{noun} ({qualifier})",  # the table's caption names the outcome
                scale=scale,
                unit=self.outcome.unit if measure in ("mean_difference", "shift") else None,
                method=method,
                test=test,
                claim_method=self._select_claim_method(measure + suffix, method, null),
                null=null,
                main=main and (not self.has_several_groups or "subgroups" in self.resolver.entry),
                assumed=compute_assumed_contrast(measure, self.resolver.assume, self.outcome, first, second),
            )
        return estimands

    def _build_overall(self, method: str) -> dict[str, Estimand]:
        label = f"overall test of {self.outcome.label} by {self.by.label}"
        return {
            "overall": Estimand(label=label, row="overall test", scale="number", method=method, gives="test", main=True)
        }

    def _build_mean_estimands(self) -> dict[str, Estimand]:
        group_method = self.model_method or select_mean_method(self.resolver)
        estimands = self._build_group_estimands("mean", f"mean {self.outcome.label}", "number", group_method, "means")
        method = "welch-clustered" if self.is_clustered else "student" if self.method == "student" else "welch"
        method = self.model_method or method
        if not self.has_several_groups:
            test = "permutation" if self.method == "permutation" else None
            estimands |= self._build_contrasts("mean_difference", method, test, main=True)
            return estimands | self._build_contrasts("hedges_g", "hedges-g", test or method)
        if self.model_method:
            estimands |= self._build_overall(self.model_test_method)
        elif self.is_clustered:
            estimands |= self._build_overall("overall-clustered")
            method = "welch-cr2"
        else:
            overall, method = ("anova", "tukey") if self.method == "anova" else ("welch-anova", "games-howell")
            return (
                estimands | self._build_overall(overall) | self._build_contrasts("mean_difference", method, main=True)
            )
        return estimands | self._build_contrasts("mean_difference", method, "holm-pairs", main=True)

    def _build_rank_estimands(self) -> dict[str, Estimand]:
        estimands = self._build_group_estimands("median", f"median {self.outcome.label}", "number", "sample-median")
        method = self.adjustment or ("brunner-munzel-clustered" if self.is_clustered else "brunner-munzel")
        if self.resolver.shares_randomized_clusters():
            method = "brunner-munzel-cr2"
        if self.has_several_groups:
            estimands |= self._build_overall("overall-ranks-clustered" if self.is_clustered else "kruskal-wallis")
            test = "holm-pairs" if self.is_clustered else "dunn"
            return estimands | self._build_contrasts("probability_of_superiority", method, test, main=True)
        declared_test = self.adjustment or ("mann-whitney" if self.method == "mann-whitney" else None)
        estimands |= self._build_contrasts("probability_of_superiority", method, declared_test, main=True)
        if self.outcome.type == "continuous" and not self.is_clustered and not self.adjustment:
            estimands |= self._build_contrasts("shift", "hodges-lehmann", declared_test or method)
        return estimands

    def _build_nominal_estimands(self) -> dict[str, Estimand]:
        return self._build_overall("rao-scott" if self.is_clustered else f"{self.method}-table")

    def _build_binary_estimands(self) -> dict[str, Estimand]:
        is_stratified = self.adjustment == "mantel-haenszel"
        group_method = (
            "mantel-haenszel-proportion"
            if is_stratified
            else self.adjustment or select_proportion_method(self.resolver)
        )
        estimands = self._build_group_estimands(
            "proportion", f"proportion with {self.outcome.event}", "proportion", group_method, "proportions"
        )
        is_wald = self.resolver.entry.get("interval") == "wald"
        method = self.model_method or ("wald-contrast" if is_wald else select_contrast_method(self.resolver))
        if self.has_several_groups:
            estimands |= (
                self._build_overall(self.model_test_method) if self.model_method else self._build_nominal_estimands()
            )
            measure = "odds_ratio" if self.is_case_control else "risk_difference"
            return estimands | self._build_contrasts(measure, method, "holm-pairs", main=True)
        if self.model_method:
            test = self.adjustment if is_stratified else None
        else:
            test = self.method if self.method != "score" else "miettinen-nurminen" if is_wald else None
        estimands |= self._build_contrasts("risk_difference", method, test, main=not self.is_case_control)
        if self.is_cluster_trial:
            test = method
            method = "cluster-ratio"
        estimands |= self._build_contrasts("risk_ratio", method, test)
        method = "mantel-haenszel-odds-ratio" if is_stratified else method
        estimands |= self._build_contrasts("odds_ratio", method, test, main=self.is_case_control)
        label = "number needed to treat"
        return estimands | {"number_needed_to_treat": Estimand(label=label, row=label, scale="number", method="nnt")}
