"""Helpers for tests: a protocol from text, and invented data that fit a dictionary."""

import itertools
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd

import protocolkit

ROOT = Path(__file__).parents[1]
PROTOCOL_HEADER = "protocolkit: 1\ntitle: An invented study\n"


def load_protocol(text):
    """A loaded protocol from its text, less the lines of version and title. Line 3 is the first of `text`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "study.yaml")
        path.write_text(PROTOCOL_HEADER + textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return protocolkit.load(path)


def find_errors(text):
    return [finding for finding in load_protocol(text).check().findings if finding.severity == "error"]


def run_analyses(text, data):
    """What results.json would hold, without leaving a ledger. `data` is a DataFrame or a dict of columns."""
    from protocolkit.data.loader import read_table
    from protocolkit.engine.pipeline import analyse_study

    plan = load_protocol(text).plan
    return analyse_study(plan, read_table(plan, pd.DataFrame(data))).values


def run_cli(*arguments, cwd=None):
    call = [sys.executable, "-m", "protocolkit", *map(str, arguments)]
    return subprocess.run(call, cwd=cwd, capture_output=True, text=True, check=False)


def invent_data(plan, participants, seed=0):
    """Unrelated random values. Rows cross the levels of `data.key`, or number 1 to 4 for a clustered participant."""
    random = np.random.default_rng(seed)
    crossed = [name for name in plan.data.key if plan.variables[name].levels]
    cells = list(itertools.product(*(plan.variables[name].labels for name in crossed)))
    varying = plan.design.is_clustered and not crossed
    owner = np.repeat(np.arange(participants), random.integers(1, 5, participants) if varying else len(cells))
    columns = {}
    for variable in plan.variables.values():
        size = participants if variable.per_participant else len(owner)
        low, high = variable.range or (1, 60)
        if variable.formula:
            continue
        if variable.type == "id":
            values = [
                f"P{number:05}" for number in (owner if variable.name == plan.participant_id else range(len(owner)))
            ]
        elif variable.name in crossed:
            values = [cell[crossed.index(variable.name)] for cell in cells] * participants
        else:
            if variable.levels:
                values = random.choice(variable.labels, size)
            elif variable.type == "continuous":
                values = random.uniform(low, high, size).round(3)
            else:
                values = random.integers(low, high + 1, size)
                values = values.astype("datetime64[D]").astype(str) if variable.type == "date" else values
            values = values[owner] if variable.per_participant else values
        columns[variable.column] = values
    return pd.DataFrame(columns)
