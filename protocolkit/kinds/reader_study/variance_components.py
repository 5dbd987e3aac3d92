"""The Obuchowski-Rockette variance components that a reader study's `assume` implies."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist, fmean
from typing import Any

from protocolkit.estimation.diagnostic_spec import list_assumed_aucs
from protocolkit.estimation.sizing.formulas import format_value
from protocolkit.estimation.sizing.model import SizingError

# The SD of the readers' AUCs, and that of the modality-by-reader interaction.
READER_SDS = {"small": (0.02, 0.01), "moderate": (0.03, 0.02), "large": (0.05, 0.04)}
CORRELATIONS = (0.5, 0.35, 0.3)  # Cov1, Cov2 and Cov3 as proportions of the error variance


@dataclass(frozen=True)
class ContrastVariances:
    """The variances of one reader's value or difference. Case variances are scaled to a study of one case."""

    between: float
    error: float
    covariance: float  # the covariance of two readers' errors
    symbols: tuple[str, str, str]


@dataclass(frozen=True)
class VarianceComponents:
    """`error` and the covariances are multiplied by the number of cases."""

    reader: float | None
    interaction: float
    error: float
    cov1: float
    cov2: float
    cov3: float
    source_note: str

    @classmethod
    def from_assumptions(cls, assume: Mapping[str, Any]) -> VarianceComponents:
        if pilot := assume.get("pilot"):
            error, cov1, cov2, cov3 = (pilot["cases"] * pilot[key] for key in ("var_error", "cov1", "cov2", "cov3"))
            origin = f"The pilot's error variance and covariances are multiplied by its {pilot['cases']} cases"
            return cls(pilot.get("var_r"), pilot["var_tr"], error, cov1, cov2, cov3, origin)
        prevalence = assume["prevalence"]
        area = fmean(list_assumed_aucs(assume))
        a = 1.414 * NormalDist().inv_cdf(area)
        odds = prevalence / (1 - prevalence)
        error = 0.0099 * math.exp(-(a**2) / 2) * (5 * a**2 + 8 + (a**2 + 8) * odds) / prevalence
        reader, interaction = READER_SDS[assume["variability"]] if "variability" in assume else (0.0, 0.0)
        cov1, cov2, cov3 = (error * correlation for correlation in CORRELATIONS)
        origin = (
            f"Without a pilot, Var is Obuchowski's binormal variance for one case "
            f"at an AUC of {format_value(area)}, and the "
            f"covariances are {', '.join(map(format_value, CORRELATIONS))} times it"
        )
        return cls(reader**2, interaction**2, error, cov1, cov2, cov3, origin)

    def format_lines(self) -> tuple[str, str]:
        names = ("VarR", "VarTR", "Var", "Cov1", "Cov2", "Cov3")
        values = (self.reader, self.interaction, self.error, self.cov1, self.cov2, self.cov3)
        terms = (
            f"{name} = {format_value(value)}" for name, value in zip(names, values, strict=True) if value is not None
        )
        return self.source_note, ", ".join(terms)

    def compute_difference_variances(self) -> ContrastVariances:
        symbols = "2 VarTR", "2 (Var − Cov1)", "2 max(Cov2 − Cov3, 0)"
        return ContrastVariances(
            2 * self.interaction, 2 * (self.error - self.cov1), 2 * max(self.cov2 - self.cov3, 0), symbols
        )

    def compute_modality_variances(self, is_random: bool, against_algorithm: bool) -> ContrastVariances:
        """Return the variances of one modality. An algorithm has a reader's error variance, and covariance Cov3."""
        if self.reader is None and is_random:
            raise SizingError("This claim depends on how much readers differ. Add `var_r` to `assume.pilot`.")
        between = (self.reader or 0) + self.interaction
        covariance = max(self.cov2, 0)
        if not against_algorithm:
            return ContrastVariances(between, self.error, covariance, ("VarR + VarTR", "Var", "Cov2"))
        algorithm_variance = self.error - 2 * min(self.cov3, covariance)
        return ContrastVariances(
            between,
            self.error + algorithm_variance,
            covariance + algorithm_variance,
            ("VarR + VarTR", "2 (Var − Cov3)", "Var + Cov2 − 2 Cov3"),
        )
