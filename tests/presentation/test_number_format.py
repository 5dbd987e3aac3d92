import numpy as np
import pytest

from protocolkit.plan.model import Estimand
from protocolkit.presentation.number_format import (
    EstimateFormatter,
    format_fixed,
    format_level,
    format_p_value,
    format_proportion,
    format_statistic,
)


def build_formatter(scale, decimals, null=None, margins=()):
    return EstimateFormatter(Estimand(label="x", scale=scale, method="m", null=null), decimals, 0.95, margins)


@pytest.mark.parametrize(
    ("p", "alpha", "text"),
    [
        (0.0496, 0.05, "0.0496"),
        (0.05004, 0.05, "0.05004"),
        (0.05, 0.05, "0.050"),
        (0.02496, 0.025, "0.02496"),
        (0.0126, 0.0128, "0.0126"),
        (0.2344, 0.05, "0.234"),
        (0.0009, 0.05, "<\u00a00.001"),
        (0.0004, 0.0002, "0.0004"),
        (1, 0.05, ">\u00a00.999"),
    ],
)
def test_format_p_value_near_alpha_adds_decimals(p, alpha, text):
    assert format_p_value(p, [alpha]) == text


def test_format_proportion_includes_fraction():
    assert [format_proportion(124, 188), format_proportion(1, 16), format_proportion(9999, 10000)] == [
        "66.0% (124/188)",
        "6.3% (1/16)",
        "99.99% (9999/10000)",
    ]


def test_format_fixed_uses_minus_sign_and_no_negative_zero():
    assert [format_fixed(-1234.56, 1), format_fixed(-0.004, 1), format_fixed(None)] == ["−1,234.6", "0.0", "—"]


def test_format_text_with_limit_near_margin_or_null_adds_decimals():
    record = {"value": -0.05, "lower": -0.09996, "upper": 0.0003}
    assert (
        build_formatter("points", 1, 0, (-0.1,)).format_text(record)
        == "−5.0\u00a0percentage points (95% CI −9.996 to 0.03)"
    )


def test_format_text_names_infinite_and_not_estimable_values():
    ratio = build_formatter("ratio", 2, 1)
    record = {"value": None, "lower": 3.2, "upper": None, "infinite": ["value", "upper"]}
    assert ratio.format_text(record) == "infinite (95% CI 3.20 to ∞)"
    assert (
        ratio.format_text({"value": None, "lower": None, "upper": None, "reason": "no rows"})
        == "not estimable, because no rows"
    )


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((0.99812, 0.99726, 0.99898), "0.998 (95% CI 0.997 to 0.999)"),
        ((1.00002, 0.99999, 1.00005), "1.0000 (95% CI 0.99999 to 1.0001)"),
        ((1.012, 1.008, 1.016), "1.012 (95% CI 1.008 to 1.016)"),
        ((2.5, 1.2, 3.1e12), "2.50 (95% CI 1.20 to 3.1\u00a0×\u00a010¹²)"),
        ((0, 0, 0.35), "0.00 (95% CI 0.00 to 0.35)"),
    ],
)
def test_format_ratio_keeps_estimate_distinct_from_limits(values, expected):
    assert (
        build_formatter("ratio", 2, 1).format_text(dict(zip(("value", "lower", "upper"), values, strict=True)))
        == expected
    )


@pytest.mark.parametrize(("scale", "decimals", "null"), [("ratio", 2, 1), ("proportion", 1, None), ("index", 2, 0)])
def test_format_with_limits_preserves_strict_order(scale, decimals, null):
    random = np.random.default_rng(0)
    for centre, width in zip(random.uniform(0.9, 1, 300), 10 ** random.uniform(-7, -1, 300), strict=True):
        record = {"value": centre - width / 3, "lower": centre - width, "upper": centre}
        texts = build_formatter(scale, decimals, null).format_with_limits(record)
        value, lower, upper = (float(text.removesuffix("%")) for text in texts)
        assert lower < value < upper


@pytest.mark.parametrize(
    ("p", "alpha", "expected"), [(0.0021, 0.05, "0.003"), (0.002, 0.05, "0.002"), (0.0021, 0.0025, "0.0021")]
)
def test_p_value_at_resampling_floor_prints_upper_bound(p, alpha, expected):
    assert format_p_value(p, [alpha], is_bound=True) == f"<\u00a0{expected}"


def test_format_level_never_reaches_100_percent():
    assert [format_level(level) for level in (0.9, 0.975, 1 - 0.05 / 3, 0.999985)] == [
        "90%",
        "97.5%",
        "98.33%",
        "99.999%",
    ]


def test_format_statistic_prints_count_as_integer():
    assert [format_statistic(434.0), format_statistic(4.345)] == ["434", "4.35"]
