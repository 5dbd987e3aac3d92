"""The number needed to treat of a randomized trial, as Altman (BMJ 1998;317:1309) writes it.

It is the reciprocal of the printed risk difference, so that the two intervals agree.
"""

from __future__ import annotations

from dataclasses import replace

from protocolkit.kinds.compare_groups.spec import Details, Options
from protocolkit.plan.hypothesis_text import classify_claim
from protocolkit.plan.model import Hypothesis
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Table
from protocolkit.presentation.contrasts import format_group
from protocolkit.presentation.grammar import join_sentences
from protocolkit.presentation.number_format import format_fixed

NAME = "number_needed_to_treat"
_DIFFERENCE = "risk_difference"


def is_printed(context: AnalysisContext[Options, Details]) -> bool:
    """Return whether the analysis compares randomized arms, whose risks differ."""
    design = context.plan.design
    is_by_arm = design.allocation is None or design.allocation.variable in (None, context.analysis.by)
    is_trial = design.type == "randomized-trial" and is_by_arm
    return is_trial and NAME in context.estimates and bool(context.get_value(_DIFFERENCE))


def _get_beneficial_sign(context: AnalysisContext[Options, Details]) -> int | None:
    """Return the sign of a beneficial risk difference, where claims of superiority or non-inferiority agree on it.

    A claim of superiority may assert harm, so it counts only if it is primary and its analysis is not of safety.
    """

    def is_towards_benefit(hypothesis: Hypothesis) -> bool:
        type_name = classify_claim(hypothesis.claim, context.plan.get_estimand(hypothesis))
        is_trial_aim = hypothesis.role == "primary" and context.analysis.role != "safety"
        return type_name == "non-inferiority" or (type_name == "superiority" and is_trial_aim)

    signs = {
        1 if hypothesis.claim.form == "above" else -1
        for hypothesis in context.plan.hypotheses.values()
        if hypothesis.analysis == context.analysis.name and is_towards_benefit(hypothesis)
    }
    return signs.pop() if len(signs) == 1 else None


def append_row(context: AnalysisContext[Options, Details], table: Table) -> Table:
    """Return the `table` of the estimates of `context`, with a row and a note for the number needed to treat."""
    difference, lower, upper = context.get_value_and_limits(_DIFFERENCE) if is_printed(context) else (None, None, None)
    if difference is None:
        return table
    beneficial_sign = _get_beneficial_sign(context)
    event = context.plan.variables[context.analysis.outcomes[0]].event

    def format_number(value: float) -> str:
        return format_fixed(1 / abs(value), 1) if value else "∞"

    def format_signed(value: float) -> str:
        if beneficial_sign is None:
            return f"{format_number(value)} (one {'more' if value > 0 else 'fewer'})"
        return f"{'NNTB' if value * beneficial_sign > 0 else 'NNTH'}\u00a0{format_number(value)}"

    first, second = (format_group(context, level) for level in context.analysis.groups)
    change = "more" if difference > 0 else "fewer"
    notes = [
        f"for every {format_number(difference)} in the {first} group, one {change} had {event} "
        f"than in the {second} group"
    ]
    if beneficial_sign is None:
        label = f"Number needed to treat for one {change} with {event}"
        notes.append("the protocol does not say whether that is a benefit (NNTB) or a harm (NNTH)")
    else:
        label = "Number needed to treat " + (
            "to benefit (NNTB)" if difference * beneficial_sign > 0 else "to harm (NNTH)"
        )
        notes.append("benefit is taken to be the direction of the hypothesis")
    interval = ""
    if lower is not None and upper is not None:
        first_limit, second_limit = (upper, lower) if difference > 0 else (lower, upper)
        interval = f"{format_number(first_limit)} to {format_number(second_limit)}"
        if lower < 0 < upper:
            interval = f"{format_signed(first_limit)} to ∞ to {format_signed(second_limit)}"
            notes.append("its interval passes through ∞, as that of the risk difference includes 0")
            if beneficial_sign is not None:
                notes.append("NNTB and NNTH are the numbers needed to treat to benefit and to harm")
        if "level" in (record := context.estimates[_DIFFERENCE]):
            interval = f"{context.get_formatter(_DIFFERENCE).format_interval_name(record)}\n{interval}"
    row = [label, format_number(difference), interval, ""][: len(table.header)]
    return replace(table, rows=[*table.rows, row], note=join_sentences(table.note, *notes))
