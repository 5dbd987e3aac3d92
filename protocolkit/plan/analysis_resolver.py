"""The resolver that a kind's `spec.py` uses to read and check one entry of `analyses`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

from protocolkit.diagnostics import format_list, suggest_name
from protocolkit.plan.filters import find_levels_with_result
from protocolkit.plan.levels import find_level_index
from protocolkit.plan.model import CATEGORICAL, Variable, VariableType
from protocolkit.plan.study_description import Design, IndexTest, ReferenceStandard
from protocolkit.protocol.document import Document, KeyPath

REMOVE_METHOD_REMEDY = "Remove `method`: the default allows for clusters."
_COVARIATE_KEYS = ("by", "adjust", "strata", "predictors", "subgroups")
_UNEXPOSED_LEVELS = ("no", "none", "negative", "absent", "false", "0", "control", "placebo")


class UnresolvableError(Exception):
    """An entry cannot be resolved further. Its cause has been reported."""


@dataclass(frozen=True)
class ProtocolContext:
    """The parts of the protocol that an analysis may depend on."""

    document: Document
    design: Design
    variables: Mapping[str, Variable]
    participant_id: str | None
    reference_standard: ReferenceStandard
    index_tests: Mapping[str, IndexTest]
    key: tuple[str, ...]


def _is_unexposed(by: Variable, label: str) -> bool:
    """Return whether the level `label` is evidently the comparator. The first level is `baseline` by default."""
    if by.type == "binary" or (by.baseline and by.baseline != by.labels[0]):
        return label == (by.baseline or by.labels[0])
    return label.lower() in _UNEXPOSED_LEVELS


@dataclass
class AnalysisResolver:
    study: ProtocolContext
    name: str
    entry: Mapping[str, Any]
    # Whether analysed rows can share a participant. A kind that pivots sets it through `pivot_clusters`.
    clustered: bool
    default_located: bool = True  # a kind may change it while it resolves
    used: dict[str, Variable] = field(default_factory=dict)
    covariates: set[str] = field(default_factory=set)  # those of `used` that stand under one of `_COVARIATE_KEYS`

    @property
    def assume(self) -> Mapping[str, Any]:
        assume: Mapping[str, Any] = self.entry.get("assume", {})
        return assume

    @property
    def rolls_up(self) -> bool:
        """Whether the entry names a `unit` other than the design's."""
        return bool(self.entry.get("unit", self.study.design.unit) != self.study.design.unit)

    def refuse(self, rule: str, key: str | KeyPath, message: str, remedy: str) -> NoReturn:
        key_path = ("analyses", self.name, *((key,) if isinstance(key, str) else key))
        self.study.document.report_error(rule, key_path, message, remedy)
        raise UnresolvableError

    def resolve_named_variable(self, name: str, key: str | KeyPath, *types: VariableType, remedy: str = "") -> Variable:
        """Return the variable `name`, given under `key`. It must have one of `types`, if any are given."""
        if (variable := self.study.variables.get(name)) is None:
            if ("variables", name) in self.study.document.line_numbers:
                raise UnresolvableError
            message = f"`{name}` is not declared under `variables`."
            self.refuse("unknown-name", key, message, suggest_name(name, self.study.variables))
        if types and variable.type not in types:
            message = (
                f"`{name}` is {variable.type}, but `{self.entry['kind']}` needs it to be {format_list(types, 'or')}."
            )
            if not remedy and types == ("binary",):
                remedy = f"Derive a binary variable with its cutoff, such as `{{type: binary, from: {name} >= ...}}`."
            self.refuse("wrong-type", key, message, remedy or "Name another variable, or choose another kind.")
        self.used[name] = variable
        if key and (key if isinstance(key, str) else key[0]) in _COVARIATE_KEYS:
            self.covariates.add(name)
        return variable

    def require_keys(self, *keys: str) -> None:
        if absent := [f"`{key}`" for key in keys if key not in self.entry]:
            self.refuse(
                "schema", (), f"`analyses.{self.name}` lacks {format_list(absent)}.", f"Add {format_list(absent)}."
            )

    def forbid_keys(self, *keys: str, because: str) -> None:
        """Refuse keys that would have no effect. `because` completes "`key` does not apply ..."."""
        for key in keys:
            if key in self.entry:
                self.refuse("schema", key, f"`{key}` does not apply {because}.", "Remove it.")

    def resolve_variable(self, key: str, *types: VariableType, remedy: str = "") -> Variable:
        self.require_keys(key)
        return self.resolve_named_variable(self.entry[key], key, *types, remedy=remedy)

    def resolve_variables(self, key: str, *types: VariableType, remedy: str = "") -> list[Variable]:
        self.require_keys(key)
        return [
            self.resolve_named_variable(name, (key, index), *types, remedy=remedy)
            for index, name in enumerate(self.entry[key])
        ]

    def resolve_reference(self) -> Variable:
        name = self.entry.get("reference", self.study.reference_standard.variable)
        if name is None:
            if ("reference_standard",) in self.study.document.invalid_paths:
                raise UnresolvableError
            message = f"`{self.name}` compares with a reference standard, but none is named."
            self.refuse("schema", (), message, "Add `reference_standard: {variable: ...}`, or `reference` here.")
        return self.resolve_named_variable(name, "reference", "binary")

    def resolve_level(self, variable: Variable, text: str, key: str | KeyPath) -> str:
        """Return the label of the level that `text` names by its label or its code."""
        if (index := find_level_index(variable, text)) is None:
            message = f"`{variable.name}` has no level `{text}`."
            self.refuse("unknown-name", key, message, suggest_name(text, variable.labels))
        return variable.labels[index]

    def get_included_levels(self, variable: Variable) -> list[str]:
        """Return the labels of `variable`, less those that the exclusions, `population` or `where` rule out."""
        values = self.study.document.values
        population = values.get("populations", {}).get(self.entry.get("population"), {})
        filters = [(False, entry.get("where")) for entry in (self.entry, population)]
        filters += [(True, entry["when"]) for entry in values.get("exclusions", ()) if entry]
        ruled_out = [
            find_levels_with_result(drops, text, variable, self.study.variables) for drops, text in filters if text
        ]
        return [label for label in variable.labels if not any(label in labels for labels in ruled_out)]

    def resolve_groups(self) -> tuple[Variable, tuple[str, ...]]:
        """Return `by` and the labels of `groups`. Two levels must be listed, as their order sets the sign."""
        by = self.resolve_variable("by", *CATEGORICAL, remedy="Make bands of it with `from` and `cuts`.")
        if "groups" not in self.entry and len(by.levels) <= 2:
            message = f"`{self.name}` must say which level of `{by.name}` comes first."
            exposed_first = ", ".join(sorted(by.labels, key=lambda label: _is_unexposed(by, label)))
            self.refuse("schema", "by", message, f"Add `groups: [{exposed_first}]`: first minus second.")
        labels = [
            self.resolve_level(by, text, ("groups", index))
            for index, text in enumerate(self.entry.get("groups", by.labels))
        ]
        if len(set(labels)) < len(labels):
            self.refuse("schema", "groups", "`groups` names one level twice.", "Remove one.")
        return by, tuple(labels)

    def list_claims(self) -> list[tuple[str, str]]:
        """Return the role and the estimate name of each hypothesis about this analysis."""
        entries = self.study.document.values.get("hypotheses", {}).values()
        named = ((entry["role"], *entry["estimate"].partition(".")) for entry in entries)
        return [(role, estimate) for role, analysis, _, estimate in named if analysis == self.name]

    def has_margin(self, estimate: str, null: float) -> bool:
        """Return whether a hypothesis tests `estimate` against a value other than `null`."""
        entries = self.study.document.values.get("hypotheses", {}).values()
        claims = [entry.get("claim") for entry in entries if entry["estimate"] == f"{self.name}.{estimate}"]
        forms = (item for claim in claims if isinstance(claim, Mapping) for item in claim.items())
        return any(form != "half_width" and value != null for form, value in forms)

    def resolve_method(self, *allowed: str, situation: str = "here") -> str:
        """Return the declared `method`, or the first of `allowed`."""
        method: str = self.entry.get("method", allowed[0])
        if method not in allowed:
            choices = format_list((f"`{choice}`" for choice in allowed), "or")
            self.refuse("wrong-type", "method", f"The method `{method}` does not apply {situation}.", f"Use {choices}.")
        return method

    @property
    def cluster_variable(self) -> str | None:
        """The variable whose randomized clusters hold the participants. None where the rows' id is the cluster."""
        name = self.study.design.cluster_variable
        return None if name == self.study.participant_id else name

    def repeats_participants(self) -> bool:
        """Return whether analysed rows can share an id. They cannot if all variables in `used` are per participant."""
        return self.clustered and not all(variable.per_participant for variable in self.used.values())

    def shares_participants(self) -> bool:
        """Return whether rows are clustered, by participant or by randomized cluster. Name the variables first."""
        return self.cluster_variable is not None or self.repeats_participants()

    def shares_randomized_clusters(self) -> bool:
        """Return whether the clusters of `shares_participants` are those that were randomized."""
        return self.study.design.is_cluster_randomized and self.shares_participants()

    def refuse_clusters(
        self, what: str, remedy: str = "Add `unit: participant` to analyse one value for each.", key: str = "method"
    ) -> None:
        if self.cluster_variable:
            message = f"{what} has no valid form where `design.allocation.cluster` randomizes whole clusters."
            if "`unit: participant`" in remedy:  # participants would still share a cluster
                remedy = "Choose an analysis that allows for clusters."
            self.refuse("unclustered-method", key, message, remedy)
        if self.shares_participants():
            message = f"{what} has no valid form for rows that share a participant."
            self.refuse("unclustered-method", key, message, remedy)

    def resolve_case_variables(self, across: tuple[str, ...]) -> tuple[str, ...]:
        """Return the variables that identify a case: those of `unit` or `data.key`, without `across`."""
        if self.study.participant_id is None or not self.study.design.is_clustered:
            message = f"`{self.name}` reads a row for each reading, but the design has a row for each participant."
            self.refuse("schema", (), message, "Set `design.unit: reading`, and declare an `id` variable for the case.")
        unit = self.entry["unit"] if self.rolls_up else self.study.key
        within = [] if unit == "participant" else [name for name in unit if name not in across]
        return tuple(dict.fromkeys((self.study.participant_id, *within)))

    def set_pivot_clustering(self, across: tuple[str, ...]) -> None:
        """Readings of one case become one row, so only cases within a participant are clustered."""
        within = [self.study.variables.get(name) for name in self.resolve_case_variables(across)[1:]]
        self.clustered = any(variable is None or len(self.get_included_levels(variable)) != 1 for variable in within)
