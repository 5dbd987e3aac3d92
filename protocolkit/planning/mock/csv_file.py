"""The mock study as a CSV file, with the labels, decimal mark and encoding that the protocol declares."""

from __future__ import annotations

import numpy as np

from protocolkit.data.digest import REHEARSAL_HEADER, compute_row_checksums
from protocolkit.data.export import encode_csv
from protocolkit.plan.model import Plan, Variable
from protocolkit.planning.mock.generator import generate_mock_columns
from protocolkit.stats.numerics import Array


def build_mock_csv(plan: Plan, participants: int) -> bytes:
    columns = generate_mock_columns(plan, participants)
    texts = {
        plan.variables[name].column: _format_column(plan, plan.variables[name], values)
        for name, values in columns.items()
    }
    checksums = compute_row_checksums(plan, columns, len(next(iter(columns.values()))))
    texts.setdefault(REHEARSAL_HEADER, [str(checksum) for checksum in checksums.tolist()])
    content = encode_csv([texts.keys(), *zip(*texts.values(), strict=True)])
    return content.decode("utf-8-sig").encode(plan.data.encoding, "replace") if plan.data.encoding else content


def _format_column(plan: Plan, variable: Variable, values: Array) -> list[str]:
    distinct, indices = np.unique(values, return_inverse=True)
    formatted = ["" if np.isnan(value) else _format_cell(plan, variable, value) for value in distinct.tolist()]
    return [formatted[index] for index in indices.tolist()]


def _format_cell(plan: Plan, variable: Variable, value: float) -> str:
    if np.isinf(value):
        return variable.indeterminate[0]
    if variable.type == "id":
        return f"SIM{value:04.0f}"
    if variable.type == "date":
        return str(np.datetime64(int(value), "D"))
    if variable.levels:
        return variable.levels[int(value)].label
    return np.format_float_positional(value + 0.0, 12, trim="-").replace(".", plan.data.decimal or ".")
