from __future__ import annotations

from protocolkit.diagnostics import format_list
from protocolkit.kinds.compare_groups import number_needed_to_treat
from protocolkit.kinds.compare_groups.spec import Details, Options
from protocolkit.plan.model import Variable
from protocolkit.presentation import distributions, estimate_blocks
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Block, Figure, Table, cite_exhibits
from protocolkit.presentation.contrasts import Contrast, build_level_contrast, find_pair, format_group
from protocolkit.presentation.grammar import capitalize_first, join_sentences
from protocolkit.presentation.number_format import format_proportion

_SINGLE_GROUP_MEASURES = ("mean", "median", "proportion")
_MAX_GROUPS_PER_SENTENCE = 4


def format_headline(context: AnalysisContext[Options, Details]) -> str:
    """Return the summary of each group, followed by the comparison."""
    subject = f"among {context.sample_description}"
    main = [name for name in context.main_estimate_names if name.partition(".")[0] not in _SINGLE_GROUP_MEASURES]
    claimed = context.plan.list_claimed_estimates(context.analysis)
    comparison = ", and ".join(_format_clause(context, name) for name in main[:2])
    further_clauses = [estimate_blocks.format_estimate_clause(context, name) for name in main[2:] if name in claimed]
    if context.analysis.options["adjustment"]:
        comparison = f"with adjustment for {context.analysis.wording['covariates']}, {comparison}"
    group_summaries = _format_group_summaries(context)
    opening = [f"{subject}, {group_summaries}", comparison] if group_summaries else [f"{subject}, {comparison}"]
    return join_sentences(*opening, *further_clauses)


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    if not context.result["n"]:
        return cite_exhibits(format_headline(context))
    has_counts_in_estimates = (
        context.analysis.options["family"] == "binary" and not context.analysis.options["case_control"]
    )
    exhibits: list[Table | Figure] = [] if has_counts_in_estimates else [_build_descriptive_table(context)]
    names = [name for name in context.estimates if _is_tabulated(context, name)]
    if names != ["overall"]:
        table = estimate_blocks.build_estimates_table(
            context, names, context.analysis.label, _format_table_note(context)
        )
        exhibits.append(number_needed_to_treat.append_row(context, table))
    exhibits += _build_figures(context)
    penalty_note = (
        "the data separated, so the model was fitted by Firth's method" if context.details.get("penalized") else ""
    )
    return cite_exhibits(join_sentences(format_headline(context), penalty_note, _describe_icc(context)), *exhibits)


def _describe_icc(context: AnalysisContext[Options, Details]) -> str:
    """Return the clause on the intracluster correlation, which CONSORT requires of a cluster-randomized trial."""
    return estimate_blocks.format_estimate_clause(context, "icc") if "icc" in context.estimates else ""


def _format_clause(context: AnalysisContext[Options, Details], name: str) -> str:
    estimand = context.analysis.estimands[name]
    if estimand.gives == "test":
        return estimate_blocks.format_estimate_clause(context, name)
    return f"the {estimand.label.removeprefix('adjusted ')} was {context.format_text(name, with_p_value=True)}"


def _get_outcome(context: AnalysisContext[Options, Details]) -> Variable:
    return context.plan.variables[context.analysis.outcomes[0]]


def _format_group_names(context: AnalysisContext[Options, Details]) -> dict[str, str]:
    return {level: format_group(context, level) for level in context.analysis.groups}


def _format_subject(context: AnalysisContext[Options, Details]) -> str:
    return f"{_get_outcome(context).label} by {context.get_label(str(context.analysis.by))}"


def _format_group_summaries(context: AnalysisContext[Options, Details]) -> str:
    """Return the clause with the unadjusted summary of each group, or "" if there is none to give."""
    outcome = _get_outcome(context)
    options = context.analysis.options
    measure = {"means": "mean", "ranks": "median", "binary": "proportion"}.get(options["family"])
    if measure is None or options["case_control"] or len(context.analysis.groups) > _MAX_GROUPS_PER_SENTENCE:
        return ""
    clauses = []
    for level, group in _format_group_names(context).items():
        name = f"{measure}.{level}"
        name = f"unadjusted_{name}" if f"unadjusted_{name}" in context.estimates else name
        if context.get_value(name) is None:
            return ""
        if measure == "median":
            value_text = distributions.format_median(
                context.estimates[name]["value"], outcome, context.details.get("summaries", {})
            )
        else:
            value_text = (
                context.format_point(name)
                if measure == "proportion"
                else context.get_formatter(name).format_with_unit(context.estimates[name])
            )
        clauses.append(f"{value_text} in the {group} group")
    subject = f"proportion with {outcome.event}" if measure == "proportion" else f"{measure} {outcome.label}"
    return f"the {subject} was {format_list(clauses)}"


def _build_descriptive_table(context: AnalysisContext[Options, Details]) -> Table:
    outcome = _get_outcome(context)
    names = _format_group_names(context)
    by = context.get_label(str(context.analysis.by))
    if not outcome.levels:
        summaries = {names[level]: summary for level, summary in context.details["summaries"].items()}
        subject = f"summary of {_format_subject(context)}" + (f", in {outcome.unit}" if outcome.unit else "")
        return distributions.build_summary_table(context.format_caption(subject), by, summaries, context.unit)
    counts = context.details["counts"]
    if context.analysis.options["case_control"]:
        totals = {level: sum(group_counts[level] for group_counts in counts.values()) for level in outcome.labels}
        rows = [
            [
                capitalize_first(names[group]),
                *(format_proportion(group_counts[level], totals[level]) for level in outcome.labels[::-1]),
            ]
            for group, group_counts in counts.items()
        ]
        header = [
            capitalize_first(by),
            *(f"{capitalize_first(outcome.label)}: {level}" for level in outcome.labels[::-1]),
        ]
        return Table(context.format_caption(_format_subject(context)), header, rows, "Percentages are of each column.")
    rows = [
        [
            capitalize_first(level),
            *(format_proportion(group_counts[level], sum(group_counts.values())) for group_counts in counts.values()),
        ]
        for level in outcome.labels
    ]
    return Table(
        context.format_caption(_format_subject(context)),
        [capitalize_first(outcome.label), *map(capitalize_first, names.values())],
        rows,
    )


def _is_tabulated(context: AnalysisContext[Options, Details], name: str) -> bool:
    """Return False for an estimate that the descriptive table already shows, or that the design rules out."""
    measure = name.removeprefix("unadjusted_").partition(".")[0]
    if context.analysis.options["case_control"]:
        return measure in ("odds_ratio", "overall", "icc")
    return measure not in ("median", number_needed_to_treat.NAME) and not name.startswith("unadjusted_mean.")


def _format_table_note(context: AnalysisContext[Options, Details]) -> str:
    options = context.analysis.options
    outcome = _get_outcome(context)
    notes = [f"the outcome is {outcome.event if outcome.type == 'binary' else outcome.label}"]
    if options["adjustment"]:
        notes.append(f"adjusted for {context.analysis.wording['covariates']}")
    if options["family"] == "ranks":
        notes.append("the probability is that a value drawn from the first group exceeds one drawn from the second")
        notes[-1] += ", ties counting half; 0.5 means that neither tends to be higher"
    if len(context.analysis.groups) > 2:
        notes.append(estimate_blocks.describe_pairs(context))
    return join_sentences(*notes)


def _build_figures(context: AnalysisContext[Options, Details]) -> list[Figure]:
    outcome = _get_outcome(context)
    names = _format_group_names(context)
    caption = context.format_caption(f"distribution of {_format_subject(context)}")
    if outcome.type == "binary":
        return []
    if outcome.levels:
        counts = {names[level]: group_counts for level, group_counts in context.details["counts"].items()}
        return [distributions.build_stacked_bar_figure(caption, counts, capitalize_first(outcome.label))]
    columns = dict(zip(names.values(), context.plot_data["values"], strict=True))
    return [distributions.build_dot_figure(caption, columns, context.format_axis_label(outcome.name), context.unit)]


def find_contrast(context: AnalysisContext[Options, Details], name: str) -> Contrast | None:
    outcome = context.plan.variables[context.analysis.outcomes[0]]
    measure = name.partition(".")[0]
    if (levels := find_pair(name, context.analysis.groups)) is None:
        return None
    if measure.endswith("odds_ratio"):
        return build_level_contrast(context, f"the odds of {outcome.event}", levels, "were")
    if outcome.type == "binary":
        return build_level_contrast(context, f"the proportion with {outcome.event}", levels)
    if context.analysis.options["family"] == "ranks":
        return build_level_contrast(context, f"the values of {outcome.label}", levels, "tended to be")
    return build_level_contrast(context, f"the mean {outcome.label}", levels)


def list_printed_estimates(context: AnalysisContext[Options, Details]) -> list[str]:
    """Return the names of all estimates, except each number needed to treat that Results omits."""
    return [
        name
        for name, estimand in context.analysis.estimands.items()
        if estimand.method != "nnt"
        or (name == number_needed_to_treat.NAME and number_needed_to_treat.is_printed(context))
    ]
