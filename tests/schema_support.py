"""Values for any key, generated from the schema, and the check that a key is honoured or refused."""

import copy
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import yaml
from support import invent_data

import protocolkit
from protocolkit.protocol.schema import SchemaNode

PROTOCOL_SCHEMA = SchemaNode.from_file("protocol.json")
ANALYSIS_SCHEMA = PROTOCOL_SCHEMA.get_properties()["analyses"].get_child("additionalProperties")
ABSENT = None
REFUSED = "refused"


def load_values(values):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "study.yaml")
        path.write_text(yaml.dump(values, Dumper=yaml.CSafeDumper, sort_keys=False), "utf-8")
        return protocolkit.load(path)


def set_key(values, key_path, value):
    """Return a copy of `values` with `value` at `key_path`, or without that key if `value` is ABSENT."""
    values = parent = copy.deepcopy(values)
    for key in key_path[:-1]:
        parent = parent[key] if isinstance(key, int) else parent.setdefault(key, {})
    parent[key_path[-1]] = value
    if value is ABSENT:
        del parent[key_path[-1]]
    return values


def get_key(values, key_path):
    for key in key_path:
        values = values[key] if isinstance(key, int) else (values or {}).get(key)
    return values


def generate_values(schema, values):
    """Return candidates for a key of any type. `check` sorts out those that do not fit the protocol `values`."""
    if choices := schema.get("enum"):
        return choices
    if schema.get("x-names"):
        return list(values.get(schema.get("x-names"), ()))
    candidates = []
    for type_name in schema.types:
        if type_name == "array":
            items = generate_values(schema.get_child("items"), values)
            candidates += [items[start : start + length] for length in (1, 2) for start in range(len(items))]
        elif type_name == "object":
            parts = {key: generate_values(part, values)[0] for key, part in schema.get_properties().items()}
            candidates += [parts] if parts else [{name: "1"} for name in values["variables"]]
        else:
            levels = [str(level) for entry in values["variables"].values() for level in entry.get("levels", ())]
            scalars = {"boolean": [True, False], "number": [0.3, 0.45, 3, 7], "integer": [300, 6], "string": levels}
            candidates += scalars[type_name] or ["text"]
    return candidates


def find_ignored_values(values, key_path, schema, evaluate, candidates=None):
    """Return each group of values of one key that `check` accepts and that `evaluate` cannot tell apart.

    Every choice of an enumeration is tried, and one of them may be the default. A key of another type is removed if
    `values` has it, and else given values until one has an effect.
    """
    has_choices = bool(schema.get("enum")) or schema.types == ["boolean"]
    current = get_key(values, key_path)
    candidates = candidates or generate_values(schema, values)
    groups = defaultdict(list)
    if has_choices:
        for value in candidates:
            groups[evaluate(set_key(values, key_path, value))].append(value)
        return [group for output, group in groups.items() if output != REFUSED and len(group) > 1]
    baseline, unchanged = evaluate(set_key(values, key_path, ABSENT)), []
    for value in candidates if current is ABSENT else [current]:
        output = evaluate(set_key(values, key_path, value))
        if output not in (REFUSED, baseline):
            return []
        unchanged += [value] if output != REFUSED else []
    return [[ABSENT, *unchanged]] if unchanged else []


def extract_numbers(value):
    """Return the structure and numbers of a JSON value. Text is dropped, since a key may be echoed there unused."""
    if isinstance(value, dict):
        return tuple((key, extract_numbers(part)) for key, part in value.items() if not isinstance(part, str))
    if isinstance(value, list | tuple):
        return tuple(extract_numbers(part) for part in value if not isinstance(part, str))
    return value


def invent_incomplete_data(plan, participant_count):
    """Return invented data with missing values, and indeterminate ones wherever a variable declares them."""
    frame = invent_data(plan, participant_count)
    rows = np.arange(len(frame))
    owner = frame[plan.variables[plan.participant_id].column].factorize()[0] if plan.participant_id else rows
    design = (*plan.data.key, plan.design.cluster_variable, plan.design.allocation and plan.design.allocation.variable)
    for index, variable in enumerate(plan.variables.values()):
        if variable.type != "id" and not variable.formula and variable.name not in design:
            phase = ((owner if variable.per_participant else rows) + index) % 23
            column = frame[variable.column].astype(str).mask(phase == 0, "")
            frame[variable.column] = (
                column.mask(phase == 11, *variable.indeterminate[:1]) if variable.indeterminate else column
            )
    return frame
