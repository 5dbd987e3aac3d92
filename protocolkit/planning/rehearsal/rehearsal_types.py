"""The structure that `rehearse --json` prints."""

from typing import Literal, TypedDict

from protocolkit.planning.size.size_types import Enrolment


class OperatingCharacteristics(TypedDict):
    power: float
    type_i_error: float | None  # the largest over the boundaries of the claim
    coverage: float | None
    bias: float | None


class HypothesisRates(OperatingCharacteristics):
    monte_carlo_error: OperatingCharacteristics
    supported: float | None  # the power after gatekeeping; None if a gate is not simulated
    not_estimable: float | None
    true_value: float | None
    bias_scale: Literal["log", "plain"]
    target_power: float | None
    alpha: float | None
    confidence: float | None


class InterimStops(TypedDict):
    stops: list[float]  # the proportion of studies that end at each look
    expected_participants: float


class StudyRates(TypedDict, total=False):
    all_primary: float  # the proportion of studies that support every primary hypothesis, if there are several
    interim: InterimStops


class RehearsalRates(Enrolment, StudyRates):
    replicates: int
    hypotheses: dict[str, HypothesisRates]
    unsized: dict[str, str]  # by hypothesis, the reason why it is not simulated


class RehearsalResult(RehearsalRates):
    warnings: list[str]
