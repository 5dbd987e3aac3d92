from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TypedDict

from protocolkit.estimation.binary_spec import select_proportion_method
from protocolkit.estimation.claim_method_spec import apply_declared_interval
from protocolkit.estimation.diagnostic_spec import list_assumed_aucs, list_bias_notes
from protocolkit.estimation.located_scores_spec import resolve_located_scores
from protocolkit.estimation.method import Method, index_methods
from protocolkit.estimation.numeric_spec import select_mean_method
from protocolkit.kinds.reader_study.data_layout import (
    RATING_TYPES,
    ReadingLayout,
    require_comparable_types,
    resolve_reading_layout,
)
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import Analysis, AnalysisSpec, Estimand, Scale, Variable

TWO_READER_METHOD = "obuchowski-rockette-two"
_SCALES: Mapping[str, tuple[Scale, Scale]] = {  # measure -> (scale of a value, scale of a difference)
    "auc": ("probability", "index"),
    "sensitivity": ("proportion", "points"),
    "specificity": ("proportion", "points"),
    "mean": ("number", "number"),
}
METHODS = index_methods(
    Method("obuchowski-rockette-random", is_liberal_near_one=True),
    Method("obuchowski-rockette-fixed", is_liberal_near_one=True),
)


class Options(TypedDict):
    modalities: Sequence[str]
    readers: Sequence[str]
    standalone: str | None  # the variable of the algorithm's result
    measures: Sequence[str]
    direction: str


class RatingCounts(TypedDict):
    levels: Sequence[str]
    counts: list[list[list[int]]]  # by modality, disease state (diseased first) and level


class Details(TypedDict, total=False):
    cases: dict[str, int]  # by disease state
    ratings: RatingCounts
    variance_components: dict[str, dict[str, float]]  # by measure, then by component


@dataclass(frozen=True)
class Quantity:
    """The target of one estimate. Test indices number the modalities first, and then the algorithm."""

    name: str
    measure: str
    tests: tuple[int, ...]  # one for a single value, two for a difference, and none for the overall test
    reader: int | None = None


def iter_quantities(options: Options) -> Iterator[Quantity]:
    modalities = options["modalities"]
    readers = options["readers"]
    algorithm = options["standalone"]
    modality_count = len(modalities)

    def join_name(*parts: str) -> str:
        return ".".join(filter(None, parts))

    for measure in options["measures"]:
        difference = f"{measure}_difference"
        for index, modality in enumerate(modalities):
            yield Quantity(join_name(measure, modality), measure, (index,))
        if algorithm:
            yield Quantity(join_name(measure, algorithm), measure, (modality_count,))
        for pair in combinations(range(modality_count), 2):
            yield Quantity(
                join_name(difference, *(modalities[index] for index in pair if modality_count > 2)), measure, pair
            )
        for index, modality in enumerate(modalities if algorithm else ()):
            yield Quantity(
                join_name(difference, str(algorithm), modality) if modality_count > 1 else difference,
                measure,
                (modality_count, index),
            )
        if modality_count > 1:
            yield Quantity("overall" if len(options["measures"]) == 1 else f"{measure}_overall", measure, ())
        for index, modality in enumerate(modalities):
            for reader_index, reader in enumerate(readers):
                yield Quantity(join_name(measure, modality, reader), measure, (index,), reader_index)


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    layout = resolve_reading_layout(resolver)
    reader_effects = resolver.entry.get("readers", "random")
    if reader_effects == "random" and len(layout.readers) < 2:
        message = "One reader says nothing of how readers vary."
        resolver.refuse("schema", (), message, "Add readers, or write `readers: fixed` for this reader alone.")
    measures = _resolve_measures(resolver, layout)
    reference = None if measures == ("mean",) else resolver.resolve_reference().name
    algorithm = _resolve_algorithm(resolver, layout)
    options: Options = {
        "modalities": layout.modalities,
        "readers": layout.readers,
        "standalone": algorithm.name if algorithm else None,
        "measures": measures,
        "direction": resolver.entry.get("direction", "higher"),
    }
    tests = [*layout.modalities, *([algorithm.label] if algorithm else [])]
    method = (
        TWO_READER_METHOD
        if (reader_effects, len(layout.readers)) == ("random", 2)
        else f"obuchowski-rockette-{reader_effects}"
    )
    is_located = measures == ("auc",) and resolve_located_scores(resolver, resolver.resolve_reference())
    builder = _EstimandBuilder(
        resolver, layout, tests, method, _resolve_assumed_aucs(resolver, layout, len(tests)), is_located
    )
    estimands = {quantity.name: builder.build_estimand(quantity) for quantity in iter_quantities(options)}
    if len(estimands) < len(list(iter_quantities(options))):
        message = "A reader, a modality or the algorithm share a name, so their estimates cannot be told apart."
        resolver.refuse("schema", (), message, "Rename one of them.")
    outcomes = (*layout.columns, *([algorithm.name] if algorithm else []))
    is_algorithm_first = algorithm and len(layout.modalities) == 1
    notes = [method, f"reader-{measures[0]}"]
    if len(layout.modalities) > 2:
        notes.append("reader-pairs")
    if algorithm:
        notes.append("reader-standalone")
    if resolver.shares_participants():
        notes.append("reader-clusters")
    notes += list_bias_notes(resolver) if reference and reference == resolver.study.reference_standard.variable else ()
    return AnalysisSpec(
        title=f"Readers' {layout.variable.label}" if reference is None else "Reader study",
        method=reader_effects,
        estimands=apply_declared_interval(resolver, estimands),
        needs=(*outcomes, *([reference] if reference else [])),
        outcomes=outcomes,
        first_outcomes=outcomes[-1:] if is_algorithm_first else layout.columns[: len(layout.readers)],
        reference=reference,
        indeterminate=resolver.entry.get("indeterminate", "as-errors") if len(measures) == 2 else "exclude",
        has_extreme_cases=len(measures) == 2 and len(tests) <= 2,
        default_rollup="mean" if reference is None else "min" if options["direction"] == "lower" else "max",
        pivot=layout.pivot,
        notes=tuple(notes),
        options=options,
    )


def _resolve_measures(resolver: AnalysisResolver, layout: ReadingLayout) -> tuple[str, ...]:
    if "outcome" in resolver.entry:
        resolver.forbid_keys(
            "reference", "standalone", "direction", "indeterminate", "assume", because="to an `outcome`"
        )
        return ("mean",)
    if layout.variable.type == "binary":
        resolver.forbid_keys("direction", because="to a binary rating")
        resolver.forbid_keys("assume", because="to a binary rating; size the study on the AUC of the readers' scores")
        return ("sensitivity", "specificity")
    if resolver.entry.get("indeterminate") != "exclude":
        resolver.forbid_keys(
            "indeterminate", because="to scores: a case with an indeterminate score is left out and counted"
        )
    return ("auc",)


def _resolve_algorithm(resolver: AnalysisResolver, layout: ReadingLayout) -> Variable | None:
    if "standalone" not in resolver.entry:
        return None
    if resolver.entry["standalone"] in resolver.used:
        message = f"`{resolver.entry['standalone']}` has two roles in this analysis."
        resolver.refuse("schema", "standalone", message, "Name the variable that holds the algorithm's result.")
    algorithm = resolver.resolve_variable("standalone", *RATING_TYPES)
    require_comparable_types(resolver, ("standalone",), layout.variable, algorithm)
    return algorithm


def _resolve_assumed_aucs(resolver: AnalysisResolver, layout: ReadingLayout, test_count: int) -> Sequence[float]:
    assume = resolver.assume
    if not assume:
        return ()
    areas = list_assumed_aucs(assume)
    if len(areas) != test_count:
        message = f"`auc` has {len(areas)} {'value' if len(areas) == 1 else 'values'}, but needs {test_count}."
        resolver.refuse(
            "schema", ("assume", "auc"), message, "Give one for each modality, then the algorithm's if any."
        )
    if assume.get("readers", len(layout.readers)) != len(layout.readers):
        message = f"`assume` has {assume['readers']} readers, but the analysis has {len(layout.readers)}."
        resolver.refuse("impossible-assumption", ("assume", "readers"), message, "Declare every reader, or correct it.")
    if resolver.entry.get("readers") == "fixed":
        if "variability" in assume:
            message = "`assume.variability` does not apply: with `readers: fixed`, only the cases vary."
            resolver.refuse("schema", ("assume", "variability"), message, "Remove it. The size stays the same.")
    elif ("pilot" in assume) == ("variability" in assume):
        message = "`assume` needs either `pilot` or `variability`, to say how much readers and cases vary."
        resolver.refuse("schema", "assume", message, "Without a pilot study, write `variability: moderate`.")
    if pilot := assume.get("pilot"):
        error, cov1, cov2, cov3 = (pilot[key] for key in ("var_error", "cov1", "cov2", "cov3"))
        if max(map(abs, (cov1, cov2, cov3))) >= error or error - cov1 - max(cov2 - cov3, 0) <= 0:
            message = "These covariances are too large for `var_error`: no study can give them."
            resolver.refuse("impossible-assumption", ("assume", "pilot"), message, "Copy them from the pilot's output.")
    return areas


@dataclass(frozen=True)
class _EstimandBuilder:
    resolver: AnalysisResolver
    layout: ReadingLayout
    tests: Sequence[str]
    method: str
    areas: Sequence[float]
    is_located: bool

    def build_estimand(self, quantity: Quantity) -> Estimand:
        measure = quantity.measure
        variable = self.layout.variable
        method = self.method
        measure_label = {"auc": "AUC", "mean": variable.label}.get(measure, measure)
        if not quantity.tests:
            label = f"test of equal {measure_label} with all modalities"
            return Estimand(label=label, scale="number", method=method, gives="test")
        names = [self.tests[index] for index in quantity.tests]
        scale, difference_scale = _SCALES[measure]
        is_algorithm = quantity.tests[0] == len(self.layout.modalities)
        areas = [self.areas[index] for index in quantity.tests if self.areas]
        template = Estimand(
            label="", scale=scale, method=method, unit=variable.unit if measure == "mean" else None, main=True
        )
        if len(names) == 2:
            second = f"the readers{format_modality_suffix(names[1])}" if is_algorithm else names[1]
            subject = measure_label if is_algorithm else f"mean {measure_label}"
            return replace(
                template,
                label=f"difference in {subject} ({names[0]} minus {second})",
                scale=difference_scale,
                null=0,
                assumed=areas[0] - areas[1] if areas else None,
            )
        template = replace(template, null=0.5 if measure == "auc" and not self.is_located else None)
        if quantity.reader is not None:
            subject = f"mean {measure_label}" if measure == "mean" else measure_label
            label = f"{subject} of {format_reader_name(self.layout.readers[quantity.reader])}"
            return replace(
                template,
                label=label + format_modality_suffix(names[0]),
                method=self._select_single_reader_method(measure),
                main=False,
            )
        template = replace(template, assumed=areas[0] if areas else None)
        if is_algorithm:
            return replace(
                template, label=f"{measure_label} of {names[0]}", method=self._select_single_reader_method(measure)
            )
        if measure == "auc" and method == TWO_READER_METHOD:
            template = replace(template, claim_method="two-readers-effective-df")
        elif measure == "auc":
            method = "mean-auc-logit" if self.resolver.shares_participants() else "mean-auc"
            template = replace(template, method=method, claim_method="mean-auc-effective-df")
        return replace(template, label=f"readers' mean {measure_label}{format_modality_suffix(names[0])}")

    def _select_single_reader_method(self, measure: str) -> str:
        """Return the method id of `measure` for a single reader or the algorithm."""
        if measure == "auc":
            return "reader-auc-logit"
        return select_mean_method(self.resolver) if measure == "mean" else select_proportion_method(self.resolver)


def format_modality_suffix(modality: str) -> str:
    return f" with {modality}" if modality else ""


def format_reader_name(label: str) -> str:
    return label if label.lower().startswith("reader") else f"reader {label}"


def get_reading_design(analysis: Analysis[Options]) -> tuple[Sequence[str], Sequence[str]]:
    """Return the readers and the modalities of `analysis`."""
    return analysis.options["readers"], analysis.options["modalities"]
