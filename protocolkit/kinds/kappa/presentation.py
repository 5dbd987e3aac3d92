from __future__ import annotations

from bisect import bisect_left

from protocolkit.kinds.kappa.spec import Details, Options
from protocolkit.presentation import estimate_blocks
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Block, Row, Table, cite_exhibits
from protocolkit.presentation.grammar import capitalize_first, join_sentences
from protocolkit.presentation.number_format import format_fixed, format_proportion

_BANDS = {0.2: "slight", 0.4: "fair", 0.6: "moderate", 0.8: "substantial", 1.0: "almost perfect"}
_MAX_LEVEL_COLUMNS = 8  # levels that fit across a page


def classify_kappa(kappa: float) -> str:
    """Return Landis and Koch's category of `kappa`, after rounding it to the two printed decimals."""
    printed = float(format_fixed(kappa, 2).replace("−", "-"))
    return "poor" if printed < 0 else list(_BANDS.values())[bisect_left(list(_BANDS), printed)]


def format_headline(context: AnalysisContext[Options, Details]) -> str:
    return estimate_blocks.describe_estimates(context, context.main_estimate_names)


def _format_category(context: AnalysisContext[Options, Details]) -> str | None:
    value, lower, upper = context.get_value_and_limits("kappa")
    if value is None:
        return None
    text = f"Landis and Koch call this {classify_kappa(value)} agreement"
    if lower is None or upper is None or classify_kappa(lower) == classify_kappa(upper):
        return text
    return f"{text}; the interval runs from {classify_kappa(lower)} to {classify_kappa(upper)}"


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    rater_count = len(context.analysis.outcomes)
    weighting = context.analysis.options["weighting"]
    note = join_sentences(
        f"kappa is {'Cohen' if rater_count == 2 else 'Fleiss'}'s, "
        + ("unweighted" if weighting == "none" else f"with {weighting} weights"),
        f"exact agreement counts all pairs among the {rater_count} raters" if rater_count > 2 else None,
        "positive (or negative) agreement is the proportion of such ratings that another rater matched"
        if "positive_agreement" in context.estimates
        else None,
    )
    exhibits = [estimate_blocks.build_estimates_table(context, note=note)]
    if context.result["n"]:
        exhibits += [
            _build_contingency_table(context)
            if rater_count == 2 and len(context.details["levels"]) <= _MAX_LEVEL_COLUMNS
            else _build_margins_table(context)
        ]
    if weighting == "declared" and len(context.details["levels"]) <= _MAX_LEVEL_COLUMNS:
        exhibits.append(_build_weights_table(context))
    agreement_clause = estimate_blocks.format_estimate_clause(context, "agreement") if context.result["n"] else None
    return cite_exhibits(
        join_sentences(format_headline(context), _format_category(context), agreement_clause), *exhibits
    )


def _get_level_labels(context: AnalysisContext[Options, Details]) -> list[str]:
    return [capitalize_first(level) for level in context.details["levels"]]


def _build_contingency_table(context: AnalysisContext[Options, Details]) -> Table:
    first, second = context.analysis.wording["labels"]
    levels = _get_level_labels(context)
    rows = [
        Row([level, *map(format_fixed, row), format_fixed(sum(row))])
        for level, row in zip(levels, context.details["table"], strict=True)
    ]
    rows.append(
        Row(["Total", *map(format_fixed, context.details["margins"][1]), format_fixed(context.result["n"])], bold=True)
    )
    return Table(
        context.format_caption(f"Ratings of {first} against {second}"),
        [capitalize_first(first), *levels, "Total"],
        rows,
        "Counts on the diagonal are exact agreements.",
        spanners=(("", 1), (capitalize_first(second), len(levels)), ("", 1)),
    )


def _build_margins_table(context: AnalysisContext[Options, Details]) -> Table:
    """Return the table of level counts by rater. Whichever of raters and levels is more numerous forms the rows."""
    row_labels = [capitalize_first(label) for label in context.analysis.wording["labels"]]
    column_labels = _get_level_labels(context)
    counts = context.details["margins"]
    row_header = "Rater"
    if len(column_labels) > len(row_labels):
        row_labels, column_labels = column_labels, row_labels
        counts = list(zip(*counts, strict=True))
        row_header = "Category"
    rows = [
        [label, *(format_proportion(count, context.result["n"]) for count in row)]
        for label, row in zip(row_labels, counts, strict=True)
    ]
    return Table(context.format_caption("How often each rater chose each category"), [row_header, *column_labels], rows)


def _build_weights_table(context: AnalysisContext[Options, Details]) -> Table:
    levels = _get_level_labels(context)
    weights = context.analysis.options["weights"]
    rows = [[level, *(f"{weight:g}" for weight in row)] for level, row in zip(levels, weights, strict=True)]
    return Table("Credit for each pair of ratings (1 is full agreement)", ["Rating", *levels], rows)
