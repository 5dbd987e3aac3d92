"""One package for each kind of analysis. Other packages reach a kind only through `KINDS` and `get_kind`."""

from collections.abc import Mapping, Sequence
from typing import Any

from protocolkit.diagnostics import Finding, StudyError
from protocolkit.kinds import (
    accuracy,
    bland_altman,
    compare_accuracy,
    compare_groups,
    compare_paired,
    correlation,
    describe,
    icc,
    kappa,
    mean,
    measurement_error,
    meta_accuracy,
    meta_effect,
    proportion,
    reader_study,
    reference_interval,
    regression,
    repeatability,
    roc,
    survival,
)
from protocolkit.kinds.interface import Kind
from protocolkit.plan.model import Plan

_ALL_KINDS: tuple[Kind[Any, Any], ...] = (
    accuracy.KIND,
    bland_altman.KIND,
    compare_accuracy.KIND,
    compare_groups.KIND,
    compare_paired.KIND,
    correlation.KIND,
    describe.KIND,
    icc.KIND,
    kappa.KIND,
    mean.KIND,
    measurement_error.KIND,
    meta_accuracy.KIND,
    meta_effect.KIND,
    proportion.KIND,
    reader_study.KIND,
    reference_interval.KIND,
    regression.KIND,
    repeatability.KIND,
    roc.KIND,
    survival.KIND,
)
KINDS: Mapping[str, Kind] = {kind.name: kind for kind in _ALL_KINDS}


def get_kind(name: str) -> Kind:
    """Return the kind `name`. Raise StudyError if it is unknown, which only a stored plan can cause."""
    if name not in KINDS:
        message = f"The stored plan has an analysis of `kind: {name}`, which this release does not have."
        raise StudyError(Finding(rule="damaged-record", message=message, remedy="Upgrade protocolkit."))
    return KINDS[name]


def list_reading_designs(plan: Plan) -> list[tuple[Sequence[str], Sequence[str]]]:
    """Return the readers and the modalities of each analysis of `plan` that has a reading design."""
    return [
        get_design(analysis)
        for analysis in plan.analyses.values()
        if (get_design := get_kind(analysis.kind).load_spec().get_reading_design)
    ]
