"""What the reporting guidelines ask about, and whether a protocol answers it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from protocolkit.kinds import get_kind
from protocolkit.plan.model import Plan


@dataclass(frozen=True)
class Topic:
    """A checklist topic. If it has no `is_answered`, the report, `discussion.md` or `conduct.yaml` covers it."""

    key: str = ""  # the protocol's key that answers it
    is_answered: Callable[[Plan], object] | None = None
    heading: str | None = None  # where no key fits: the entry of `sections` that answers it


def _build_section_topic(heading: str) -> Topic:
    def has_section(plan: Plan) -> bool:
        return heading.casefold() in (section.strip().casefold() for section in plan.front.sections)

    return Topic(f"sections.{heading}", has_section, heading)


def _build_index_test_predicate(field: str) -> Callable[[Plan], bool]:
    return lambda plan: (
        bool(plan.index_tests) and all(getattr(test, field) not in (None, "") for test in plan.index_tests.values())
    )


def _has_defined_outcomes(plan: Plan) -> bool:
    names = {name for analysis in plan.analyses.values() if analysis.role == "primary" for name in analysis.outcomes}
    variables = [plan.variables[name] for name in names if name in plan.variables]
    return all(variable.definition or variable.formula for variable in variables)


def _is_sized(plan: Plan) -> bool:
    assumed = (plan.analyses[hypothesis.analysis].assume for hypothesis in plan.hypotheses.values())
    return plan.participants.planned is not None or any(assumed)


def _has_description(plan: Plan) -> bool:
    return any(get_kind(analysis.kind).tags.is_descriptive for analysis in plan.analyses.values())


def _has_other_analyses(plan: Plan) -> bool:
    return any(
        analysis.subgroups or analysis.role in ("sensitivity", "exploratory") for analysis in plan.analyses.values()
    )


TOPICS: Mapping[str, Topic] = {
    **dict.fromkeys(("title", "abstract", "version", "design", "protocol-access", "departures"), Topic()),
    **dict.fromkeys(("statistics", "populations", "missing-data", "indeterminate", "interim", "variables"), Topic()),
    **dict.fromkeys(
        ("flow", "results", "cross-table", "limitations", "discussion", "dates", "adverse-events", "delivery"), Topic()
    ),
    "background": Topic("background", lambda plan: plan.front.background),
    "objective": Topic("objective", lambda plan: plan.front.objective or plan.hypotheses),
    "investigators": Topic("investigators", lambda plan: plan.front.investigators),
    "registration": Topic("registration", lambda plan: plan.front.registration.registry or plan.front.registration.id),
    "funding": Topic("funding", lambda plan: plan.front.funding),
    "conflicts": Topic("conflicts", lambda plan: plan.front.conflicts),
    "data-sharing": Topic("data_sharing", lambda plan: plan.front.data_sharing),
    "timing": Topic("design.timing", lambda plan: plan.design.timing),
    "sampling": Topic("design.sampling", lambda plan: plan.design.sampling),
    "setting": Topic("design.setting", lambda plan: plan.design.setting),
    "allocation": Topic("design.allocation", lambda plan: plan.design.allocation),
    "blinding": Topic(
        "design.blinding", lambda plan: plan.design.blinding or _build_index_test_predicate("blinded_to")(plan)
    ),
    "eligibility": Topic("participants.inclusion", lambda plan: plan.participants.inclusion),
    "recruitment": Topic("participants.recruitment", lambda plan: plan.participants.recruitment),
    "sample-size": Topic("participants.planned", _is_sized),
    "index-tests": Topic("index_tests.NAME.description", _build_index_test_predicate("description")),
    "readers": Topic("index_tests.NAME.readers", _build_index_test_predicate("readers")),
    "test-blinding": Topic("index_tests.NAME.blinded_to", _build_index_test_predicate("blinded_to")),
    "reference": Topic("reference_standard.description", lambda plan: plan.reference_standard.description),
    "reference-rationale": Topic("reference_standard.rationale", lambda plan: plan.reference_standard.rationale),
    "reference-blinding": Topic(
        "reference_standard.blinded_to", lambda plan: plan.reference_standard.blinded_to is not None
    ),
    "interval": Topic(
        "reference_standard.max_interval_days", lambda plan: plan.reference_standard.max_interval_days is not None
    ),
    "interventions": Topic("interventions", lambda plan: plan.front.interventions),
    "schedule": Topic("schedule", lambda plan: plan.front.schedule),
    "outcomes": Topic("variables.NAME.definition", _has_defined_outcomes),
    "baseline": Topic("analyses.NAME: {kind: describe}", _has_description),
    "other-analyses": Topic("analyses.NAME.subgroups", _has_other_analyses),
    "harms": Topic("ethics.adverse_events", lambda plan: plan.ethics.adverse_events),
    "monitoring": Topic("ethics.monitoring", lambda plan: plan.ethics.monitoring),
    "approval": Topic("ethics.committee", lambda plan: plan.ethics.committee or plan.ethics.approval),
    "consent": Topic("ethics.consent", lambda plan: plan.ethics.consent or plan.ethics.waiver),
    "confidentiality": Topic("ethics.data_protection", lambda plan: plan.ethics.data_protection),
    "compensation": Topic("ethics.insurance", lambda plan: plan.ethics.insurance),
    "spectrum": _build_section_topic("Spectrum of disease"),
    "involvement": _build_section_topic("Patient and public involvement"),
    "dissemination": _build_section_topic("Dissemination"),
    "concealment": _build_section_topic("Allocation concealment"),
    "bias": _build_section_topic("Sources of bias"),
    "search": _build_section_topic("Search strategy"),
    "selection": _build_section_topic("Study selection"),
    "extraction": _build_section_topic("Data extraction"),
    "risk-of-bias": _build_section_topic("Risk of bias"),
}
