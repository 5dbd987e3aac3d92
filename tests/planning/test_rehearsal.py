"""Rehearsed rates against exact ones, within four Monte Carlo errors."""

import json
import math
import tracemalloc

import pytest

import protocolkit
from protocolkit.cli.main import main
from protocolkit.diagnostics import StudyError
from protocolkit.planning.rehearsal import rates
from tests.planning.test_size import MEANS, ONE_TEST, PAIRED, format_protocol
from tests.support import PROTOCOL_HEADER, ROOT, load_protocol

REPLICATES = 4000
WALD = "{kind: proportion, variable: mr, method: wald, assume: {proportion: 0.9}}"


def run_rehearsal(*arguments, participants=None, **parts):
    return load_protocol(format_protocol(*arguments, **parts)).rehearse(REPLICATES, participants).to_dict()


def approximate_rate(rate):
    return pytest.approx(rate, abs=4 * math.sqrt(rate * (1 - rate) / REPLICATES))


def test_rehearsal_of_t_test_matches_exact_rates():
    result = run_rehearsal(MEANS, "mean_difference", "difference", participants=80)
    entry = result["hypotheses"]["H1"]
    assert (entry["power"], entry["type_i_error"], entry["coverage"]) == (
        approximate_rate(0.598),
        approximate_rate(0.05),
        approximate_rate(0.95),
    )
    assert entry["monte_carlo_error"]["bias"] == pytest.approx(20 * math.sqrt(2 / 40 / REPLICATES), rel=0.05)
    assert abs(entry["bias"]) < 4 * entry["monte_carlo_error"]["bias"]
    assert len(result["warnings"]) == 1 and "short of its 80%" in result["warnings"][0]


def test_rehearsal_of_wald_interval_warns_of_missed_level():
    result = run_rehearsal(WALD, "proportion", "{above: 0.75}", participants=50)
    entry = result["hypotheses"]["H1"]
    assert (entry["type_i_error"], entry["coverage"]) == (
        approximate_rate(0.0453),
        approximate_rate(0.879),
    )  # by binomial enumeration
    assert [warning.split(" of H1")[0] for warning in result["warnings"]] == ["The test", "The interval"]


def test_rehearsal_of_mcnemar_test_keeps_discordance_under_null():
    analysis = """{kind: compare-paired, variables: [mr, ct], method: mcnemar-exact,
        assume: {proportions: [0.85, 0.7], discordance: 0.25}}"""
    entry = run_rehearsal(analysis, "proportion_difference", "difference", participants=60)["hypotheses"]["H1"]
    assert (entry["power"], entry["type_i_error"]) == (approximate_rate(0.581), approximate_rate(0.0274))


def test_rehearsal_with_loss_and_population_analyses_fewer_participants():
    extra = "participants: {planned: 200, expected_loss: 0.2}\npopulations: {kept: {where: ct, expected: 0.5}}"
    result = run_rehearsal(
        MEANS.replace("method:", "population: kept, method:"), "mean_difference", "difference", extra=extra
    )
    assert result["participants"] == 200 and result["hypotheses"]["H1"]["power"] == approximate_rate(0.598)


@pytest.mark.parametrize(("analysis", "estimate"), [(MEANS, "mean_difference"), (PAIRED, "sensitivity_difference")])
def test_rehearsal_with_interim_looks_keeps_alpha_and_power(analysis, estimate):
    result = run_rehearsal(analysis, estimate, "difference", design=", interim: {looks: [0.5, 1], boundary: pocock}")
    entry = result["hypotheses"]["H1"]
    assert entry["type_i_error"] == approximate_rate(0.05) and 0.78 < entry["power"] < 0.87
    assert result["interim"]["stops"][0] == pytest.approx(0.464, abs=0.05)  # Φ(2.8016 √(1.11 / 2) - 2.178)


def test_rehearsal_with_fixed_sequence_reports_gated_and_ungated_power():
    second = "H2: {statement: Second, estimate: main.specificity, claim: {above: 0.7}}"
    result = run_rehearsal(second=second, extra="multiplicity: fixed-sequence", participants=200)
    one, two = result["hypotheses"].values()
    assert two["power"] > 0.95 and two["supported"] == approximate_rate(one["power"] * two["power"])
    assert result["all_primary"] == two["supported"]


def test_rehearsal_with_unsized_hypothesis_reserves_its_alpha():
    second = "H2: {statement: Second, estimate: bare.sensitivity, claim: {above: 0.5}}"
    result = run_rehearsal(MEANS, "mean_difference", "difference", second=second)
    entry = result["hypotheses"]["H1"]
    assert (entry["power"], entry["type_i_error"]) == (approximate_rate(0.804), approximate_rate(0.025)) and list(
        result["unsized"]
    ) == ["H2"]


def test_rehearsal_with_clusters_matches_design_effect():
    analysis = "{kind: proportion, variable: mr, assume: {proportion: 0.5, units_per_participant: 4, clustering: 0.3}}"
    entry = run_rehearsal(analysis, "proportion", "{above: 0.4}", design=", unit: lesion", participants=100)[
        "hypotheses"
    ]["H1"]
    variance = entry["monte_carlo_error"]["bias"] ** 2 * REPLICATES
    assert variance == pytest.approx(0.25 / 400 * (1 + (4 + 3 / 4 - 1) * 0.3), rel=0.1)


@pytest.mark.parametrize("score", ["{type: continuous}", "{type: ordinal, levels: [1, 2, 3]}"])
def test_rehearsal_of_roc_scores_has_assumed_auc(score):
    analysis = """{kind: roc, tests: [uptake, washout], direction: [lower, higher],
        assume: {auc: [0.85, 0.7], prevalence: 0.4, correlation: 0.6}}"""
    study = format_protocol(analysis, "auc_difference", "difference").replace(
        "uptake: {type: continuous}", f"uptake: {score}"
    )
    entry = load_protocol(study).rehearse(REPLICATES, 100).to_dict()["hypotheses"]["H1"]
    assert entry["true_value"] == pytest.approx(0.15) and abs(entry["bias"]) < 4 * entry["monte_carlo_error"]["bias"]


def test_rehearsal_is_independent_of_thread_count(monkeypatch):
    study = load_protocol(format_protocol(MEANS, "mean_difference", "difference"))
    results = []
    for cores in (1, 4):
        monkeypatch.setattr("os.cpu_count", lambda cores=cores: cores)
        results.append(study.rehearse(6000, 200).to_dict())
    assert results[0] == results[1]


def test_rehearsal_memory_is_independent_of_replicates(monkeypatch):
    monkeypatch.setattr("protocolkit.estimation.parallel._LARGE_BLOCK_BYTES", 1)
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    study = load_protocol(format_protocol())
    peaks = []
    for replicates in (10_000, 200_000):
        tracemalloc.start()
        study.rehearse(replicates, 100)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_rehearsal_above_row_limit_raises_study_error():
    with pytest.raises(StudyError, match="--participants"):
        run_rehearsal(participants=10**9)


def test_rehearse_command_when_interrupted_writes_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    path = tmp_path / "study.yaml"
    path.write_text(PROTOCOL_HEADER + format_protocol(ONE_TEST), encoding="utf-8")
    monkeypatch.setattr(rates, "simulate_estimates", interrupt)
    assert main(["rehearse", str(path), "--out", str(tmp_path / "out")]) == 130
    assert list(tmp_path.iterdir()) == [path]


def test_rehearse_command_writes_marked_report_of_rehearsed_size(tmp_path):
    path = tmp_path / "study.yaml"
    out = tmp_path / "out"
    path.write_text(PROTOCOL_HEADER + format_protocol(MEANS, "mean_difference", "difference"), encoding="utf-8")
    assert (
        main(
            ["rehearse", str(path), "--participants", "90", "--replicates", "50", "--format", "html", "--out", str(out)]
        )
        == 0
    )
    assert json.loads((out / "rehearsal.json").read_text(encoding="utf-8"))["replicates"] == 50
    report = (out / "rehearsal.html").read_text(encoding="utf-8")
    assert "SIMULATED DATA" in report and "90 participants" in report.replace("\xa0", " ")


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("protocols/examples/*/protocol.yaml")), ids=lambda path: path.parent.name
)
def test_rehearsal_of_each_example_reaches_target_power(path):
    study = protocolkit.load(path)
    size = study.size()
    assert f"{size.participants:,}" in str(size)
    for name, entry in study.rehearse(400, size.participants).to_dict()["hypotheses"].items():
        if entry["target_power"] and study.plan.hypotheses[name].role == "primary":
            assert entry["power"] > entry["target_power"] - 0.07
