import numpy as np
import pytest
from support import find_errors, load_protocol

from protocolkit.data.evaluate import evaluate_term
from protocolkit.plan.formulas import compile_derivation

STUDY = """\
design: {type: cohort}
variables:
  id:    {type: id}
  x:     {type: continuous}
  day:   {type: date}
  ill:   {type: binary, positive: sick, negative: well}
  sex:   {type: nominal, levels: {1: female, 2: male}}
  pain:  {type: ordinal, levels: [none, mild, severe]}
  score: {type: ordinal, levels: [5, 10, 20], indeterminate: [0]}
  new:
    {%s, from: "%s"}
analyses:
  main: {kind: proportion, variable: ill}
"""
ROW = {"x": 3, "day": 20_000, "ill": 1, "sex": 1, "pain": 1, "score": 1}


@pytest.mark.parametrize(
    ("declared", "formula", "expected"),
    [
        ("type: continuous", "-x^2 + 2^-1", -8.5),
        ("type: continuous", "2^3^2 / 4 / 2 - 1 - 1", 62),
        ("type: continuous", "score * 2 + ill", 21),
        ("type: continuous", "day - '2024-10-01'", 3),
        ("type: binary", "not x > 5 and ill or false", 1),
        ("type: binary", "sex == 2 and sex != 'Female'", 1),
        ("type: binary", "ill == 'sick' and ill == 1 and ill == true", 1),
        ("type: binary", "pain not in ['none', 'severe']", 1),
        ("type: binary", "10 <= score and score < 20", 1),
        ("type: binary", "1.2 - 0.9 >= 0.3 and 0.1 * x == 0.3", 1),
        ("type: ordinal, levels: [none, mild, severe]", "max(pain, 'severe')", 2),
        ("type: nominal, levels: [severe, other, mild, none]", "if(ill, pain, 'other')", 2),
        ("type: ordinal, levels: [10, 13]", "score + x", 1),
        ("type: ordinal, levels: [a, b, c], cuts: [1, 3]", "x", 2),
    ],
)
def test_formula_evaluates_to_expected_value(declared, formula, expected):
    variables = load_protocol(STUDY % (declared, formula)).plan.variables
    columns = {name: np.array([value], dtype=float) for name, value in ROW.items()}
    assert evaluate_term(compile_derivation(variables["new"], variables), columns, 1).tolist() == [expected]


@pytest.mark.parametrize(
    ("formula", "rule", "words"),
    [
        ("x = 3", "expression", "Write `==`"),
        ("x > 1 AND ill", "expression", "Write `and`"),
        ("1 < x < 5", "expression", "chains"),
        ("x > 0,5", "expression", "Decimals take a point"),
        ("(x > 1", "expression", "`)` should follow"),
        ("__import__('os')", "expression", "no function"),
        ("x.real > 1", "expression", "has `.`"),
        ("if(ill, 1)", "expression", "two values"),
        ("(" * 60 + "ill" + ")" * 60, "expression", "nested"),
        (" or ".join(["ill"] * 300), "expression", "parts"),
        ("new or ill", "expression", "circle"),
        ("sex == male", "unknown-name", "Put a level in quotes"),
        ("pain >= 'mid'", "unknown-name", "Did you mean `mild`"),
        ("score == 0", "unknown-name", "indeterminate(score)"),
        ("sex > 'female'", "wrong-type", "order"),
        ("pain + 1 > 2", "wrong-type", "as a number"),
        ("pain > score", "wrong-type", "same `levels`"),
        ("day > 2024-01-10", "wrong-type", "date in quotes"),
        ("x", "wrong-type", "needs a comparison"),
        ("id == 'P01'", "wrong-type", "is an id"),
    ],
    ids=lambda value: value[:25],
)
def test_invalid_formula_reports_error(formula, rule, words):
    (finding,) = find_errors(STUDY % ("type: binary", formula))
    assert (finding.rule, finding.line) == (rule, 13)
    assert words in str(finding)


def test_expression_at_size_limit_evaluates():
    variables = load_protocol(STUDY % ("type: continuous", "+".join(["x"] * 250))).plan.variables
    assert evaluate_term(compile_derivation(variables["new"], variables), {"x": np.ones(1)}, 1).tolist() == [250]
