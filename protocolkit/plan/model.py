"""The Plan: a frozen, serialisable study. It is the only input to everything above this package."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal, cast

from typing_extensions import TypeVar

from protocolkit.plan.study_description import (
    DataSettings,
    Design,
    Ethics,
    FrontMatter,
    IndexTest,
    Participants,
    ReferenceStandard,
)

# A kind's `options`, and its `details` in results.json. A kind may narrow each to a TypedDict.
OptionsT_co = TypeVar("OptionsT_co", bound=Mapping[str, Any], default=Mapping[str, Any], covariant=True)
DetailsT_co = TypeVar("DetailsT_co", bound=Mapping[str, Any], default=Mapping[str, Any], covariant=True)
# The same two for the interfaces that both accept and return them.
OptionsT = TypeVar("OptionsT", bound=Mapping[str, Any], default=Mapping[str, Any])
DetailsT = TypeVar("DetailsT", bound=Mapping[str, Any], default=Mapping[str, Any])

VariableType = Literal["id", "binary", "nominal", "ordinal", "count", "continuous", "date"]
CATEGORICAL: tuple[VariableType, ...] = ("binary", "nominal", "ordinal")
_COHORT_MEASURES = ("ppv", "npv", "accuracy", "prevalence", "proportion", "risk", "risk_ratio", "prediction")
NUMERIC: tuple[VariableType, ...] = ("continuous", "count")

# proportion and points print as percentages; probability (an AUC) and index (a kappa, a correlation) as decimals.
Scale = Literal["proportion", "points", "probability", "index", "ratio", "number", "count"]
SCALE_BOUNDS: Mapping[Scale, tuple[float, float]] = {
    "proportion": (0, 1),
    "points": (-1, 1),
    "probability": (0, 1),
    "index": (-1, 1),
    "ratio": (0, math.inf),
    "number": (-math.inf, math.inf),
    "count": (0, math.inf),
}


@dataclass(frozen=True)
class Level:
    label: str
    codes: tuple[str, ...] = ()  # other spellings that a file may hold

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.label, *self.codes)


@dataclass(frozen=True, kw_only=True)
class Variable:
    name: str
    type: VariableType
    label: str
    column: str
    definition: str | None = None
    time_frame: str | None = None
    unit: str | None = None
    levels: tuple[Level, ...] = ()  # a binary variable's are (negative, positive)
    baseline: str | None = None
    range: tuple[float, float] | None = None  # of a date, in days since 1970
    missing: tuple[str, ...] = ()
    indeterminate: tuple[str, ...] = ()
    recode: Mapping[str, str] = field(default_factory=dict)
    per_participant: bool = False
    formula: str | None = None
    cuts: tuple[float, ...] = ()

    @property
    def labels(self) -> list[str]:
        return [level.label for level in self.levels]

    @property
    def event(self) -> str:
        """What a positive value of a binary variable is, in words: "pneumothorax", or "histology: malignant"."""
        positive = self.levels[1].label
        return self.label if positive.lower() in ("positive", "yes", "true", "1") else f"{self.label}: {positive}"


@dataclass(frozen=True)
class Safeguard:
    """A second interval, which a claim must pass too, where the usual one errs too often in small studies."""

    method: str
    claims: Literal["above", "below", "outward", "all"]  # outward: that an effect exceeds some size, either way

    def is_needed_by(self, claim: Claim, null: float | None) -> bool:
        if claim.form == "half_width":
            return False
        if self.claims == "outward" and null is not None:
            is_above = claim.form != "below" and claim.values[0] > null
            return is_above or (claim.form != "above" and claim.values[-1] < null)
        return self.claims == "all" or claim.form in (self.claims, "within", "differs_from")


@dataclass(frozen=True, kw_only=True)
class Estimand:
    """What one named estimate will be, known before any data exist."""

    label: str  # a noun phrase that can follow "the": "sensitivity of CT"
    scale: Scale
    method: str  # the id of the method behind its value and interval
    gives: Literal["interval", "value", "test"] = "interval"
    null: float | None = None  # its value under no effect
    test: str | None = None  # the id of its declared test, where that is not the one its interval inverts
    safeguard: Safeguard | None = None
    claim_method: str | None = None  # the id of the method that decides hypotheses, where that is not `method`
    unit: str | None = None
    main: bool = False  # whether subgroups, sensitivity analyses and the abstract show it
    confidence: float | None = None  # a level that its method fixes
    assumed: float | None = None  # its true value under the analysis's `assume`
    row: str | None = None  # its cell in a table that has a column for each test or group
    column: str | None = None


@dataclass(frozen=True)
class Pivot:
    """A row-per-reading layout: `value` is spread into one column for each joint level of `across`."""

    value: str
    across: tuple[str, ...]
    cells: tuple[tuple[str, ...], ...]  # the selected joint levels, by label

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(":".join((self.value, *cell)) for cell in self.cells)

    def build_variables(self, value: Variable) -> dict[str, Variable]:
        """Return a copy of the variable `value` for each of `columns`."""
        pairs = zip(self.columns, self.cells, strict=True)
        return {name: replace(value, name=name, label=", ".join(cell)) for name, cell in pairs}


@dataclass(frozen=True, kw_only=True)
class AnalysisSpec(Generic[OptionsT_co]):
    """The result of resolving a kind's own keys. The engine prepares the rows from this alone."""

    title: str  # the default heading
    method: str  # the protocol's `method`, or its default
    estimands: Mapping[str, Estimand]
    needs: tuple[str, ...]  # a row is left out if one of these is missing or indeterminate
    outcomes: tuple[str, ...] = ()  # the tests or outcomes, in the order of their contrast
    first_outcomes: tuple[str, ...] = ()  # the first side of the contrast, where it is more than the first outcome
    reference: str | None = None
    by: str | None = None
    groups: tuple[str, ...] = ()  # rows in other levels of `by` are left out
    indeterminate: str = "exclude"  # what becomes of such a result of a binary outcome
    has_extreme_cases: bool = False  # whether filling missing binary outcomes gives a best and a worst case
    default_rollup: str = "max"
    pivot: Pivot | None = None
    impossible: Mapping[str, str] = field(default_factory=dict)  # conditions that no row may meet, each with why
    notes: tuple[str, ...] = ()  # ids of further Methods sentences: fallbacks, checks, why this default
    options: OptionsT_co = field(default_factory=lambda: cast(OptionsT_co, {}))  # the kind's own, in JSON's types
    wording: Mapping[str, Any] = field(default_factory=dict)  # likewise, but only words: no number depends on them


@dataclass(frozen=True, kw_only=True)
class Analysis(AnalysisSpec[OptionsT_co]):
    name: str
    kind: str
    label: str
    role: str
    variables: tuple[str, ...]  # all that the kind reads
    where: str | None
    population: str | None
    if_missing: str
    subgroups: tuple[str, ...]
    unit: str  # what one analysed row is, as a noun
    rolled_up_to: tuple[str, ...] | None  # the variables that name a unit, the participant's id first
    rollup: str | None  # None unless the protocol names a `unit`: rows then must agree within a unit
    located: bool
    clustered: bool  # whether analysed rows can share a participant
    assume: Mapping[str, Any] | None

    def uses_method(self, method: str) -> bool:
        return any(estimand.method == method for estimand in self.estimands.values())


@dataclass(frozen=True)
class Claim:
    form: Literal["difference", "differs_from", "above", "below", "within", "half_width"]
    values: tuple[float, ...]  # for `difference`, no effect; empty for a test that has no value
    safeguard: str | None = None  # the id of its estimate's safeguard, if it needs that
    method: str | None = None  # its estimate's `claim_method`, which alone decides it

    @property
    def sides(self) -> int:
        return 2 if self.form in ("difference", "differs_from") else 1

    def compute_confidence_level(self, alpha: float) -> float:
        """Return the confidence level whose interval agrees with the test at `alpha`."""
        return 1 - 2 * alpha / self.sides

    def is_contradicted_by(self, value: float) -> bool:
        """Return whether `value` lies on the wrong side of a boundary."""
        is_low = self.form in ("above", "within") and value < self.values[0]
        return is_low or (self.form in ("below", "within") and value > self.values[-1])


@dataclass(frozen=True)
class Prior:
    family: Literal["beta", "normal", "log-normal"]
    parameters: tuple[float, float]  # the two shapes, or the mean and SD (of the logarithm, if log-normal)


@dataclass(frozen=True, kw_only=True)
class Hypothesis:
    name: str
    statement: str
    analysis: str
    estimate: str
    claim: Claim
    role: str
    alpha: float  # the level of its test before multiplicity, already halved if one-sided
    beta: float
    rationale: str | None = None
    expected: Literal["higher", "lower"] | None = None  # the side of a two-sided claim that its statement asserts
    after: tuple[str, ...] = ()
    negligible: tuple[float, float] | None = None
    priors: Mapping[str, Prior] = field(default_factory=dict)

    @property
    def is_test(self) -> bool:
        return self.claim.form != "half_width"


@dataclass(frozen=True, kw_only=True)
class Exclusion:
    reason: str
    when: str
    stage: str
    unit: str | None = None


@dataclass(frozen=True)
class Population:
    where: str
    expected: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Plan:
    front: FrontMatter
    design: Design
    participants: Participants
    index_tests: Mapping[str, IndexTest]
    reference_standard: ReferenceStandard
    ethics: Ethics
    data: DataSettings
    variables: Mapping[str, Variable]
    participant_id: str | None
    exclusions: tuple[Exclusion, ...]
    populations: Mapping[str, Population]
    alpha: float
    beta: float
    confidence: float
    multiplicity: str
    seed: int
    accepted: Mapping[str, str]
    analyses: Mapping[str, Analysis]
    hypotheses: Mapping[str, Hypothesis]

    def get_estimand(self, hypothesis: Hypothesis) -> Estimand:
        return self.analyses[hypothesis.analysis].estimands[hypothesis.estimate]

    def list_claimed_estimates(self, analysis: Analysis) -> set[str]:
        """Return the estimates of `analysis` that a hypothesis names."""
        return {entry.estimate for entry in self.hypotheses.values() if entry.analysis == analysis.name}

    def compute_analysed_proportion(self, analysis: Analysis) -> float:
        """Return the proportion of enrolled participants that `analysis` is expected to include."""
        population = self.populations[analysis.population].expected if analysis.population else 1
        loss = self.participants.expected_loss if analysis.if_missing == "exclude" else 0
        return population * (1 - loss)

    def requires_cohort(self, hypothesis: Hypothesis) -> bool:
        """Return whether `hypothesis` is about a measure that case-control sampling cannot estimate."""
        measure = hypothesis.estimate.partition(".")[0].removeprefix("unadjusted_").removesuffix("_difference")
        return bool(self.analyses[hypothesis.analysis].options.get("case_control")) and measure in _COHORT_MEASURES

    def get_index_test_label(self, name: str) -> str:
        """Return the label of the variable called `name`, or else `name` itself."""
        return self.variables[name].label if name in self.variables else name.replace("_", " ")

    def list_family(self, role: str) -> list[Hypothesis]:
        """Return the tests of `role`, which share alpha."""
        return [hypothesis for hypothesis in self.hypotheses.values() if hypothesis.role == role and hypothesis.is_test]

    def compute_initial_alpha(self, hypothesis: Hypothesis) -> float:
        """Return the level of `hypothesis` after multiplicity, before any other passes its alpha on."""
        return self.compute_alpha_steps(hypothesis)[0]

    def compute_alpha_steps(self, hypothesis: Hypothesis) -> tuple[float, ...]:
        """Return the level of `hypothesis` once 0, 1, ... others of its family are rejected. Only Holm has several."""
        rule = self.multiplicity if hypothesis.role == "primary" else "holm"
        if not hypothesis.is_test or rule not in ("holm", "bonferroni"):
            return (hypothesis.alpha,)
        family_size = len(self.list_family(hypothesis.role))
        return tuple(hypothesis.alpha / (family_size - step) for step in range(family_size if rule == "holm" else 1))
