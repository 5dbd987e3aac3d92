import textwrap

import pandas as pd
import pytest
from support import load_protocol

from protocolkit.data.loader import read_table
from protocolkit.diagnostics import StudyError


class Reader:
    """Reads text, bytes, a path or a DataFrame under a dictionary given in YAML's flow style."""

    def __init__(self, directory):
        self.directory = directory

    def build_plan(self, variables, settings="", unit="participant"):
        lines = [
            f"design: {{type: cohort, unit: {unit}}}",
            f"variables: {{{variables}, one: {{type: count, from: '1'}}}}",
            f"data: {{{settings}}}",
        ]
        analyses = "analyses: {all: {kind: describe, variables: [one]}}"
        return load_protocol("\n".join([*lines, analyses])).plan

    def __call__(self, variables, source, settings="", unit="participant", name="data.csv"):
        if isinstance(source, str):
            source = textwrap.dedent(source).encode()
        if isinstance(source, bytes):
            (self.directory / name).write_bytes(source)
            source = self.directory / name
        elif isinstance(source, dict):
            source = pd.DataFrame(source)
        return read_table(self.build_plan(variables, settings, unit), source)

    def get_values(self, *arguments, of="x", **options):
        """Return the column `of` as a list, with None for missing."""
        return [None if value != value else value for value in self(*arguments, **options).columns[of].tolist()]

    def get_error(self, *arguments, **options):
        with pytest.raises(StudyError) as error:
            self(*arguments, **options)
        return str(error.value)


@pytest.fixture
def read(tmp_path):
    return Reader(tmp_path)
