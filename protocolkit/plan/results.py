"""The types of the parts of results.json. A number is None where it is not finite, or is withheld.

The values are plain dictionaries, so the order in which code inserts keys is the order in the file.
"""

from collections.abc import Mapping
from typing import Any, Literal, NotRequired, Required, TypedDict

Section = Literal["analyses", "hypotheses"]
Verdict = Literal["supported", "not-supported", "contradicted", "not-tested", "continue"]
InterimDecision = Literal["continue", "stop", "final"]
Conclusion = Literal[
    "important", "real-possibly-important", "real-but-unimportant", "no-important-effect", "inconclusive"
]

SECTIONS: tuple[Section, ...] = ("analyses", "hypotheses")


class EstimateResult(TypedDict, total=False):
    value: float | None
    lower: float | None
    upper: float | None
    p: float | None
    count: float
    total: float
    statistic: float
    df: float | list[float | None]
    se: float
    log_se: float  # replaces `se` for a ratio
    method: Required[str]
    test: str  # the method id of a separately declared test
    p_is_bound: bool  # `p` is the smallest that the number of resamples allows
    infinite: list[str]  # the keys that are None because they are infinite
    reason: str  # why a number is None
    withheld: bool


class InteractionResult(TypedDict):
    p: float | None
    statistic: NotRequired[float | None]
    df: NotRequired[int]
    method: str
    levels_compared: NotRequired[int]
    reason: NotRequired[str]


class UnitCounts(TypedDict):
    n: int
    participants: int
    clusters: NotRequired[int]


class SubgroupLevelResult(UnitCounts):
    estimates: dict[str, EstimateResult]
    withheld: NotRequired[bool]


class SubgroupResult(TypedDict):
    levels: dict[str, SubgroupLevelResult]  # by label
    interaction: dict[str, InteractionResult]  # by estimate name
    unknown: int  # the number of units without a level


class SensitivityResult(TypedDict):
    """The main estimates under another policy for indeterminate or missing values."""

    n: int
    estimates: dict[str, EstimateResult]


class LevelCounts(TypedDict, total=False):
    """Counts by label: of the compared groups, and of the randomized arms if those are another variable."""

    groups: dict[str, int]
    group_participants: dict[str, int]
    group_clusters: dict[str, int]
    arms: dict[str, int]
    arm_participants: dict[str, int]
    arm_clusters: dict[str, int]


class SampleCounts(UnitCounts, LevelCounts):
    left_out: dict[str, int]  # by cause
    missing: dict[str, int]  # by variable
    indeterminate: dict[str, int]  # by variable


class Provenance(TypedDict, total=False):
    """The relation of an analysis or a hypothesis to the lock. A run adds these keys to the engine's result."""

    prespecified: bool
    amends: str  # the name of the prespecified entry that this one amends
    corrected: bool


CrossTable = dict[str, dict[str, int]]  # counts by test result, then by reference result


class AnalysisResult(SampleCounts, Provenance):
    kind: str
    method: str
    role: str
    unit: str
    estimates: dict[str, EstimateResult]
    details: NotRequired[Mapping[str, Any]]  # each kind declares its own type
    cross_tables: NotRequired[dict[str, CrossTable]]  # by test
    subgroups: NotRequired[dict[str, SubgroupResult]]  # by variable
    if_indeterminate: NotRequired[dict[str, SensitivityResult]]  # by policy
    if_missing: NotRequired[dict[str, SensitivityResult]]  # by extreme case


class IntervalResult(TypedDict):
    level: float
    lower: float | None
    upper: float | None


class PosteriorResult(TypedDict):
    value: float | None
    lower: float | None
    upper: float | None
    family: NotRequired[str]
    parameters: NotRequired[list[float | None]]
    probability: float | None  # of the claim
    probability_above: NotRequired[float | None]  # these two replace `probability` for a two-sided claim
    probability_below: NotRequired[float | None]
    reason: NotRequired[str]


class BoundaryResult(TypedDict):
    """The test of one hypothesis against its group-sequential boundary."""

    information: float
    fractions: list[float]  # the information fraction of each look
    z: list[float]  # the boundary at each look
    sides: int
    nominal_alpha: float
    observed_z: float | None
    crossed: bool


class HypothesisResult(Provenance, total=False):
    estimate: Required[str]  # ANALYSIS.ESTIMATE
    role: Required[str]
    type: Required[str]
    verdict: Required[Verdict]
    p: float | None
    alpha: float
    adjusted_p: float | None
    p_is_bound: bool
    half_width: float | None  # replaces `p` for a claim of precision
    reason: str
    method: str  # with `value`, only if the claim has its own method
    value: float | None
    interval: IntervalResult  # only if it can differ from the interval of the estimate
    safeguard: str
    test_and_interval_disagree: bool
    adjusted_interval: IntervalResult
    interim: BoundaryResult
    direction: Literal["higher", "lower"]
    conclusion: Conclusion | None
    posterior: dict[str, PosteriorResult]  # by the name of the prior


class InterimResult(TypedDict):
    look: int
    looks: int
    boundary: str
    decision: InterimDecision
    stopped_early: NotRequired[bool]


class Departure(TypedDict):
    code: str
    what: str
    planned: str
    actual: str
    reason: str | None
    version: int | None
    fault: NotRequired[str]
    # These four describe an earlier analysis.
    date: NotRequired[str]
    rows: NotRequired[int | None]
    look: NotRequired[int | None]
    data: NotRequired[str]


class AmendmentRecord(TypedDict):
    version: int
    reason: str | None
    sha256: str
    after_data: bool
    changes: list[str]


class ProtocolRecord(TypedDict):
    sha256: str
    locked: bool
    version: int | None
    prespecified_version: int | None
    prespecified_sha256: str | None
    amendments: list[AmendmentRecord]


class DataRecord(TypedDict):
    sha256: str
    rows: int
    adjustments: dict[str, int]
    simulated: NotRequired[bool]


class PostHocRecord(TypedDict):
    flow: Mapping[str, Any]
    confidence: float


class DecisionValues(TypedDict):
    interim: NotRequired[InterimResult]
    hypotheses: dict[str, HypothesisResult]


class StudyValues(DecisionValues):
    """The keys of results.json that the engine computes."""

    flow: Mapping[str, Any]
    analyses: dict[str, AnalysisResult]


class RunValues(StudyValues):
    """The whole of results.json, before a look that continues withholds most of `analyses`."""

    protocol: ProtocolRecord
    data: DataRecord
    software: dict[str, str]
    departures: list[Departure]
    post_hoc: NotRequired[PostHocRecord]
