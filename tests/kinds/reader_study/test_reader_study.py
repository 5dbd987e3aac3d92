"""Against the Obuchowski-Rockette model written out in full, with every jackknife replicate refitted."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from support import find_errors, run_analyses

MODALITIES = ["ct", "mr", "us"]
READERS = ["A", "B", "C", "D"]
CASES = 40
RANDOM = np.random.default_rng(5)
TRUTH = np.arange(CASES) % 3 == 0
LATENT = 1.5 + TRUTH + RANDOM.normal(size=(3, 1, CASES)) * 0.8 + RANDOM.normal(size=(3, 4, CASES)) * 0.7
SCORES = np.clip(np.rint(LATENT), 0, 4).astype(int)
ALGORITHM = TRUTH + RANDOM.normal(size=CASES)
PATIENTS = np.sort(RANDOM.integers(0, 15, CASES))
TWO_MODALITIES = "modality: modality, modalities: [ct, mr]"


def build_protocol_text(keys):
    return f"""
    design: {{type: diagnostic-accuracy, unit: reading}}
    reference_standard: {{variable: truth}}
    data: {{key: [patient, lesion, reader, modality]}}
    variables:
      patient:   {{type: id}}
      lesion:    {{type: count}}
      reader:    {{type: nominal, levels: [A, B, C, D]}}
      modality:  {{type: nominal, levels: [ct, mr, us]}}
      truth:     {{type: binary}}
      algorithm: {{type: continuous}}
      score:     {{type: ordinal, levels: [0, 1, 2, 3, 4], indeterminate: [9]}}
      seconds:   {{type: continuous}}
      call:      {{type: binary, from: score >= 2}}
    analyses:
      main: {{kind: reader-study, reader: reader, {keys}}}
    """


def build_table(scores=SCORES, patients=range(CASES)):
    modality, reader, case = np.indices(scores.shape).reshape(3, -1)
    by_case = {"patient": patients, "lesion": range(CASES), "truth": TRUTH.astype(int), "algorithm": ALGORITHM}
    labels = {"reader": np.take(READERS, reader), "modality": np.take(MODALITIES, modality)}
    columns = {name: np.take(values, case) for name, values in by_case.items()}
    return pd.DataFrame({**columns, **labels, "score": scores.ravel(), "seconds": LATENT.ravel()})


def run_reader_study(keys, data=None, unit=", unit: participant"):
    return run_analyses(build_protocol_text(keys + unit), build_table() if data is None else data)["analyses"]["main"]


def compute_auc(scores, truth):
    return np.mean(np.sign(scores[..., truth, None] - scores[..., None, ~truth]), axis=(-1, -2)) / 2 + 0.5


def compute_components(figure_of_merit, units):
    """Return the values of `figure_of_merit`, and the jackknife's Var, Cov1, Cov2 and Cov3."""
    leave_one_out = np.array([figure_of_merit(units != unit) for unit in np.unique(units)])
    covariance = np.cov(leave_one_out.reshape(len(leave_one_out), -1).T, bias=True) * (len(leave_one_out) - 1)
    test, reader = (np.equal.outer(index, index) for index in np.indices(leave_one_out.shape[1:]).reshape(2, -1))
    masks = (test & reader, ~test & reader, test & ~reader, ~test & ~reader)
    return figure_of_merit(units == units), [covariance[mask].mean() if mask.any() else 0 for mask in masks]


def compute_reference_statistics(figure_of_merit, units):
    """Return the standard error of a difference (of the mean, if there is one test), its df, and the overall F."""
    values, (_, _, cov2, cov3) = compute_components(figure_of_merit, units)
    tests, readers = values.shape
    means = values.mean(axis=1, keepdims=True)
    df = max(tests - 1, 1) * (readers - 1)
    mean_square = np.sum((values - means - (values.mean(axis=0) - values.mean()) * (tests > 1)) ** 2) / df
    error = mean_square + readers * max(cov2 - cov3, 0)
    f = readers * means.var(ddof=1) / error if tests > 1 else None
    return np.sqrt(min(tests, 2) * error / readers), df * (error / mean_square) ** 2, f


def build_auc_function(tests):
    return lambda case_mask: compute_auc(SCORES[tests][..., case_mask], TRUTH[case_mask])


@pytest.mark.parametrize("patients", [np.arange(CASES), PATIENTS], ids=["cases", "lesions"])
def test_two_modalities_match_reference_model(patients):
    unit = "" if patients is PATIENTS else ", unit: participant"
    result = run_reader_study(f"rating: score, {TWO_MODALITIES}", build_table(patients=patients), unit)
    estimates = result["estimates"]
    values, expected_components = compute_components(build_auc_function([0, 1]), patients)
    assert [estimates[f"auc.mr.{reader}"]["value"] for reader in READERS] == approx(values[1])
    assert estimates["auc_difference"]["value"] == approx(values[0].mean() - values[1].mean())
    assert [estimates["auc_difference"][key] for key in ("se", "df")] == approx(
        compute_reference_statistics(build_auc_function([0, 1]), patients)[:2]
    )
    assert [estimates["auc.mr"][key] for key in ("se", "df")] == approx(
        compute_reference_statistics(build_auc_function([1]), patients)[:2]
    )
    assert result["details"]["ratings"]["counts"][1][0] == np.bincount(SCORES[1][:, TRUTH].ravel()).tolist()
    stored = result["details"]["variance_components"]["auc"]
    assert [stored[key] for key in ("var_error", "cov1", "cov2", "cov3")] == approx(expected_components)


def test_fixed_readers_match_reference_variance():
    _, (error, cov1, cov2, cov3) = compute_components(build_auc_function([0, 1]), np.arange(CASES))
    estimates = run_reader_study(f"rating: score, {TWO_MODALITIES}, readers: fixed")["estimates"]
    assert estimates["auc_difference"]["se"] == approx(np.sqrt(2 * (error - cov1 + 3 * (cov2 - cov3)) / 4))
    assert estimates["overall"]["p"] == approx(estimates["auc_difference"]["p"])


def test_three_modalities_pool_error_and_apply_bonferroni():
    estimates = run_reader_study("rating: score, modality: modality")["estimates"]
    se, df, f = compute_reference_statistics(build_auc_function([0, 1, 2]), np.arange(CASES))
    assert estimates["overall"]["p"] == approx(stats.f.sf(f, 2, df))
    pair = estimates["auc_difference.ct.us"]
    assert pair["upper"] - pair["value"] == approx(se * stats.t.isf(0.025 / 3, df))


def test_standalone_comparison_uses_differences_from_each_reader():
    def compute_auc_differences(case_mask):
        return compute_auc(ALGORITHM[case_mask], TRUTH[case_mask]) - build_auc_function([0])(case_mask)

    estimates = run_reader_study("rating: score, where: modality == 'ct', standalone: algorithm")["estimates"]
    assert estimates["auc_difference"]["value"] == approx(
        estimates["auc.algorithm"]["value"] - estimates["auc"]["value"]
    )
    assert [estimates["auc_difference"][key] for key in ("se", "df")] == approx(
        compute_reference_statistics(compute_auc_differences, np.arange(CASES))[:2]
    )


def test_clustered_binary_ratings_and_outcomes_match_reference_model():
    data = build_table(patients=PATIENTS)
    calls = run_reader_study(f"rating: call, {TWO_MODALITIES}", data, "")["estimates"]["specificity_difference"]
    specificity = compute_reference_statistics(
        lambda case_mask: (SCORES[:2][..., ~TRUTH][..., case_mask] < 2).mean(axis=-1), PATIENTS[~TRUTH]
    )
    assert [calls["se"], calls["df"]] == approx(specificity[:2])
    times = run_reader_study(f"outcome: seconds, {TWO_MODALITIES}", data, "")["estimates"]["mean_difference"]
    assert [times["se"], times["df"]] == approx(
        compute_reference_statistics(lambda case_mask: LATENT[:2, :, case_mask].mean(axis=-1), PATIENTS)[:2]
    )


def test_auc_with_lower_direction_is_complement():
    higher, lower = (
        run_reader_study(f"rating: score, {TWO_MODALITIES}, direction: {direction}")["estimates"]
        for direction in ("higher", "lower")
    )
    assert lower["auc.ct"]["value"] == approx(1 - higher["auc.ct"]["value"])


def test_missing_readings_are_counted_by_reader_and_modality():
    result = run_reader_study(f"rating: score, {TWO_MODALITIES}", build_table().drop(index=[0, 1, CASES * 5 + 1]))
    assert (result["n"], result["missing"]) == (38, {"score:ct:A": 2, "score:mr:B": 1})


def test_indeterminate_rating_counts_as_error():
    scores = np.broadcast_to(4 * TRUTH, SCORES.shape).copy()
    scores[0, 0, 0] = 9
    estimates = run_reader_study(f"rating: call, {TWO_MODALITIES}", build_table(scores))["estimates"]
    assert (estimates["sensitivity.ct.A"]["count"], estimates["sensitivity.ct.A"]["total"]) == (13, 14)


def test_perfect_readers_have_reason_and_individual_intervals():
    estimates = run_reader_study(
        f"rating: score, {TWO_MODALITIES}", build_table(np.broadcast_to(4 * TRUTH, SCORES.shape))
    )["estimates"]
    assert estimates["auc.ct"]["value"] == 1 and "no variation" in estimates["auc_difference"]["reason"]
    assert 0.5 < estimates["auc.ct.A"]["lower"] < 1


def test_uncorrelated_reader_errors_gain_no_variance_from_rounding():
    scores = np.zeros_like(SCORES)
    for reader, cases in enumerate([(0, 3), (0, 6), (0, 9)]):
        scores[0, reader, cases] = 4
    data = build_table(scores).query("patient <= 9")
    sensitivity = run_reader_study(f"rating: call, {TWO_MODALITIES}, reader_levels: [A, B, C]", data)["estimates"][
        "sensitivity.ct"
    ]
    assert (sensitivity["value"], sensitivity["lower"]) == (0.5, None)


@pytest.mark.parametrize(
    ("keys", "expected_message"),
    [
        ("rating: score, reader_levels: [A]", "One reader"),
        ("rating: score, modality: reader", "two roles"),
        ("rating: call, standalone: algorithm", "cannot be compared"),
        ("outcome: seconds, direction: lower", "does not apply"),
        (f"rating: score, {TWO_MODALITIES}, assume: {{auc: 0.8, prevalence: 0.5, variability: small}}", "needs 2"),
        ("rating: score, assume: {auc: 0.8, prevalence: 0.5}", "`pilot` or `variability`"),
        ("rating: score, assume: {auc: 0.8, prevalence: 0.5, readers: 9, variability: small}", "has 9 readers"),
    ],
)
def test_invalid_reader_study_is_refused(keys, expected_message):
    (finding,) = find_errors(build_protocol_text(keys))
    assert expected_message in finding.message
