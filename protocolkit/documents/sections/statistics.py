"""Statistical analysis. Each method's sentence comes from its id, so the words cannot drift from what runs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from protocolkit.diagnostics import format_list
from protocolkit.documents.document_context import DocumentContext
from protocolkit.documents.labels import format_expression
from protocolkit.documents.sections.inference import describe_decision_rules, describe_ranges_and_priors
from protocolkit.documents.sections.interim_design import describe_interim_design
from protocolkit.documents.sections.method_selection import (
    AnalysisRun,
    format_method_name,
    format_method_sentence,
    list_methods,
)
from protocolkit.estimation.method import INTERACTION_SCORE, INTERACTION_WALD
from protocolkit.kinds import get_kind
from protocolkit.plan.formulas import list_expression_variables
from protocolkit.plan.model import Analysis
from protocolkit.presentation.blocks import Anchor, Block, Heading, Paragraph, mark_strong
from protocolkit.presentation.counts import get_person_noun, get_unit_noun, has_rows_within_people
from protocolkit.presentation.grammar import capitalize_first, join_sentences, pluralize_noun
from protocolkit.presentation.number_format import Record

ROLES = ("primary", "secondary", "sensitivity", "safety", "exploratory")
POLICIES = {
    "as-errors": "counted as errors",
    "exclude": "excluded",
    "as-positive": "counted as positive",
    "as-negative": "counted as negative",
}
_ROLLUPS = {"max": "highest value", "min": "lowest value", "mean": "mean", "sum": "sum"}
_MISSING_CAUSES = {"missing", "population_unknown", "where_unknown", "unit_unknown"}  # keys of `left_out`


def is_baseline(analysis: Analysis) -> bool:
    """Return whether `analysis` describes the sample, and not its outcomes."""
    predicate = get_kind(analysis.kind).load_spec().is_baseline
    return predicate is not None and predicate(analysis)


def sort_analyses(analyses: Mapping[str, Analysis]) -> list[Analysis]:
    """Return `analyses` in the order of Results: baseline descriptions first, then by role."""
    return sorted(analyses.values(), key=lambda analysis: -1 if is_baseline(analysis) else ROLES.index(analysis.role))


def describe_scope(study: DocumentContext, analysis: Analysis) -> str:
    """Describe the rows that `analysis` includes, and its unit of analysis."""
    plan = study.plan
    parts = []
    if analysis.population:
        where = format_expression(study.plan, plan.populations[analysis.population].where)
        parts.append(f"the {analysis.population.replace('_', ' ')} population ({where})")
    if analysis.where:
        parts.append(f"{pluralize_noun(plan.design.unit)} for which {format_expression(study.plan, analysis.where)}")
    restriction = f"the analysis {study.was} restricted to {format_list(parts)}" if parts else None
    return join_sentences(restriction, _describe_rollup(study, analysis))


def _describe_rollup(study: DocumentContext, analysis: Analysis) -> str:
    if not analysis.rollup:
        return ""
    plan = study.plan
    row = study.plan.design.unit
    unit = get_unit_noun(study.plan, analysis)
    types = {plan.variables[name].type for name in analysis.outcomes if name in plan.variables}
    rule = f"by the {_ROLLUPS[analysis.rollup]}"
    if types == {"binary"}:
        rule = f"which {study.was} positive if any {study.is_}"
    location = None
    if analysis.reference and not plan.variables[analysis.reference].per_participant:
        location = f"every {row} {study.was} used for that result, whether or not the disease {study.is_} located in it"
        if analysis.located:
            rows = pluralize_noun(row)
            location = f"in a {unit} with disease, only the {rows} with disease {study.were} used for that result"
    has_located_auc = location and analysis.located and any(name.startswith("auc") for name in analysis.estimands)
    return join_sentences(
        f"the {pluralize_noun(row)} {study.were} combined into one result for each {unit}, {rule}",
        location,
        "an AUC formed in this way cannot be compared with 0.5" if has_located_auc else None,
    )


def format_analysis_title(study: DocumentContext, analysis: Analysis, is_post_hoc: bool = False) -> str:
    per_unit = f"per {get_unit_noun(study.plan, analysis)}"
    is_unit_ambiguous = not get_kind(analysis.kind).tags.is_descriptive and (
        has_rows_within_people(study.plan) or bool(analysis.rollup)
    )
    needs_unit = is_unit_ambiguous and per_unit not in analysis.label.lower().replace("-", " ")
    role = (
        "post hoc"
        if is_post_hoc
        else ""
        if is_baseline(analysis) or analysis.role in analysis.label.lower()
        else analysis.role
    )
    traits = ", ".join(filter(None, [role, per_unit if needs_unit else ""]))
    return capitalize_first(analysis.label) + (f" ({traits})" if traits else "")


def _describe_measures(study: DocumentContext, analysis: Analysis) -> str | None:
    labels = [
        f"the {estimand.label}"
        for estimand in analysis.estimands.values()
        if estimand.main and estimand.gives != "test"
    ]
    if not 0 < len(labels) <= 3 or labels == [f"the {analysis.label[:1].lower()}{analysis.label[1:]}"]:
        return None
    return f"{format_list(labels)} {study.were if len(labels) > 1 else study.was} estimated"


def describe_analysis(
    study: DocumentContext, analysis: Analysis, run: AnalysisRun | None, printed_sentences: set[str]
) -> str:
    """Describe the methods of `analysis`. `run` is None before there are data.

    Sentences in `printed_sentences` are not repeated, and the new ones are added to it.
    """
    sentence_by_method = {
        method: sentence
        for method in list_methods(study.plan, analysis, run)
        if (sentence := format_method_sentence(study, method, analysis, run))
    }
    new_sentences = [
        sentence for sentence in dict.fromkeys(sentence_by_method.values()) if sentence not in printed_sentences
    ]
    main_methods = [
        method
        for estimand in analysis.estimands.values()
        if estimand.main
        for method in (estimand.method, estimand.test)
    ]
    named_methods = [method for method in sentence_by_method if method in main_methods] or sentence_by_method
    repeated_names = dict.fromkeys(
        format_method_name(study, method) for method in named_methods if sentence_by_method[method] in printed_sentences
    )
    printed_sentences.update(new_sentences)
    describe_options = get_kind(analysis.kind).load_presenter().describe_options
    interactions = [
        sentence for method, sentence in sentence_by_method.items() if method in (INTERACTION_SCORE, INTERACTION_WALD)
    ]
    reused = (
        f"the {'other ' if set(new_sentences) - set(interactions) else ''}methods {study.were} those described above"
    )
    has_subgroups = run is None or "subgroups" in run.result
    subgroups = format_list(study.plan.variables[name].label for name in analysis.subgroups if has_subgroups)
    is_imputed = analysis.if_missing != "exclude" and (run is None or _has_unknown_outcome(analysis, run, "missing"))
    return join_sentences(
        _describe_measures(study, analysis),
        describe_scope(study, analysis),
        describe_options(study.plan, analysis, study.were) if describe_options else "",
        *(sentence for sentence in new_sentences if sentence not in interactions),
        f"{reused} ({'; '.join(repeated_names)})" if repeated_names else "",
        subgroups and f"the analysis {study.was} repeated in subgroups by {subgroups}",
        *(sentence for sentence in new_sentences if sentence in interactions),
        f"missing outcomes {study.were} {POLICIES[analysis.if_missing]}" if is_imputed else None,
    )


def _has_unknown_outcome(analysis: Analysis, run: AnalysisRun, state: str) -> bool:
    """Return whether an outcome of `analysis` has values in `state`, which is "missing" or "indeterminate"."""
    return any(name in run.result[state] for name in analysis.outcomes)


def build_analysis_paragraphs(
    study: DocumentContext,
    analyses: Sequence[Analysis],
    runs: Mapping[str, AnalysisRun],
    printed_sentences: set[str],
    is_post_hoc: bool = False,
) -> list[Block]:
    """Return a paragraph for each of `analyses`. `runs` is keyed by analysis name, and empty before there are data."""
    blocks: list[Block] = []
    for analysis in analyses:
        printed_count = len(printed_sentences)
        text = describe_analysis(study, analysis, runs.get(analysis.name), printed_sentences)
        is_repetition = len(printed_sentences) == printed_count and not describe_scope(study, analysis)
        if not text or (is_baseline(analysis) and is_repetition and not is_post_hoc):
            continue
        title = format_analysis_title(study, analysis, is_post_hoc)
        is_additional = bool(analysis.subgroups) or analysis.role in ("sensitivity", "exploratory")
        blocks += [Anchor("other-analyses" if is_additional else ""), Paragraph(f"{mark_strong(f'{title}.')} {text}")]
    return blocks


def describe_missing_data(study: DocumentContext, runs: Mapping[str, AnalysisRun] | None = None) -> str:
    """Return the planned handling of missing and indeterminate values or, with `runs`, of those that occurred."""
    analyses = [
        analysis
        for analysis in study.plan.analyses.values()
        if not get_kind(analysis.kind).tags.is_descriptive and (runs is None or analysis.name in runs)
    ]
    if not analyses:
        return "Missing values will be counted for each variable." if runs is None else ""
    return join_sentences(_describe_missing(study, analyses, runs), _describe_indeterminate(study, analyses, runs))


def _describe_missing(
    study: DocumentContext, analyses: Sequence[Analysis], runs: Mapping[str, AnalysisRun] | None
) -> str:
    if runs is None:
        incomplete = list(analyses)
        imputed = [analysis for analysis in analyses if analysis.if_missing != "exclude"]
        has_extremes = any(analysis.role == "primary" and analysis.has_extreme_cases for analysis in analyses)
    else:
        results = {analysis.name: runs[analysis.name].result for analysis in analyses}
        incomplete = [analysis for analysis in analyses if _MISSING_CAUSES & results[analysis.name]["left_out"].keys()]
        imputed = [
            analysis for analysis in analyses if analysis.if_missing != "exclude" and results[analysis.name]["missing"]
        ]
        has_extremes = any("if_missing" in result for result in results.values())
        if not incomplete and not any(result["missing"] for result in results.values()):
            after = "after the exclusions, " if study.plan.exclusions else ""
            return f"{after}no value that these analyses needed was missing"
    units = format_list(
        dict.fromkeys(pluralize_noun(get_unit_noun(study.plan, analysis)) for analysis in incomplete), "or"
    )
    return join_sentences(
        units
        and f"{'unless stated otherwise, ' if imputed else ''}{units} with a missing value {study.were} excluded from "
        f"each analysis that {'needed' if study.is_past_tense else 'needs'} it (complete-case analysis)",
        "missing outcomes were imputed as stated above" if imputed and not units else None,
        f"best-case and worst-case imputation of missing binary primary outcomes {study.was} used as a "
        "sensitivity analysis"
        if has_extremes
        else None,
    )


def _describe_indeterminate(
    study: DocumentContext, analyses: Sequence[Analysis], runs: Mapping[str, AnalysisRun] | None
) -> str:
    policies: dict[str, list[str]] = {}
    for analysis in analyses:
        for name in dict.fromkeys((*analysis.outcomes, *analysis.needs)):
            if name in runs[analysis.name].result["indeterminate"] if runs else _can_be_indeterminate(study, name):
                policy = analysis.indeterminate if name in analysis.outcomes else "exclude"
                policies.setdefault(policy, []).append(f"“{analysis.label}”")
    rules = [
        f"{POLICIES[policy]}{' (false negatives or false positives)' if policy == 'as-errors' else ''}"
        + (f" in {format_list(dict.fromkeys(labels))}" if len(policies) > 1 else "")
        for policy, labels in policies.items()
    ]
    if runs is None:
        has_alternatives = bool(rules) and any(
            analysis.reference and analysis.has_extreme_cases for analysis in analyses
        )
    else:
        has_alternatives = any("if_indeterminate" in run.result for run in runs.values())
    return join_sentences(
        f"indeterminate results {study.were} {', and '.join(rules)}" if rules else None,
        f"the other ways to count them {study.were} used as sensitivity analyses" if has_alternatives else None,
    )


def _can_be_indeterminate(study: DocumentContext, name: str) -> bool:
    variable = study.plan.variables.get(name)
    sources = list_expression_variables(variable.formula) if variable and variable.formula else []
    return bool(variable and variable.indeterminate) or any(_can_be_indeterminate(study, source) for source in sources)


def describe_clustering(study: DocumentContext) -> str:
    """Return how the analyses of a cluster-randomized trial allow for its clusters. Empty for any other study."""
    plan = study.plan
    if not plan.design.is_cluster_randomized or all(
        get_kind(analysis.kind).tags.is_descriptive for analysis in plan.analyses.values()
    ):
        return ""
    return join_sentences(
        f"because clusters {study.are} randomized, the cluster {study.was} the independent unit of every "
        f"confidence interval and test, which {'allowed' if study.is_past_tense else 'allows'} for the correlation "
        f"among {pluralize_noun(get_person_noun(plan))} of the same cluster"
    )


def build_statistical_analysis(
    study: DocumentContext,
    analyses: list[Block],
    software: str = "",
    runs: Mapping[str, AnalysisRun] | None = None,
    values: Record | None = None,
) -> list[Block]:
    """Return the section. `runs` and `values`, the results of the prespecified plan, are None before there are data."""

    def build_paragraph(heading: str, text: str) -> list[Block]:
        return [Paragraph(f"{mark_strong(heading)} {text}")] if text else []

    inference = join_sentences(describe_decision_rules(study, values), describe_ranges_and_priors(study, values))
    return [
        Heading("Statistical analysis"),
        Anchor("statistics"),
        *build_paragraph("Clustering.", describe_clustering(study)),
        *analyses,
        Anchor("missing-data indeterminate populations"),
        *build_paragraph("Missing data.", describe_missing_data(study, runs)),
        *build_paragraph("Inference.", inference),
        *build_paragraph("Interim analyses.", describe_interim_design(study, values)),
        *build_paragraph("Software.", join_sentences(software)),
    ]
