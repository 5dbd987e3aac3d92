"""The mock data file fits the dictionary, and carries the assumed effects."""

import pytest

import protocolkit
from protocolkit.planning.mock.csv_file import build_mock_csv
from protocolkit.planning.mock.report import analyse_mock_csv
from tests.support import ROOT, load_protocol

LESIONS = """
design: {type: diagnostic-accuracy, unit: lesion}
participants: {expected_loss: 0.1}
reference_standard: {variable: cancer}
data: {key: [patient, lesion], decimal: ",", encoding: cp1252}
variables:
  patient:   {type: id}
  lesion:    {type: count, range: [1, 50]}
  diameter:  {type: continuous, range: [1, 250], column: Größe (mm)}
  imaged:    {type: date, per: participant}
  operated:  {type: date, per: participant}
  histology: {type: nominal, levels: [cyst, adenoma, carcinoma, metastasis]}
  cancer:    {type: binary, from: 'histology in ["carcinoma", "metastasis"]'}
  score:     {type: ordinal, levels: ["-", "+", "++", "+++"]}
  adc:       {type: continuous}
  mr:        {type: binary, from: score >= "++"}
  dwi:       {type: binary, from: adc < 1.1}
  small:     {type: binary, from: diameter < 10}
exclusions:
  - {reason: Late surgery, when: operated - imaged > 30}
  - {reason: No score, when: missing(score)}
analyses:
  main:
    kind: compare-accuracy
    tests: [mr, dwi]
    role: primary
    subgroups: [small]
    assume: {sensitivity: [0.9, 0.7], specificity: [0.8, 0.95], prevalence: 0.4,
      units_per_participant: 3, clustering: 0.2}
  per_patient: {kind: accuracy, test: mr, unit: participant}
"""
TRIAL = """
design: {type: randomized-trial, allocation: {variable: arm, method: simple, ratio: "2:1"}}
populations: {treated: {where: doses >= 3, expected: 0.8}}
variables:
  arm:     {type: nominal, levels: [new, old]}
  doses:   {type: count, range: [0, 4]}
  before:  {type: continuous, range: [0, 100]}
  after:   {type: continuous, range: [0, 100]}
  later:   {type: continuous}
  change:  {type: continuous, from: after - before}
  success: {type: binary}
  relapse: {type: binary}
analyses:
  pain: {kind: compare-groups, outcome: change, by: arm, groups: [new, old], assume: {means: [-12, -5], sd: 8}}
  cured: {kind: compare-groups, outcome: success, by: arm, groups: [new, old], population: treated,
    assume: {proportions: [0.7, 0.4]}}
  both: {kind: compare-paired, variables: [success, relapse], assume: {proportions: [0.6, 0.5], discordance: 0.12}}
"""


def analyse_mock_data(plan, participants):
    return analyse_mock_csv(plan, build_mock_csv(plan, participants), participants).values


def get_estimate(results, name):
    analysis, _, estimate = name.partition(".")
    return results["analyses"][analysis]["estimates"][estimate]["value"]


def test_mock_csv_with_derived_tests_has_assumed_accuracy():
    results = analyse_mock_data(load_protocol(LESIONS).plan, 400)
    assumed = {
        "sensitivity.mr": 0.9,
        "sensitivity.dwi": 0.7,
        "specificity.mr": 0.8,
        "specificity.dwi": 0.95,
        "prevalence": 0.4,
    }
    assert {name: get_estimate(results, f"main.{name}") for name in assumed} == pytest.approx(assumed, abs=0.025)
    flow = results["flow"]
    assert flow["rows"] == pytest.approx(1200, abs=10)
    assert [entry["participants"] for entry in flow["excluded"]] == [20, 20]


def test_mock_csv_with_several_analyses_has_each_assumed_effect():
    results = analyse_mock_data(load_protocol(TRIAL).plan, 600)
    assert results["flow"]["by_arm"] == {"new": 400, "old": 200} and results["analyses"]["cured"]["n"] == 480
    assert get_estimate(results, "pain.mean_difference") == pytest.approx(-7, abs=0.3)
    assert get_estimate(results, "cured.risk_difference") == pytest.approx(0.3, abs=0.06)
    assert get_estimate(results, "both.proportion_difference") == pytest.approx(0.1, abs=0.02)


def test_mock_csv_is_deterministic():
    plan = load_protocol(LESIONS).plan
    assert build_mock_csv(plan, 30) == build_mock_csv(plan, 30)


@pytest.mark.parametrize("participants", [1, 60])
@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("protocols/examples/*/protocol.yaml")), ids=lambda path: path.parent.name
)
def test_mock_csv_of_each_example_passes_check(path, participants, tmp_path):
    study = protocolkit.load(path)
    data = tmp_path / "data.csv"
    data.write_bytes(build_mock_csv(study.plan, participants))
    assert [str(finding) for finding in study.check(data).findings if finding.severity == "error"] == []
