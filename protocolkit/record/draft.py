"""The current text of a protocol, before it is compared with its lock. `check` loads this even without a lock."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import convert

from protocolkit.diagnostics import StudyError, sort_findings
from protocolkit.plan.model import Plan
from protocolkit.plan.study_description import Registration
from protocolkit.protocol.document import Document


@dataclass(frozen=True, kw_only=True)
class RegistrationDetails:
    """The registration and the ethics approval, which may be added after the lock and are not in the fingerprint."""

    registration: Registration
    approval: str | None

    def apply_to_plan(self, plan: Plan) -> Plan:
        front = replace(plan.front, registration=self.registration)
        return replace(plan, front=front, ethics=replace(plan.ethics, approval=self.approval))


@dataclass(frozen=True)
class Draft:
    """The current text of a protocol. `resolved` is None if this release finds an error in it."""

    path: Path
    document: Document
    resolved: Plan | None

    def build_error(self) -> StudyError:
        return StudyError(*sort_findings(self.document.findings))

    @property
    def plan(self) -> Plan:
        if self.resolved is None:
            raise self.build_error()
        return self.resolved

    @property
    def registration_details(self) -> RegistrationDetails:
        if {("registration",), ("ethics", "approval")} & self.document.invalid_paths:
            raise self.build_error()
        values = self.document.values
        registration = convert(values.get("registration", {}), Registration)
        return RegistrationDetails(registration=registration, approval=values.get("ethics", {}).get("approval"))
