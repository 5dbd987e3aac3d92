"""The descriptive parts of a Plan. Fields are the protocol's keys; None or empty means that it is silent."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Investigator:
    name: str
    affiliation: str | None = None
    role: str | None = None
    email: str | None = None
    orcid: str | None = None


@dataclass(frozen=True, kw_only=True)
class Registration:
    registry: str | None = None
    id: str | None = None
    date: str | None = None
    public_title: str | None = None
    countries: tuple[str, ...] | None = None
    secondary_sponsors: tuple[str, ...] | None = None
    status: str | None = None
    completion: str | None = None


@dataclass(frozen=True, kw_only=True)
class Visit:
    visit: str
    when: str | None = None
    procedures: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class FrontMatter:
    title: str
    investigators: tuple[Investigator, ...] = ()
    sponsor: str | None = None
    funding: str | None = None
    conflicts: str | None = None
    data_sharing: str | None = None
    conditions: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    registration: Registration = Registration()
    background: str | None = None
    objective: str | None = None
    sections: Mapping[str, str] = field(default_factory=dict)
    references: Mapping[str, str] = field(default_factory=dict)
    interventions: Mapping[str, str] = field(default_factory=dict)
    schedule: tuple[Visit, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Period:
    start: str | None = None
    end: str | None = None


@dataclass(frozen=True, kw_only=True)
class Allocation:
    method: str
    variable: str | None = None
    ratio: str | None = None
    block_sizes: tuple[int, ...] = ()
    strata: tuple[str, ...] = ()
    cluster: str | None = None

    @property
    def ratio_parts(self) -> tuple[int, ...]:
        """The ratio as numbers, in the order of the variable's levels; empty if none is given."""
        return tuple(int(share) for share in self.ratio.split(":")) if self.ratio else ()


@dataclass(frozen=True, kw_only=True)
class Interim:
    looks: tuple[float, ...]
    boundary: str
    events: int | None = None


@dataclass(frozen=True, kw_only=True)
class Design:
    type: str
    unit: str
    timing: str | None = None
    sampling: str | None = None
    setting: str | None = None
    centres: int | tuple[str, ...] | None = None
    period: Period = Period()
    screening: bool = False
    blinding: str | None = None
    washout_days: float | None = None
    allocation: Allocation | None = None
    interim: Interim | None = None
    efficacy_level: int | None = None
    data_seen: str | None = None

    @property
    def is_clustered(self) -> bool:
        """Whether several rows can share a participant."""
        return self.unit != "participant" and self.type != "systematic-review"

    @property
    def is_cluster_randomized(self) -> bool:
        return self.allocation is not None and self.allocation.method == "cluster"

    @property
    def cluster_variable(self) -> str | None:
        """The variable that was randomized. None also where the rows' id is the randomized cluster."""
        return self.allocation.cluster if self.allocation else None

    @property
    def is_case_control(self) -> bool:
        """Whether the investigators chose how many have the outcome."""
        return "case-control" in (self.type, self.sampling)


@dataclass(frozen=True, kw_only=True)
class Participants:
    inclusion: tuple[str, ...] = ()
    exclusion: tuple[str, ...] = ()
    age: tuple[str, ...] = ()
    sex: str | None = None
    recruitment: str | None = None
    expected_loss: float = 0.0
    planned: int | None = None


@dataclass(frozen=True, kw_only=True)
class IndexTest:
    description: str | None = None
    variables: tuple[str, ...] = ()
    device: str | None = None
    readers: str | None = None
    blinded_to: tuple[str, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class ReferenceStandard:
    variable: str | None = None
    description: str | None = None
    rationale: str | None = None
    imperfect: bool = False
    verification: str | None = None
    verified_by: tuple[str, ...] = ()
    blinded_to: tuple[str, ...] | None = None
    uses: tuple[str, ...] = ()
    max_interval_days: float | None = None


@dataclass(frozen=True, kw_only=True)
class Ethics:
    consent: str | None = None
    waiver: str | None = None
    risks: str | None = None
    benefits: str | None = None
    radiation: str | None = None
    data_protection: str | None = None
    incidental_findings: str | None = None
    adverse_events: str | None = None
    monitoring: str | None = None
    withdrawal: str | None = None
    insurance: str | None = None
    committee: str | None = None
    approval: str | None = None


@dataclass(frozen=True, kw_only=True)
class DataSettings:
    """`data.positive` and `data.negative` are not here: they are resolved into the levels of each binary variable."""

    sheet: str | tuple[str, ...] | None = None
    missing: tuple[str, ...] = ()
    decimal: str | None = None
    dates: str | None = None
    encoding: str | None = None
    key: tuple[str, ...] = ()
    redcap_instrument: str | None = None
    hidden_rows: str | None = None
    struck_rows: str | None = None
    summary_rows: str | None = None
    id_case: str | None = None
    row_names: bool | None = None
    one_row_per_participant: bool | None = None
    redcap_no_repeat: str | None = None
    redcap_incomplete: str | None = None

    @property
    def sheet_names(self) -> tuple[str, ...]:
        return (self.sheet,) if isinstance(self.sheet, str) else self.sheet or ()
