"""The structure that `size --json` prints. Locks store it, so no key may be renamed."""

from typing import Literal, NotRequired, TypedDict


class ClusterCounts(TypedDict, total=False):
    """The counts that only a cluster-randomized trial has."""

    clusters: int
    group_clusters: dict[str, int]  # by arm
    people: int  # where the row id is the cluster, so that `participants` counts clusters


class Enrolment(ClusterCounts):
    participants: int


class Assumption(TypedDict):
    key: str  # in `assume`
    name: str
    value: str


class FormulaSize(TypedDict):
    name: str
    n: int
    steps: list[str]


class InflationStep(TypedDict):
    cause: str
    words: str
    factor: float
    working: str
    result: float  # the unrounded size after this step


class WhatIf(Enrolment):
    change: str
    n: int


class Choice(ClusterCounts):
    """The size for one `value` of a design parameter. The counts are None if no size reaches the target."""

    value: int
    n: int | None
    participants: int | None


class CurvePoint(TypedDict):
    participants: int
    power: NotRequired[float]  # for a test
    half_width: NotRequired[float]  # for a precision claim


class EventCounts(TypedDict):
    planned: int  # `design.interim.events`
    needed: int  # for the target power
    expected: int  # from the enrolment


class InterimBoundaries(TypedDict):
    looks: list[float]  # information fractions
    z: list[float]
    inflation: float


class PlannedSize(TypedDict):
    """What `participants.planned` gives one hypothesis."""

    n: int
    detectable: NotRequired[float | None]  # for a test
    half_width: NotRequired[float | None]  # for a precision claim


class HypothesisSize(Enrolment):
    assumptions: list[Assumption]
    source: str | None
    caveats: list[str]
    cautions: list[str]
    true_value: float | None
    formula: FormulaSize
    n: int
    counts: str  # the unit of `n`, such as "participants with the disease"
    power: float | None  # at the planned size, or else at `participants`
    power_at_n: float | None
    found_by: Literal["distribution", "enumeration", "simulation", "large-sample"]
    simulated_studies: int
    inflations: list[InflationStep]
    what_ifs: list[WhatIf]
    choices: dict[str, list[Choice]]  # by key of `assume`
    curve: list[CurvePoint]
    # For a test:
    alpha: NotRequired[float]
    sides: NotRequired[int]
    target_power: NotRequired[float]
    # For a precision claim:
    confidence: NotRequired[float]
    half_width: NotRequired[float]
    # Where the design has them:
    dilution: NotRequired[str]
    events: NotRequired[EventCounts]
    interim: NotRequired[InterimBoundaries]
    at_planned: NotRequired[PlannedSize]


class JointSize(TypedDict):
    """The size at which all co-primary hypotheses succeed together."""

    participants: int
    target_power: float
    power: float
    powers: dict[str, float]  # by hypothesis
    found_by: Literal["simulation", "large-sample"]
    curve: list[CurvePoint]


class SizeTotals(ClusterCounts):
    participants: int | None  # `planned`, or else `needed`
    planned: int | None
    needed: int | None
    driven_by: str | None  # the hypothesis that sets `needed`
    joint: NotRequired[JointSize]
    groups: NotRequired[dict[str, int]]  # participants by arm


class StudySize(SizeTotals):
    hypotheses: dict[str, HypothesisSize]
    unsized: dict[str, str]  # by hypothesis, the reason why it has no size
