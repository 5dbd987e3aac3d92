"""What the engine adds to any kind: tests of interaction, and interim looks."""

from dataclasses import replace

import numpy as np

from benchmarks.validation.regions import agreement, diagnosis, means, models, proportions
from benchmarks.validation.simulation import ALPHA, Region, Rows
from protocolkit.engine.analyse import estimates_of, narrowed
from protocolkit.engine.claims import decide
from protocolkit.engine.interim import compute_planned_levels
from protocolkit.engine.subgroups import interactions


def _interaction(plan, sample, studies):
    """The first estimate in `truth`, in the two levels of `site`."""
    name, p_values = next(iter(studies.truth)), []
    analysis = narrowed(plan.analyses["it"], {name})
    for study in sample.each():
        levels = [next(study.where(study["site"] == level).each()) for level in (0, 1)]
        estimates = [estimates_of(level, analysis) for level in levels]
        p_values.append(interactions(levels, estimates, analysis, estimates_of)[name]["p"])
    p = np.array(p_values, dtype=float)
    return {f"interaction of {name}": {"answered": ~np.isnan(p), "above": p < ALPHA}}


def _subgroups(name, analysis, draw, grid, protocol=None):
    """A quarter of the participants against the rest; and with clusters also of the rows, which share participants."""

    def drawn(rows: Rows, within=False, **cell):
        studies = draw(rows, **cell)
        unit = np.arange(len(rows.owner)) if within else rows.owner
        return replace(studies, columns={**studies.columns, "site": (unit % 4 == 0)[None]})

    region = Region(name, analysis, drawn, grid, (80, 200), studies=500, protocol=protocol or {}, judge=_interaction)
    return region, replace(region, clustered=True, sizes=(30, 60), grid={**grid, "within": (False, True)}, studies=200)


def _looks(plan, sample, studies):
    """Whether any of three looks, at a third, two thirds and all of the rows, supports the hypothesis."""
    (hypothesis,), interim, rows = plan.hypotheses.values(), plan.design.interim, sample.weights.shape[1]
    analysis, supported = narrowed(plan.analyses["it"], {hypothesis.estimate}), False
    for number in range(1, len(interim.looks) + 1):
        seen = sample.where(np.arange(rows) % 3 < number)
        estimate = estimates_of(seen, analysis)[hypothesis.estimate]
        supported = supported | decide(plan, {"H": estimate}, compute_planned_levels(plan, number))["H"].supported
    events = {"above": supported} if hypothesis.claim.sides == 2 else {"above": supported, "below": False}
    return {hypothesis.estimate: {"answered": True, **events}}


def _sequential(boundary, estimate, claim, analysis, draw, grid):
    protocol = {
        "more": f"hypotheses: {{H: {{statement: It holds, estimate: it.{estimate}, claim: {claim}}}}}\n"
        "participants: {planned: 198}",
        "more_design": f"interim: {{looks: [0.333, 0.667, 1], boundary: {boundary}}}",
    }
    return Region(f"3 looks, {boundary}", analysis, draw, grid, (60, 120, 198), False, 4000, protocol, _looks)


def _at_margin(rows: Rows, p):
    return proportions.two(rows, (p - 0.1, p), False)


REGIONS = [
    *_subgroups("subgroups", "kind: proportion, variable: hit", proportions.one, {"p": (0.7, 0.9)}),
    *_subgroups(
        "subgroups",
        proportions.TWO_GROUPS,
        lambda rows, p: proportions.two(rows, p, False),
        {"p": ((0.5, 0.5), (0.2, 0.1))},
    ),
    *_subgroups(
        "subgroups",
        "kind: compare-paired, variables: [call1, call2]",
        proportions.paired,
        {"p": ((0.8, 0.8), (0.9, 0.8))},
    ),
    *_subgroups("subgroups", f"{means.TWO} y", lambda rows: means.two(rows, 0.5, 1), {}),
    *_subgroups("subgroups", "kind: roc, test: read1", diagnosis.area, {"auc": (0.75, 0.9)}, diagnosis.DIAGNOSTIC),
    _subgroups("subgroups", "kind: kappa, raters: [score1, score2]", agreement.scores, {"kappa": (0.5, 0.8)})[0],
    _subgroups(
        "subgroups",
        "kind: icc, raters: [read1, read2, read3]",
        agreement.reliability,
        {"icc": (0.7, 0.95), "offsets": (0,)},
    )[0],
    _subgroups("subgroups", "kind: correlation, variables: [x, y]", means.pearson, {"r": (0.3, 0.9)})[0],
    _subgroups("subgroups", models.SURVIVAL, models.survival, {"hazard_ratio": (0.5,)})[0],
    *(
        region
        for boundary in ("obrien-fleming", "pocock", "haybittle-peto", "spending-obrien-fleming", "spending-pocock")
        for region in (
            _sequential(
                boundary,
                "mean_difference",
                "difference",
                f"{means.TWO} y",
                means.two,
                {"first_share": (0.5,), "first_sd": (1,)},
            ),
            _sequential(
                boundary, "risk_difference", "{above: -0.1}", proportions.TWO_GROUPS, _at_margin, {"p": (0.6, 0.9)}
            ),
        )
    ),
]
