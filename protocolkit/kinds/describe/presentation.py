"""The table of a description: baseline characteristics, or outcomes such as adverse events."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from protocolkit.diagnostics import format_list
from protocolkit.kinds.describe.spec import Details, Options, is_baseline
from protocolkit.plan.model import NUMERIC, Variable
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Block, Paragraph, Row, Table
from protocolkit.presentation.counts import has_rows_within_people
from protocolkit.presentation.grammar import capitalize_first, join_sentences, pluralize_noun
from protocolkit.presentation.number_format import BLANK, compute_decimals, format_fixed, format_proportion


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    table = _build_table(context)
    by = context.analysis.options["by"]
    subject = f"describes the {context.sample_description}"
    if not is_baseline(context.analysis):
        subject = (
            f"summarizes {format_list(variable.label for variable in _get_variables(context))}"
            f" in the {context.sample_description}"
        )
    opening = f"{table.ref} {subject}" + (f" by {context.get_label(by)}" if by else "")
    return [
        Paragraph(
            join_sentences(opening, None if by and not _is_first_baseline(context) else format_headline(context))
        ),
        table,
    ]


def format_headline(context: AnalysisContext[Options, Details]) -> str:
    """Return the sentence on age and sex for an abstract, if variables have those names."""
    age_clauses = []
    sex_clauses = []
    for variable in _get_variables(context):
        lowercase_name = variable.name.lower()
        if (
            lowercase_name == "age"
            and variable.type in NUMERIC
            and context.get_value(f"sd.{variable.name}") is not None
        ):
            mean, sd = (_format_summary(context, variable, summary, "") for summary in ("mean", "sd"))
            age_clauses.append(f"the mean age was {mean} {variable.unit or ''}".strip() + f" (SD {sd})")
        elif lowercase_name in ("sex", "gender") and variable.type == "nominal":
            label = variable.labels[0]
            record = context.estimates[f"proportion.{variable.name}.{label}"]
            if record["total"] and len(label) > 1 and label.isalpha():
                sex_clauses.append(f"{format_proportion(record['count'], record['total'])} were {label.lower()}")
    text = ", and ".join([*age_clauses, *sex_clauses])
    # The prefix keeps the sentence from starting with a number.
    return join_sentences(f"in all, {text}" if sex_clauses and not age_clauses else text)


def _is_first_baseline(context: AnalysisContext[Options, Details]) -> bool:
    return (
        next((name for name, analysis in context.plan.analyses.items() if is_baseline(analysis)), None)
        == context.analysis.name
    )


def _get_variables(context: AnalysisContext[Options, Details]) -> list[Variable]:
    return [context.plan.variables[name] for name in context.analysis.options["variables"]]


def _list_suffixes(context: AnalysisContext[Options, Details]) -> list[str]:
    """Return the suffix of the estimate names of each column."""
    return ["" if column["group"] is None else f".{column['group']}" for column in context.details["columns"]]


def _build_table(context: AnalysisContext[Options, Details]) -> Table:
    columns = context.details["columns"]
    by = context.analysis.options["by"]
    suffixes = _list_suffixes(context)
    header = [f"{capitalize_first(column['group'] or 'all')}\n(n\u00a0=\u00a0{column['rows']:,})" for column in columns]
    variables = _get_variables(context)
    per_participant_labels = format_list(
        variable.label for variable in variables if variable.per_participant and context.analysis.clustered
    )
    id_noun = "participant" if has_rows_within_people(context.plan) else "cluster"
    note = join_sentences(
        "percentages are of those with a value" if any(variable.levels for variable in variables) else None,
        f"the heading counts {pluralize_noun(context.analysis.unit)}" if context.analysis.clustered else None,
        per_participant_labels and f"counted once per {id_noun}: {per_participant_labels}",
        "a column of dashes is withheld, because it could disclose the data of one or two participants, directly or "
        "by subtraction"
        if any(column.get("withheld") for column in columns)
        else None,
        "IQR, interquartile range; SD, standard deviation"
        if any(variable.type in NUMERIC for variable in variables)
        else None,
    )
    rows = [row for variable in variables for row in _build_rows(context, variable, suffixes)]
    spanners = [("", 2), (capitalize_first(context.get_label(by)), len(columns) - 1)] if by else []
    subject = context.analysis.label + (f", by {context.get_label(by)}" if by else "")
    return Table(
        context.format_caption(subject),
        ["Characteristic" if is_baseline(context.analysis) else "Outcome", *header],
        rows,
        note,
        spanners=spanners,
    )


def _format_summary(context: AnalysisContext[Options, Details], variable: Variable, summary: str, suffix: str) -> str:
    """Format `summary` of the column `suffix`. Integer quantiles have no decimals; the SD sets those of the rest."""
    suffixes = _list_suffixes(context)
    published_suffix = next(
        (
            column_suffix
            for column_suffix in suffixes
            if context.get_value(f"mean.{variable.name}{column_suffix}") is not None
        ),
        "",
    )
    overall = [context.get_value(f"{name}.{variable.name}{published_suffix}") for name in ("sd", "mean")]
    decimals = min(compute_decimals(overall[0], 2), 6) if overall[0] else compute_decimals(overall[1])
    decimals = max(decimals, 1 if (overall[0] or 0) < 100 else 0)
    related_summaries = ("min", "max") if summary in ("min", "max") else ("median", "q1", "q3")
    related_values = [
        context.get_value(f"{name}.{variable.name}{column_suffix}") or 0
        for name in related_summaries
        for column_suffix in suffixes
    ]
    is_whole = summary in related_summaries and all(float(value).is_integer() for value in related_values)
    return format_fixed(context.get_value(f"{summary}.{variable.name}{suffix}"), 0 if is_whole else decimals)


def _build_rows(
    context: AnalysisContext[Options, Details], variable: Variable, suffixes: Sequence[str]
) -> Iterator[Row]:
    def format_proportions(key: str) -> list[str]:
        records = [context.estimates[f"proportion.{variable.name}{key}{suffix}"] for suffix in suffixes]
        return [format_proportion(record["count"], record["total"]) if record["total"] else BLANK for record in records]

    if variable.type == "binary":
        yield Row([capitalize_first(variable.event), *format_proportions("")])
    else:
        yield Row([context.format_axis_label(variable.name), ""])
    if variable.type in NUMERIC:
        for label, pattern, summaries in (
            ("Mean (SD)", "{} ({})", ("mean", "sd")),
            ("Median (IQR)", "{} ({} to {})", ("median", "q1", "q3")),
            ("Range", "{} to {}", ("min", "max")),
        ):
            cells = [
                [_format_summary(context, variable, summary, suffix) for summary in summaries] for suffix in suffixes
            ]
            yield Row([label, *(BLANK if cell[0] == BLANK else pattern.format(*cell) for cell in cells)], indent=True)
    elif variable.type != "binary":
        yield from (
            Row([capitalize_first(label), *format_proportions(f".{label}")], indent=True) for label in variable.labels
        )
    for unknown in ("missing", "indeterminate"):
        counts = [context.get_value(f"{unknown}.{variable.name}{suffix}") for suffix in suffixes]
        if any(counts):
            yield Row([capitalize_first(unknown), *(format_fixed(count, 0) for count in counts)], indent=True)
