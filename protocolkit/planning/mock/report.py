"""Analysis of the mock file, by the same code that reads and analyses real data."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from protocolkit.data.loader import read_table
from protocolkit.diagnostics import StudyError
from protocolkit.engine.interim import Look
from protocolkit.engine.pipeline import StudyResult, analyse_study
from protocolkit.plan.model import Plan

MOCK_FILE_NAME = "rehearsal-data.csv"


def analyse_mock_csv(plan: Plan, content: bytes, participants: int) -> StudyResult:
    try:
        return analyse_study(plan, read_table(plan, Path(MOCK_FILE_NAME), content), Look(enrolment=participants))
    except StudyError as error:
        remedy = "`assume` and the dictionary may contradict each other. `--format json` rehearses without a report."
        findings = (replace(finding, file="The simulated data", remedy=remedy) for finding in error.findings)
        raise StudyError(*findings) from error
