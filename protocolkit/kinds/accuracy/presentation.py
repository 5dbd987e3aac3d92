"""Results of one binary test, and the blocks that the other diagnostic kinds share with it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from protocolkit.diagnostics import format_list
from protocolkit.estimation.diagnostic_spec import UNCORRECTED
from protocolkit.kinds.accuracy.measures import index_predictive_values
from protocolkit.kinds.accuracy.spec import Details, Options
from protocolkit.presentation import estimate_blocks
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import FULL_WIDTH, Block, Figure, Table, cite_exhibits
from protocolkit.presentation.contrasts import Contrast, build_level_contrast, find_pair, format_group
from protocolkit.presentation.diagnostic_plots import LikelihoodRatios, draw_post_test_panels
from protocolkit.presentation.grammar import capitalize_first, join_sentences, pluralize_noun
from protocolkit.presentation.number_format import format_percent, format_planned_percent, format_proportion


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    predictive_clause = ""
    if context.get_value("ppv") is not None and context.get_value("npv") is not None:
        predictive_clause = (
            f"at the observed prevalence of {context.format_point('prevalence')}, the positive predictive value was"
            f" {context.format_text('ppv')}, and the negative predictive value was {context.format_text('npv')}"
        )
    blocks = cite_exhibits(
        join_sentences(format_headline(context), predictive_clause),
        estimate_blocks.build_estimates_table(context, note=format_correction_note(context)),
    )
    if context.analysis.role in ("primary", "secondary") or context.analysis.options["prevalences"]:
        blocks += build_post_test_blocks(context, {"": context.get_label(context.analysis.outcomes[0])})
    return [*blocks, *build_verification_blocks(context)]


def format_headline(context: AnalysisContext[Options, Details]) -> str:
    return join_sentences(estimate_blocks.format_default_headline(context), format_correction_note(context))


def format_correction_note(context: AnalysisContext) -> str:
    if UNCORRECTED in context.analysis.notes:
        return "Verification was partial, and these estimates are not corrected for its bias"
    if not (levels := context.details.get("verification")):
        return ""
    if all(level["verified"] == level["rows"] for level in levels):
        return "Verification was partial, but no unverified row was analysed, so its bias could not be corrected"
    return "Estimates are corrected for partial verification"


def format_difference_order(context: AnalysisContext) -> str:
    """Return the table note that states the order of subtraction."""
    labels = [format_group(context, group) for group in context.analysis.groups]
    return f"differences are {' minus '.join(labels or get_side_labels(context).values())}"


def get_side_labels(context: AnalysisContext) -> dict[str, str]:
    """Return the label of each test or group, keyed by the suffix of its estimate names."""
    analysis = context.analysis
    if analysis.groups:
        return {f".{group}": f"{context.get_label(str(analysis.by))}: {group}" for group in analysis.groups}
    return {f".{test}" if len(analysis.outcomes) > 1 else "": context.get_label(test) for test in analysis.outcomes}


def format_test_labels(context: AnalysisContext) -> str:
    return format_list(context.get_label(test) for test in context.analysis.outcomes)


def format_measure_by_side(context: AnalysisContext, measure: str, with_intervals: bool = False) -> list[str]:
    """Return a phrase such as "90.0% (45/50) for CT" for `measure` in each test or group."""
    preposition = "in" if context.analysis.groups else "for"
    format_estimate = context.format_text if with_intervals else context.format_point
    groups = {f".{group}": f"the {format_group(context, group)} group" for group in context.analysis.groups}
    return [
        f"{format_estimate(measure + suffix)} {preposition} {label}"
        for suffix, label in (groups or get_side_labels(context)).items()
    ]


def format_measure_contrast(context: AnalysisContext, measure: str, with_intervals: bool = False) -> str:
    """Return a clause with the value of `measure` in both tests or groups, and their difference."""
    name = f"{measure}_difference"
    if context.get_value(name) is None:
        return estimate_blocks.format_estimate_clause(context, name)
    subject = str(context.analysis.estimands[name].row)
    if context.analysis.groups:
        subject += f" of {context.get_label(context.analysis.outcomes[0])}"
    values_text = " and ".join(format_measure_by_side(context, measure, with_intervals))
    return f"the {subject} was {values_text}, a difference of {context.format_text(name, with_p_value=True)}"


def build_post_test_blocks(context: AnalysisContext[Options, Details], labels: Mapping[str, str]) -> list[Block]:
    """Return the text and figure of post-test probabilities. `labels` is keyed by estimate suffix."""
    tests = [
        LikelihoodRatios(
            capitalize_first(label),
            *(context.get_value_and_limits(f"{sign}_lr{suffix}") for sign in ("positive", "negative")),
        )
        for suffix, label in labels.items()
    ]
    if any(test.positive[0] is None or test.negative[0] is None for test in tests):
        return []
    prevalences = context.analysis.options["prevalences"]
    pretest = (
        prevalences[0]
        if prevalences
        else context.get_value("prevalence")
        if "prevalence" in context.estimates
        else None
    )
    levels = dict.fromkeys(
        context.get_level(f"{sign}_lr{suffix}") for suffix in labels for sign in ("positive", "negative")
    )
    description = f"Post-test against pretest probability, with {format_list(levels, 'or')} confidence bands"
    if pretest is not None:
        pretest_text = (
            format_planned_percent(pretest) if prevalences else f"{format_percent(pretest)}, the observed prevalence"
        )
        description = f"(A) Fagan's nomogram for a pretest probability of {pretest_text}. (B) {description}"
    subject = f"probability of the disease after each result of {format_test_labels(context)}"
    figure = Figure(
        join_sentences(context.format_caption(subject), description),
        lambda canvas: draw_post_test_panels(canvas, tests, pretest),
        (4.2, 3.6) if pretest is None else (FULL_WIDTH, 3.6),
    )
    return cite_exhibits(
        join_sentences(*(_format_likelihood_ratios(context, suffix, label) for suffix, label in labels.items())), figure
    )


def _format_likelihood_ratios(context: AnalysisContext[Options, Details], suffix: str, label: str) -> str:
    ratios = (
        f"for {label}, the likelihood ratio of a positive result was {context.format_text('positive_lr' + suffix)},"
        f" and that of a negative result was {context.format_text('negative_lr' + suffix)}"
    )
    if not (prevalences := context.analysis.options["prevalences"][:1]):
        return ratios
    positive, negative = (context.format_text(name + suffix) for name in index_predictive_values(prevalences))
    return join_sentences(
        ratios,
        f"at a prevalence of {format_planned_percent(prevalences[0])}, "
        f"its positive predictive value would be {positive},"
        f" and its negative predictive value {negative}",
    )


def build_verification_blocks(context: AnalysisContext[Mapping[str, Any], Details]) -> list[Block]:
    """Return the text and table of verified rows, or nothing unless verification was partial."""
    if not (levels := context.details.get("verification")):
        return []
    row_count, verified_count = (sum(level[key] for level in levels) for key in ("rows", "verified"))
    names = list(levels[0]["levels"])
    units = pluralize_noun(context.unit)
    table = Table(
        context.format_caption("verification by the reference standard"),
        [
            *(capitalize_first(context.get_label(name)) for name in names),
            "Verified",
            "With the disease,\namong the verified",
        ],
        [
            [
                *(capitalize_first(label) for label in level["levels"].values()),
                format_proportion(level["verified"], level["rows"]),
                format_proportion(level["diseased"], level["verified"]),
            ]
            for level in levels
        ],
        f"The correction assumes that the verified {units} of each row of this table are like its unverified ones.",
        text_columns=len(names),
    )
    return cite_exhibits(
        f"The reference standard gave a result in {format_proportion(verified_count, row_count)} of {units}.", table
    )


def find_contrast(context: AnalysisContext, name: str) -> Contrast | None:
    analysis = context.analysis
    pair = find_pair(name, analysis.groups or analysis.outcomes)
    if pair is None or not name.partition(".")[0].endswith("_difference"):
        return None
    subject = f"the {analysis.estimands[name].row}"
    if analysis.groups:
        return build_level_contrast(context, f"{subject} of {context.get_label(analysis.outcomes[0])}", pair)
    return Contrast(subject, "for", context.get_label(pair[0]), context.get_label(pair[1]))
