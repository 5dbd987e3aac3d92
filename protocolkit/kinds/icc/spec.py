from __future__ import annotations

from typing import TypedDict

from protocolkit.estimation.method import index_methods
from protocolkit.estimation.readings_spec import BOOTSTRAP, BOOTSTRAP_METHOD, resolve_readings
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import NUMERIC, AnalysisSpec, Estimand

JACKKNIFE_METHODS = ("icc-jackknife", "icc-jackknife-clustered")
METHODS = index_methods(BOOTSTRAP_METHOD)


class Options(TypedDict):
    """Empty: the form is stored in `Analysis.method`."""


class Details(TypedDict):
    """Empty: this kind stores no details."""


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    ratings = resolve_readings(resolver, "raters", *NUMERIC, remedy="For categories or grades, use `kappa`.")
    form = resolver.entry.get("form", "absolute")
    rater_count = len(ratings.columns)
    assumed = resolver.assume.get("icc")
    is_clustered = resolver.shares_participants()
    if form != "absolute":
        resolver.forbid_keys("readers", because=f"to the `{form}` form, whose interval is the same either way")
    if is_clustered and resolver.entry.get("readers") == "random":
        message = "No interval here allows both for random readers and for rows that share a participant."
        resolver.refuse(
            "wrong-type", "readers", message, "Write `readers: fixed`, or roll rows up with `unit: participant`."
        )
    if is_random := resolver.entry.get("readers") == "random":
        resolver.forbid_keys("assume", because="to random readers, whose spread no assumption here describes")
    method = _select_method(resolver, form, is_clustered)
    variants = {
        "icc": (f"intraclass correlation of {ratings.subject}", "ICC of one reading", 1),
        "icc_average": (
            f"intraclass correlation of the mean of {rater_count} readings",
            f"ICC of the mean of {rater_count} readings",
            rater_count,
        ),
    }
    estimands = {
        name: Estimand(
            label=label,
            scale="index",
            method=method,
            test="icc-f" if form == "absolute" and method not in (BOOTSTRAP, *JACKKNIFE_METHODS) else None,
            null=0,
            main=name == "icc",
            assumed=assumed and averaged_count * assumed / (1 + (averaged_count - 1) * assumed),
            row=row,
        )
        for name, (label, row, averaged_count) in variants.items()
    }
    return AnalysisSpec(
        title=f"Reliability of {ratings.subject}",
        method=form,
        estimands=estimands,
        needs=ratings.columns,
        outcomes=ratings.columns,
        pivot=ratings.pivot,
        notes=(f"icc-{form}-random" if is_random else f"icc-{form}",),
        wording={"labels": ratings.labels},
    )


def _select_method(resolver: AnalysisResolver, form: str, is_clustered: bool) -> str:
    readers = resolver.entry.get("readers")
    if form == "absolute" and readers is None and resolver.list_claims():
        message = f"`{resolver.name}` has a hypothesis on absolute agreement, but does not set `readers`."
        remedy = (
            "Add `readers: fixed` for a claim about these raters, or `readers: random` for one about others like them."
        )
        resolver.refuse("schema", (), message, remedy)
    if readers:
        return "icc-random-raters" if readers == "random" else JACKKNIFE_METHODS[is_clustered]
    return BOOTSTRAP if is_clustered else "mcgraw-wong"
