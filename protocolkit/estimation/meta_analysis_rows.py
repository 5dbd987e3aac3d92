"""Study labels and duplicate detection for both kinds of meta-analysis."""

from __future__ import annotations

import numpy as np

from protocolkit.estimation.sample import Sample
from protocolkit.plan.model import Analysis
from protocolkit.stats.numerics import Array

REPEATED_STUDY = "a study has several rows, which are not independent; keep one for each with `where`"
INVALID_STUDY_VALUES = "a study has figures that cannot be right, such as more events than participants or no variance"


def list_study_labels(sample: Sample, analysis: Analysis) -> list[str]:
    """Return the study name of each row, for a batch of one."""
    name = analysis.options["study"]
    labels = sample.variables[name].labels
    return [labels[code] if labels else f"Study {code + 1}" for code in sample[name][0].astype(int)]


def has_repeated_studies(sample: Sample, analysis: Analysis) -> Array | bool:
    if not analysis.options["may_repeat"]:
        return False
    codes = np.sort(np.where(sample.weights > 0, sample[analysis.options["study"]], np.nan), axis=-1)
    return np.asarray(np.any(np.diff(codes, axis=-1) == 0, axis=-1))
