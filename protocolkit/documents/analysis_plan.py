"""The statistical analysis plan."""

from __future__ import annotations

from protocolkit.diagnostics import format_list
from protocolkit.documents.claim_figures import build_boundary_figure
from protocolkit.documents.document_context import DocumentContext, build_labelled_text
from protocolkit.documents.labels import format_expression
from protocolkit.documents.sections import departures, front_matter, inference, methods, procedures, statistics
from protocolkit.documents.sections.data_dictionary import build_data_dictionary
from protocolkit.documents.sections.interim_design import describe_interim_design
from protocolkit.documents.sections.method_selection import format_method_name
from protocolkit.documents.sections.sample_size import build_sample_size_section
from protocolkit.engine.interim import compute_planned_boundary
from protocolkit.kinds import get_kind
from protocolkit.plan.model import NUMERIC, Analysis
from protocolkit.presentation.blocks import (
    Block,
    Fields,
    Heading,
    Items,
    Paragraph,
    References,
    Row,
    Table,
    build_mark,
    cite_exhibits,
)
from protocolkit.presentation.counts import get_person_noun
from protocolkit.presentation.estimate_blocks import format_estimate_label
from protocolkit.presentation.grammar import capitalize_first, join_sentences, pluralize_noun
from protocolkit.presentation.number_format import EstimateFormatter, format_fixed, format_planned_percent
from protocolkit.rendering.article import Article

PLACEHOLDER = "…"


def build_analysis_plan(study: DocumentContext) -> Article:
    plan = study.plan
    derived = [
        procedures.describe_variable(study, variable) for variable in plan.variables.values() if variable.formula
    ]
    cover = {
        "Version": front_matter.format_version(study),
        "Plan (SHA-256)": build_mark("code", study.fingerprint),
        "Registration": front_matter.format_registration(plan),
    }
    blocks: list[Block] = [
        *front_matter.build_title_block(study, "Statistical analysis plan"),
        Fields([(label, text) for label, text in cover.items() if text]),
        Heading("Objective and hypotheses", 1),
        *build_labelled_text("Objective", plan.front.objective, "objective"),
        *front_matter.build_hypothesis_paragraphs(plan),
        Heading("Design", 1),
        Paragraph(
            join_sentences(
                methods.describe_design(study),
                procedures.describe_allocation(study),
                statistics.describe_clustering(study),
            )
        ),
        *build_labelled_text("Prior knowledge of the data", plan.design.data_seen),
        *build_sample_size_section(study),
        Heading("Populations", 1),
        *_build_populations(study),
        Heading("Derived variables", 1),
        Items(derived) if derived else Paragraph("No variable is derived from others."),
        Heading("Decision rules and multiplicity", 1),
        Paragraph(
            join_sentences(
                inference.describe_decision_rules(study),
                "a hypothesis whose estimate cannot be computed will not be supported" if plan.hypotheses else "",
            )
            or "The analyses are descriptive, with no confidence intervals or tests."
        ),
        *([Paragraph(text)] if (text := inference.describe_ranges_and_priors(study)) else []),
        Heading("Missing and indeterminate results", 1),
        Paragraph(statistics.describe_missing_data(study)),
        Heading("Interim analyses", 1),
        *_build_interim_analyses(study),
        Heading("Analyses and table shells", 1),
        *_build_analyses(study),
        *build_data_dictionary(study),
        Heading("Amendments", 1),
        *departures.build_amendments(study),
        *departures.build_earlier_analyses(study),
        References(),
    ]
    return study.build_article("analysis-plan", "Statistical analysis plan", blocks)


def _build_populations(study: DocumentContext) -> list[Block]:
    plan = study.plan
    participants = pluralize_noun(get_person_noun(plan))
    qualifier = " left after the exclusions" if plan.exclusions else ""
    blocks: list[Block] = [
        Paragraph(f"Unless stated otherwise, each analysis will include all {participants}{qualifier}.")
    ]
    blocks += methods.build_exclusion_rules(study)
    for name, population in plan.populations.items():
        analysis_labels = format_list(
            f"“{analysis.label}”" for analysis in plan.analyses.values() if analysis.population == name
        )
        text = join_sentences(
            f"defined by: {format_expression(study.plan, population.where)}",
            f"it is expected to hold {format_planned_percent(population.expected)} of them"
            if population.expected < 1
            else "",
            analysis_labels and f"it will be used for {analysis_labels}",
        )
        blocks += build_labelled_text(f"{name.replace('_', ' ')} population", text)
    return blocks


def _build_interim_analyses(study: DocumentContext) -> list[Block]:
    plan = study.plan
    interim = study.plan.design.interim
    if interim is None:
        return [Paragraph("The protocol specifies no interim analysis.")]
    tests = [test for test in plan.hypotheses.values() if test.is_test]
    rows = []
    for hypothesis in tests:
        for look, fraction in enumerate(interim.looks, 1):
            boundary = compute_planned_boundary(plan, interim, hypothesis, look)
            z = ("±" if boundary.sides == 2 else "") + format_fixed(boundary.z[look - 1], 3)
            rows.append(
                [
                    hypothesis.name if look == 1 else "",
                    str(look),
                    format_planned_percent(fraction),
                    z,
                    f"{boundary.nominal_alpha:.3g}",
                ]
            )
    table = Table(
        "Stopping boundaries, if the looks fall as planned",
        ["Hypothesis", "Look", "Information", "Boundary (z)", "Nominal α"],
        rows,
        "These boundaries apply before any α is passed on."
        if any(len(plan.compute_alpha_steps(test)) > 1 for test in tests)
        else "",
    )
    figure = build_boundary_figure(
        {test.name: vars(compute_planned_boundary(plan, interim, test, 1)) for test in tests}, None
    )
    return cite_exhibits(describe_interim_design(study), table, figure)


def _build_analyses(study: DocumentContext) -> list[Block]:
    blocks: list[Block] = []
    printed_sentences: set[str] = set()
    for analysis in statistics.sort_analyses(study.plan.analyses):
        shell = (
            _build_description_shell(study, analysis)
            if get_kind(analysis.kind).tags.is_descriptive
            else _build_estimates_shell(study, analysis)
        )
        text = statistics.describe_analysis(study, analysis, None, printed_sentences)
        blocks += [
            Heading(statistics.format_analysis_title(study, analysis)),
            Paragraph(f"{text} The results will fill {shell.ref}."),
            shell,
        ]
    return blocks


def _build_estimates_shell(study: DocumentContext, analysis: Analysis) -> Table:
    rows = []
    for name, estimand in analysis.estimands.items():
        hypotheses = [
            hypothesis
            for hypothesis in study.plan.hypotheses.values()
            if (hypothesis.analysis, hypothesis.estimate) == (analysis.name, name)
        ]
        claims = ", ".join(hypothesis.name for hypothesis in hypotheses)
        label = format_estimate_label(estimand.label, EstimateFormatter(estimand, 0, study.plan.confidence)) + (
            f" [{claims}]" if claims else ""
        )
        claim_methods = [hypothesis.claim.method for hypothesis in hypotheses if hypothesis.claim.method]
        method_ids = claim_methods or filter(None, (estimand.method, estimand.test))
        method = "; ".join(dict.fromkeys(format_method_name(study, method_id) for method_id in method_ids))
        has_p = (
            estimand.gives == "test" or estimand.test or (estimand.gives == "interval" and estimand.null is not None)
        )
        cells = [
            PLACEHOLDER if estimand.gives != "test" else "",
            f"{PLACEHOLDER} to {PLACEHOLDER}" if estimand.gives == "interval" else "",
            PLACEHOLDER if has_p else "",
        ]
        rows.append(Row([label, capitalize_first(method), *cells], bold=bool(claims)))
    note = "CI, confidence interval." + (
        " Square brackets name the hypotheses." if any(row.bold for row in rows) else ""
    )
    header = ["Measure", "Method", "Estimate", "CI", "p"]
    return Table(f"Shell: {analysis.label}", header, rows, note, text_columns=2, widths=[41, 34, 10, 10, 5])


def _build_description_shell(study: DocumentContext, analysis: Analysis) -> Table:
    variables = study.plan.variables
    by = analysis.options["by"]
    columns = ["All", *map(capitalize_first, variables[by].labels if by else ())]
    rows = []
    for variable in (variables[name] for name in analysis.options["variables"]):
        parts = (
            ["Mean (SD)", "Median (IQR)", "Range"]
            if variable.type in NUMERIC
            else (() if variable.type == "binary" else variable.labels)
        )
        label = capitalize_first(variable.event if variable.type == "binary" else variable.label) + (
            f" ({variable.unit})" if variable.unit else ""
        )
        rows.append(Row([label, *["" if parts else PLACEHOLDER] * len(columns)]))
        rows += [Row([capitalize_first(part), *[PLACEHOLDER] * len(columns)], indent=True) for part in parts]
    return Table(f"Shell: {analysis.label}", ["Characteristic", *columns], rows)
