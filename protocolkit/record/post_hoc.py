"""The partition of an amended plan into its prespecified and its post hoc analyses and hypotheses."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from protocolkit.plan.fingerprint import canonicalize_json, convert_plan_to_json
from protocolkit.plan.model import Hypothesis, Level, Plan, Variable
from protocolkit.protocol.expressions import parse_expression
from protocolkit.resolver.hypotheses import list_gates

POST_HOC_SUFFIX = "_post_hoc"

# The fields that affect no number, or are compared separately. Any other field counts, including future ones.
WORDING_KEYS = {
    "analyses": ("title", "label", "role", "notes", "assume", "unit", "estimands", "wording", "impossible"),
    "variables": ("label", "unit", "range"),  # another `definition` or `time_frame` is another outcome
    "hypotheses": ("statement", "rationale", "beta"),
}


def extract_numeric_settings(section: str, entry: Mapping[str, Any]) -> object:
    """Return the fields of `entry`, from `section` of a Plan's JSON, that affect numerical results."""
    methods = {
        name: [estimand.get(key) for key in ("method", "test", "null", "confidence")]
        for name, estimand in entry.get("estimands", {}).items()
    }
    return {key: value for key, value in entry.items() if key not in WORDING_KEYS[section]}, methods


class _Dependencies:
    """The settings on which the numbers of a plan's analyses and hypotheses depend, in a comparable form."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.values = canonicalize_json(convert_plan_to_json(plan))

    def collect_for_variables(self, names: Iterable[str], expressions: Iterable[str | None] = ()) -> dict[str, Any]:
        pending = [*names, *(name for text in expressions if text for name in parse_expression(text).iter_names())]
        settings: dict[str, Any] = {}
        while pending:
            if (name := pending.pop()) in self.plan.variables and name not in settings:
                settings[name] = extract_numeric_settings("variables", self.values["variables"][name])
                if formula := self.plan.variables[name].formula:
                    pending.extend(parse_expression(formula).iter_names())
        return settings

    def collect_for_analysis(self, name: str) -> object:
        plan = self.plan
        analysis = self.plan.analyses[name]
        population = plan.populations[analysis.population].where if analysis.population else None
        identifiers = (plan.participant_id or "", plan.design.cluster_variable or "")
        names = (*analysis.variables, *analysis.subgroups, *(analysis.rolled_up_to or ()), *identifiers)
        return (
            extract_numeric_settings("analyses", self.values["analyses"][name]),
            self.collect_for_variables(names, (analysis.where, population, *(rule.when for rule in plan.exclusions))),
            {(parse_expression(rule.when), rule.unit) for rule in plan.exclusions},
            population and parse_expression(population),
            (plan.data, plan.confidence, plan.seed, plan.design.is_clustered, plan.design.is_case_control),
            (plan.design.is_cluster_randomized, identifiers),
        )

    def collect_for_hypothesis(self, name: str) -> object:
        plan = self.plan
        hypothesis = self.plan.hypotheses[name]
        settings = extract_numeric_settings("hypotheses", self.values["hypotheses"][name])
        timing = plan.design.interim and (plan.design.interim, plan.participants.planned)
        return settings, self.collect_for_analysis(hypothesis.analysis), timing


def _has_same_multiplicity(hypothesis: Hypothesis, old: Plan, new: Plan) -> bool:
    """Return whether `hypothesis` keeps its rule, gates and family from `old` to `new`. The family may grow."""
    if not hypothesis.is_test:
        return True
    before, after = ({other.name for other in plan.list_family(hypothesis.role)} for plan in (old, new))
    old_gates, new_gates = (
        set(list_gates(p.hypotheses[hypothesis.name], p.hypotheses, p.multiplicity)) for p in (old, new)
    )
    same_rule = old.multiplicity == new.multiplicity or len(before) == 1 or hypothesis.role != "primary"
    return same_rule and before <= after and old_gates == new_gates & set(old.hypotheses)


@dataclass(frozen=True)
class PlanPartition:
    prespecified: Plan
    amended: Plan | None  # what must be run besides, under names that do not clash
    analyses: Mapping[str, str | None]  # those that are post hoc, each with the name of what it amends
    hypotheses: Mapping[str, str | None]

    def list_plans(self) -> list[Plan]:
        return [self.prespecified, *([self.amended] if self.amended else [])]


def partition_plan(old: Plan, new: Plan) -> PlanPartition:
    """Partition `new`, the amended plan, against `old`, the prespecified one."""
    before = _Dependencies(old)
    after = _Dependencies(new)
    same_analyses = {
        name
        for name in old.analyses.keys() & new.analyses
        if before.collect_for_analysis(name) == after.collect_for_analysis(name)
    }
    same_hypotheses = {
        name
        for name in old.hypotheses.keys() & new.hypotheses
        if before.collect_for_hypothesis(name) == after.collect_for_hypothesis(name)
        and _has_same_multiplicity(old.hypotheses[name], old, new)
    }
    same_variables = {
        name
        for name in old.variables.keys() & new.variables
        if before.collect_for_variables([name]) == after.collect_for_variables([name])
    }
    analyses = _assign_post_hoc_names(old.analyses, new.analyses, same_analyses)
    hypotheses = _assign_post_hoc_names(old.hypotheses, new.hypotheses, same_hypotheses)
    return PlanPartition(
        _apply_amended_wording(old, new, same_analyses, same_variables),
        _build_post_hoc_plan(new, analyses, hypotheses) if analyses or hypotheses else None,
        {renamed: name if name != renamed else None for name, renamed in analyses.items()},
        {renamed: name if name != renamed else None for name, renamed in hypotheses.items()},
    )


def _assign_post_hoc_names(old: Mapping[str, Any], new: Mapping[str, Any], unchanged_names: set[str]) -> dict[str, str]:
    """Return a name for each entry of `new` that is not in `unchanged_names`. No name of `old` is reused."""
    names: dict[str, str] = {}
    for name in (name for name in new if name not in unchanged_names):
        renamed = name
        while renamed in old or (renamed != name and (renamed in new or renamed in names.values())):
            renamed += POST_HOC_SUFFIX
        names[name] = renamed
    return names


def _apply_amended_wording(old: Plan, new: Plan, analyses: set[str], variables: set[str]) -> Plan:
    """Return `old` with the authors, ethics and labels of `new`. Its objective and its roles stay."""
    references = {**old.front.references, **new.front.references}
    return replace(
        old,
        front=replace(new.front, objective=old.front.objective, references=references),
        ethics=new.ethics,
        accepted={**old.accepted, **new.accepted},
        variables={
            name: replace(new.variables[name], range=entry.range) if name in variables else entry
            for name, entry in old.variables.items()
        },
        analyses={
            name: replace(new.analyses[name], role=entry.role, assume=entry.assume) if name in analyses else entry
            for name, entry in old.analyses.items()
        },
    )


def _build_post_hoc_plan(new: Plan, analyses: Mapping[str, str], hypotheses: Mapping[str, str]) -> Plan:
    """Return the part of `new` to run post hoc. If a hypothesis is post hoc, all are run, for multiplicity."""
    claims = [
        replace(
            claim,
            name=hypotheses.get(claim.name, claim.name),
            analysis=analyses.get(claim.analysis, claim.analysis),
            after=tuple(hypotheses.get(gate, gate) for gate in claim.after),
        )
        for claim in (new.hypotheses.values() if hypotheses else ())
    ]
    needed = {*analyses.values(), *(claim.analysis for claim in claims)}
    renamed = (replace(entry, name=analyses.get(name, name)) for name, entry in new.analyses.items())
    return replace(
        new,
        design=new.design if claims else replace(new.design, interim=None),
        analyses={entry.name: entry for entry in renamed if entry.name in needed},
        hypotheses={claim.name: claim for claim in claims},
    )


def apply_amended_data_settings(old: Plan, new: Plan) -> Plan:
    """Return `old` with the headers, codes and ranges of `new`, for a data file that `old` cannot read."""

    def amend_variable(variable: Variable) -> Variable:
        amended = new.variables.get(variable.name)
        if amended is None or variable.formula or amended.formula or amended.type != variable.type:
            return variable
        codes = {level.label: level.codes for level in amended.levels}
        is_relabelled = not set(variable.labels) <= set(codes)
        added = [text for level in amended.levels if level.label not in variable.labels for text in level.spellings]
        return replace(
            variable,
            column=amended.column,
            range=amended.range,
            recode=amended.recode,
            indeterminate=amended.indeterminate,
            missing=amended.missing if is_relabelled else (*amended.missing, *added),
            levels=variable.levels if is_relabelled else tuple(Level(label, codes[label]) for label in variable.labels),
        )

    key = new.data.key if set(new.data.key) <= set(old.variables) else old.data.key
    variables = {name: amend_variable(variable) for name, variable in old.variables.items()}
    return replace(old, data=replace(new.data, key=key), variables=variables)
