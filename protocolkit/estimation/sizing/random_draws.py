"""The random numbers of a batch of simulated studies. They already carry the assumed clustering."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from scipy import special

from protocolkit.plan.model import Variable
from protocolkit.stats.numerics import Array, ArrayOrFloat, as_float_array

_SDS_PER_RANGE = 8
_DEFAULT_RANGE = (10.0, 90.0)


@dataclass(frozen=True, kw_only=True)
class RowSampler:
    random: np.random.Generator  # for what does not vary by row, such as a reader's skill
    study_count: int
    group: Array  # shape (rows,): the index in `analysis.groups`, or 0
    diseased: Array  # booleans of shape (1, rows) or (studies, rows); all false without a prevalence
    participant: Array | None = None  # shape (rows,), ascending from 0
    clustering: float = 0.0
    # Where this is a list, each group and disease state has exactly the assumed proportions and moments.
    matched: list[Array] | None = field(default=None, repr=False)
    # Both are set where several analyses share one data set.
    seed: tuple[int, ...] | None = None
    latent_scores: dict[str, Array] | None = field(default=None, repr=False)

    @property
    def shape(self) -> tuple[int, int]:
        return self.study_count, len(self.group)

    def open_stream(self, name: str) -> RowSampler:
        """Return a draw whose random numbers are the same for every analysis that opens the stream `name`."""
        if self.seed is None:
            return self
        return replace(self, random=np.random.default_rng([*self.seed, zlib.crc32(name.encode())]))

    def select_rows(self, is_selected: Array) -> RowSampler:
        if is_selected.all():
            return self
        participant = None if self.participant is None else self.participant[is_selected]
        diseased = self.diseased[:, is_selected]
        return replace(self, group=self.group[is_selected], diseased=diseased, participant=participant)

    def draw_latent_scores(self, names: Sequence[str], correlation: float) -> list[Array]:
        """Return standard normal columns for one or two variables. One that another analysis has drawn is reused."""
        known = {} if self.latent_scores is None else self.latent_scores
        anchor = next((name for name in known if name in names), names[0])
        columns = {anchor: known[anchor] if anchor in known else self.open_stream(anchor).draw_normal()}
        for name in set(names) - {anchor}:
            noise = self.open_stream(name).draw_normal()
            columns[name] = correlation * columns[anchor] + np.sqrt(1 - correlation**2) * noise
        known.update({name: column for name, column in columns.items() if name not in known})
        return [columns[name] for name in names]

    def draw_normal(self) -> Array:
        """Draw standard normal values, independent of all earlier ones."""
        values = self.random.standard_normal(self.shape)
        if self.participant is not None and self.clustering:
            cluster_values = self.random.standard_normal((self.study_count, self.participant[-1] + 1))[
                :, self.participant
            ]
            values = np.sqrt(1 - self.clustering) * values + np.sqrt(self.clustering) * cluster_values
        return values if self.matched is None else self._match_moments(values, self.matched)

    def draw_correlated_normals(self, count: int, correlation: float) -> list[Array]:
        """Draw `count` standard normal columns with pairwise `correlation`, which may be negative only for two."""
        common = self.draw_normal()
        if count <= 2:
            others = [correlation * common + np.sqrt(1 - correlation**2) * self.draw_normal() for _ in range(count - 1)]
            return [common, *others]
        return [np.sqrt(correlation) * common + np.sqrt(1 - correlation) * self.draw_normal() for _ in range(count)]

    def draw_uniform(self) -> Array:
        """Draw uniform values. Rows share values, so any categorization has the assumed intraclass correlation."""
        values = self.random.random(self.shape)
        if self.participant is not None and self.clustering:
            cluster_values = self.random.random((self.study_count, self.participant[-1] + 1))[:, self.participant]
            values = np.where(self.random.random(self.shape) < np.sqrt(self.clustering), cluster_values, values)
        for rows in self._list_strata() if self.matched is not None else ():
            values[:, rows] = (values[:, rows].argsort(axis=1, kind="stable").argsort(axis=1) + 0.5) / len(rows)
        return values

    def expand_group_values(self, values: ArrayOrFloat | list[float]) -> Array:
        """Expand `values`, a scalar or one for each group, to a value for each row."""
        array = as_float_array(values)
        return array[self.group] if array.ndim else array

    def _list_strata(self) -> list[Array]:
        strata = 2 * self.group + self.diseased[0]
        return [rows for stratum in np.unique(strata) if len(rows := np.flatnonzero(strata == stratum)) > 1]

    def _match_moments(self, values: Array, earlier: list[Array]) -> Array:
        for rows in self._list_strata():
            centred = values[:, rows] - values[:, rows].mean(axis=1, keepdims=True)
            for earlier_values in earlier[: len(rows) - 2]:
                centred -= (
                    earlier_values[:, rows]
                    * np.sum(centred * earlier_values[:, rows], axis=1, keepdims=True)
                    / (len(rows) - 1)
                )
            values[:, rows] = centred / np.maximum(centred.std(axis=1, ddof=1, keepdims=True), 1e-9)
        earlier.append(values.copy())
        return values


def get_default_scale(variable: Variable) -> tuple[float, float]:
    """Return a plausible mean and SD for a numeric `variable` of which `assume` gives neither."""
    low, high = variable.range or _DEFAULT_RANGE
    return (low + high) / 2, (high - low) / _SDS_PER_RANGE


def round_if_count(values: Array, variable: Variable) -> Array:
    return values if variable.type == "continuous" else as_float_array(np.maximum(np.rint(values), 0))


def convert_to_variable_scale(normal: Array, variable: Variable) -> Array:
    """Map standard `normal` values monotonically to values of `variable`. Levels are equally likely."""
    if variable.levels:
        return _assign_levels(normal, _compute_cutpoints(len(variable.levels)))
    mean, sd = get_default_scale(variable)
    return round_if_count(mean + sd * normal, variable)


def compute_binormal_scores(normal: Array, diseased: Array, auc: ArrayOrFloat, variable: Variable) -> Array:
    """Return binormal scores that are higher where `diseased`. A rating has `auc` after it is cut into levels."""
    aucs = as_float_array(auc)
    if variable.levels:
        separation = np.interp(aucs, *_tabulate_rating_aucs(len(variable.levels)))
    else:
        separation = np.sqrt(2) * special.ndtri(aucs)
    return convert_to_variable_scale(
        (normal + (diseased - 0.5) * separation) / _compute_mixture_sd(separation), variable
    )


def _compute_mixture_sd(separation: Array) -> Array:
    return as_float_array(np.sqrt(1 + separation**2 / 4))


def _compute_cutpoints(levels: int) -> Array:
    return as_float_array(special.ndtri(np.arange(1, levels) / levels))


def _assign_levels(normal: Array, cutpoints: Array) -> Array:
    return as_float_array(np.searchsorted(cutpoints, normal))


def _compute_rating_auc(separation: Array, levels: int) -> Array:
    distance = as_float_array(separation)[..., None]
    limits = np.concatenate([[-np.inf], _compute_cutpoints(levels), [np.inf]]) * _compute_mixture_sd(distance)
    healthy = special.ndtr(limits + distance / 2)
    diseased = special.ndtr(limits - distance / 2)
    return as_float_array(np.sum(np.diff(diseased) * (healthy[..., 1:] + healthy[..., :-1]) / 2, axis=-1))


@cache
def _tabulate_rating_aucs(levels: int) -> tuple[Array, Array]:
    separations = np.linspace(-10, 10, 4001)
    return _compute_rating_auc(separations, levels), separations
