"""Any edit of a real protocol, and any string of tokens, gives a Plan or findings: never another exception."""

import random
import re

import numpy as np
import pytest
from support import ROOT, load_protocol

import protocolkit
from protocolkit.data.evaluate import evaluate_condition
from protocolkit.protocol.expressions import ExpressionError

PROTOCOLS = sorted([*ROOT.glob("tests/kinds/contract/*.yaml"), *ROOT.glob("protocols/examples/*/protocol.yaml")])
EDGE_CASE_VALUES = [
    "",
    "0",
    "1",
    "-1",
    "0.5",
    "1e99",
    "1e-99",
    "[]",
    "{}",
    "[a]",
    "[1, 2]",
    "{a: b}",
    "[[1]]",
    "*a",
    "é",
    "\t",
    "'",
    ":",
]


def mutate_text(text, rng):
    lines = text.split("\n")
    if rng.random() < 0.2:
        del lines[rng.randrange(len(lines))]
        return "\n".join(lines)
    pieces = list(re.finditer(rng.choice([r"[\w.-]+", r"(?<=: )[\w.-]+", r"\[[^][]*\]|[\w.]+(?=[]}])"]), text))
    piece = rng.choice(pieces)
    return (
        text[: piece.start()] + rng.choice([rng.choice(EDGE_CASE_VALUES), rng.choice(pieces)[0]]) + text[piece.end() :]
    )


@pytest.mark.parametrize("path", PROTOCOLS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_check_of_mutated_protocol_gives_line_and_remedy(path, tmp_path):
    rng = random.Random(1)
    mutated_path = tmp_path / "edited.yaml"
    error_count = 0
    for _ in range(40):
        mutated_path.write_text(mutate_text(path.read_text("utf-8"), rng), "utf-8")
        check = protocolkit.load(mutated_path).check()
        assert all(finding.line and finding.remedy for finding in check.findings)
        error_count += not check.ok
    assert error_count


def generate_expression(rng, depth):
    if not depth or rng.random() < 0.25:
        return rng.choice(["x", "day", "ill", "sex", "score", "1", "0", "2.5", "'male'", "'2024-01-01'", "true", ")"])
    a, b, c = (generate_expression(rng, depth - 1) for _ in range(3))
    sign = rng.choice(["+", "-", "*", "/", "^", "==", "!=", "<", ">=", "and", "or"])
    function = rng.choice(["abs", "log", "sqrt", "missing", "indeterminate", "not ", "-"])
    forms = [f"({a} {sign} {b})", f"{function}({a})", f"if({a}, {b}, {c})", f"max({a}, {b})", f"({a} in [{b}, {c}])"]
    return rng.choice(forms)


def test_random_expression_is_refused_or_boolean():
    variables = load_protocol("""
        design: {type: cohort}
        variables:
          x: {type: continuous}
          day: {type: date}
          ill: {type: binary}
          sex: {type: nominal, levels: [female, male]}
          score: {type: ordinal, levels: [0, 1]}
        analyses: {main: {kind: proportion, variable: ill}}
    """).plan.variables
    rng = random.Random(2)
    valid_count = 0
    columns = {name: np.random.default_rng(n).choice([0, 1, np.nan, np.inf], 50) for n, name in enumerate(variables)}
    for _ in range(4000):
        try:
            truth_values = evaluate_condition(generate_expression(rng, 3), variables, columns, 50)
        except ExpressionError:
            continue
        valid_count += 1
        assert set(truth_values[np.isfinite(truth_values)]) <= {0, 1}
    assert valid_count > 200
