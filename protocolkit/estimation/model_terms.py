"""The terms of a model, from the protocol's variables. `design_matrix.py` gives them their values."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import CATEGORICAL, NUMERIC, Variable

MAX_TERMS = 100


@dataclass(frozen=True)
class Term:
    """A product of variables. A nominal or ordinal one enters as the indicator of one of its levels."""

    factors: tuple[tuple[Variable, str | None], ...]

    @property
    def name(self) -> str:
        """The term as it appears in an estimate's name: `age`, `race.white`, `age:smoking.smoker`."""
        return ":".join(
            variable.name if level is None else f"{variable.name}.{level}" for variable, level in self.factors
        )


def build_model_terms(variables: Mapping[str, Variable], predictors: Iterable[str]) -> list[Term]:
    """Return a term for each non-baseline level. A predictor is a variable name, or `a:b` for an interaction."""
    return [
        Term(factors)
        for predictor in predictors
        for factors in itertools.product(*(_list_factors(variables[name]) for name in predictor.split(":")))
    ]


def _list_factors(variable: Variable) -> list[tuple[Variable, str | None]]:
    if variable.type in ("nominal", "ordinal"):
        return [(variable, label) for label in variable.labels if label != variable.baseline]
    return [(variable, None)]


def resolve_covariate(resolver: AnalysisResolver, name: str, key: tuple[str, int], *others: Variable) -> Variable:
    """Resolve `name` as a model term. `others` are the variables that already have a role in the analysis."""
    remedy = "Derive a number from it, such as the days between two dates."
    variable = resolver.resolve_named_variable(name, key, *CATEGORICAL, *NUMERIC, remedy=remedy)
    if variable in others:
        resolver.refuse("wrong-type", key, f"`{name}` already has another part in this analysis.", "Remove it here.")
    return variable


def check_term_count(resolver: AnalysisResolver, key: str, predictors: list[str]) -> None:
    sizes = ([max(len(resolver.used[name].levels) - 1, 1) for name in entry.split(":")] for entry in predictors)
    if (count := sum(map(math.prod, sizes))) > MAX_TERMS:
        message = f"The model would have {count:,} coefficients, and the limit is {MAX_TERMS}."
        resolver.refuse("schema", key, message, "Remove predictors or interactions, or merge levels.")
