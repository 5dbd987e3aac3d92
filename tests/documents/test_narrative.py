"""Flow, Limitations and Methods say only what the protocol said and what the run did. All data are invented."""

import re

import numpy as np
import pandas as pd
import pytest

from protocolkit.documents.document_context import DocumentContext
from protocolkit.documents.planning_documents import DOCUMENT_BUILDERS
from protocolkit.documents.sections import flow_figures
from protocolkit.presentation import method_catalog
from protocolkit.presentation.blocks import Heading
from protocolkit.rendering.article import iter_block_texts

PLANNING_DOCUMENTS = ("protocol", "ethics", "analysis-plan", "registration")
TRIAL = """
protocolkit: 1
title: An invented trial
design: {type: randomized-trial, allocation: {variable: arm, method: block, block_sizes: [46, 58]}}
variables:
  patient: {type: id}
  arm: {type: nominal, levels: [drug, placebo]}
  age: {type: continuous}
  pain: {type: continuous}
  infection: {type: binary}
  withdrew: {type: binary}
exclusions: [{reason: Withdrew, when: withdrew, stage: follow-up}]
hypotheses:
  H1: {statement: The drug lowers pain, estimate: main.mean_difference, claim: difference}
analyses:
  baseline: {kind: describe, variables: [age], by: arm}
  infections: {kind: describe, role: safety, variables: [infection], by: arm}
  main: {kind: compare-groups, outcome: pain, by: arm, groups: [drug, placebo]}
"""
CLUSTER_TRIAL = """
protocolkit: 1
title: An invented cluster trial
design: {type: randomized-trial, allocation: {variable: arm, method: cluster, cluster: clinic}}
variables:
  clinic: {type: nominal, levels: [a, b, c, d, e, f, g, h]}
  arm: {type: nominal, levels: [drug, placebo]}
  pain: {type: continuous}
analyses:
  main: {kind: compare-groups, role: primary, outcome: pain, by: arm, groups: [drug, placebo]}
"""
CLUSTER_AS_ID = (
    CLUSTER_TRIAL.replace(", cluster: clinic}", "}, unit: patient")
    .replace("{type: nominal, levels: [a, b, c, d, e, f, g, h]}", "{type: id}")
    .replace("levels: [drug, placebo]}", "levels: [drug, placebo], per: participant}")
)
MINIMAL_DIAGNOSTIC = """
protocolkit: 1
title: A nearly silent protocol
design: {type: diagnostic-accuracy, sampling: consecutive}
ethics: {consent: Written}
reference_standard: {variable: disease, blinded_to: [index_tests], max_interval_days: 7}
variables: {scan: {type: binary, indeterminate: [unclear]}, disease: {type: binary}}
hypotheses: {H1: {statement: It is sensitive, estimate: main.sensitivity, claim: {above: 0.5}}}
analyses: {main: {kind: accuracy, test: scan}}
"""


def make_trial_data(missing_drug=0, missing_placebo=0):
    """Return 40 participants in each arm, whose pain follows normal quantiles so that no check fails."""
    from scipy.stats import norm

    pain = np.tile(np.random.default_rng(3).permutation(norm.ppf((np.arange(40) + 0.5) / 40)), 2)
    pain[:missing_drug] = pain[40 : 40 + missing_placebo] = np.nan
    columns = {"patient": range(80), "arm": ["drug"] * 40 + ["placebo"] * 40, "age": range(20, 100), "pain": pain}
    return pd.DataFrame({**columns, "infection": [0, 0, 0, 1] * 20, "withdrew": 0})


def make_scans():
    return pd.DataFrame({"scan": list("1110" * 10 + "0001" * 10), "disease": [1] * 40 + [0] * 40})


def extract_section(article, heading=None):
    """Return the text under `heading`, or all of it."""
    parts = []
    level = None
    for block in article.blocks.values():
        if isinstance(block, Heading) and heading:
            level = block.level if block.text == heading else None if level and block.level <= level else level
        if level or not heading:
            parts += [article.plain(text) for text in iter_block_texts(block)]
    return " ".join(" ".join(parts).split())


def build_report(studies, source, data, **options):
    return studies.load(source).run(data, **options)._build_report().build_article()


def build_planning_texts(studies, source, **fields):
    study = DocumentContext(plan=studies.load(source).plan, fingerprint="0" * 64, **fields)
    return [extract_section(DOCUMENT_BUILDERS[name](study)) for name in PLANNING_DOCUMENTS]


@pytest.fixture
def diagram_boxes(monkeypatch):
    """The text of each box of the flow diagrams that a test builds."""
    boxes = []
    draw = flow_figures.build_flow_diagram

    def record_boxes(caption, trunk, columns=()):
        for box in (*trunk, *(box for column in columns for box in column)):
            boxes.append(" ".join(" / ".join([box.title, *box.lines]).split()))
        return draw(caption, trunk, columns)

    monkeypatch.setattr(flow_figures, "build_flow_diagram", record_boxes)
    return boxes


def test_documents_of_minimal_protocol_state_no_grade_or_absence(studies):
    report = extract_section(build_report(studies, MINIMAL_DIAGNOSTIC, make_scans()))
    invented = "Oxford|Fryback|one centre|single-centre|for all participants|no warning|none was|not been amended"
    for text in (report, *build_planning_texts(studies, MINIMAL_DIAGNOSTIC)):
        assert not re.search(invented, text, re.IGNORECASE)


def test_design_with_declared_efficacy_level_states_it(studies):
    source = MINIMAL_DIAGNOSTIC.replace("sampling:", "efficacy_level: 3, sampling:")
    assert "level 3 of 6" in build_planning_texts(studies, source)[0]


def test_limitations_with_unequal_loss_give_each_arm(studies, diagram_boxes):
    data = make_trial_data(2, 10)
    data.loc[78:, "withdrew"] = 1
    text = extract_section(build_report(studies, TRIAL, data), "Limitations")
    assert "excluded 14 of 80 participants (17.5%)" in text
    assert "“Withdrew” (2 participants) and missing data (12 participants)" in text
    assert re.search(r"unequal.* 2 of 40 participants \(5.0%\) in the drug arm and 12 of 40 .*30.0%", text)
    assert diagram_boxes[-3:] == [
        "Allocated to placebo / n = 40",
        "Not analysed (n = 12) / Withdrew (n = 2) / Missing data (n = 10)",
        "Analysed / n = 28",
    ]


def test_limitations_of_two_arms_among_three_count_those_arms(studies):
    data = pd.concat([make_trial_data(2, 10), make_trial_data().head(40).assign(arm="other", withdrew=[0, 1] * 20)])
    source = TRIAL.replace("levels: [drug, placebo]", "levels: [drug, placebo, other]").replace("[46, 58]", "[6]")
    text = extract_section(build_report(studies, source, data.assign(patient=range(120))), "Limitations")
    assert "excluded 12 of 80 participants (15.0%). Reason: missing data." in text


def test_limitations_with_equal_loss_do_not_call_it_unequal(studies):
    text = extract_section(build_report(studies, TRIAL, make_trial_data(4, 4)), "Limitations")
    assert "8 of 80 participants" in text
    assert "unequal" not in text


def test_limitations_with_complete_data_name_no_loss_or_unused_rule(studies):
    text = extract_section(build_report(studies, TRIAL, make_trial_data()), "Limitations")
    assert not re.search("exclu|loss|assumptions", text)


def test_limitations_with_planned_restriction_do_not_count_it_as_loss(studies):
    source = TRIAL.replace("outcome: pain,", "outcome: pain, where: not infection,")
    assert "exclu" not in extract_section(build_report(studies, source, make_trial_data()), "Limitations")


def test_limitations_with_skewed_outcome_name_failed_check(studies):
    data = make_trial_data()
    data.loc[:39, "pain"] = np.exp(2 * data.loc[:39, "pain"])
    text = extract_section(build_report(studies, TRIAL, data), "Limitations")
    assert "assumptions failed: normality in the drug group" in text
    assert "placebo group" not in text
    assert "variances" not in text  # Welch's test does not assume them equal


def test_flow_of_regression_on_arm_counts_analysed_by_arm(studies, diagram_boxes):
    source = (
        TRIAL[: TRIAL.index("hypotheses")] + "analyses: {main: {kind: regression, outcome: pain, predictors: [arm]}}"
    )
    build_report(studies, source, make_trial_data(1, 5))
    assert [box for box in diagram_boxes if box.startswith("Analysed")] == ["Analysed / n = 39", "Analysed / n = 35"]


def test_flow_with_unrecorded_arm_does_not_call_everyone_randomized(studies, diagram_boxes):
    data = make_trial_data()
    data.loc[:2, "arm"] = None
    text = extract_section(build_report(studies, TRIAL, data), "Participant flow")
    assert "80 participants were enrolled" in text
    assert "the arm was not recorded for 3 participants" in text
    assert diagram_boxes[1:3] == ["Arm not recorded (n = 3)", "Allocated to drug / n = 37"]


def test_flow_with_visits_counts_participants_separately(studies, diagram_boxes):
    source = TRIAL.replace("type: randomized-trial,", "type: randomized-trial, unit: visit,")
    data = make_trial_data(5, 0).assign(patient=np.arange(80) // 4)
    text = extract_section(build_report(studies, source, data), "Participant flow")
    assert "20 participants with 80 visits were randomized" in text
    assert diagram_boxes[1:4] == [
        "Allocated to drug / 10 participants with 40 visits",
        "Not analysed (1 participant, 5 visits) / Missing data (1 participant, 5 visits)",
        "Analysed / 9 participants with 35 visits",
    ]


@pytest.mark.parametrize(
    ("source", "people"),
    [
        (CLUSTER_TRIAL, "participants"),
        (CLUSTER_AS_ID, "patients"),
        (CLUSTER_AS_ID.replace("method: cluster", "method: cluster, cluster: clinic"), "patients"),
    ],
)
def test_cluster_trial_counts_participants_and_clusters_separately(studies, diagram_boxes, source, people):
    data = make_trial_data(12, 0).assign(clinic=np.repeat(list("abcdefgh"), 10))
    article = build_report(studies, source, data)
    assert f"8 clusters with 80 {people} were randomized" in extract_section(article, "Participant flow")
    assert diagram_boxes[3] == f"Analysed / 28 {people} in 3 clusters"
    assert "1 of 8 clusters" in extract_section(article, "Limitations")
    methods = extract_section(article, "Methods")
    assert "unit of randomization was the clinic" in methods
    assert "Because clusters were randomized" in methods
    for text in (methods, *build_planning_texts(studies, source)):
        assert not re.search(r"per participant|number of participants|participants w\w+( be)? allocated", text)
    assert not re.search(r"\b[3478] (participants|patients|people)", extract_section(article))


def test_safety_description_is_not_under_baseline(studies):
    article = build_report(studies, TRIAL, make_trial_data())
    assert "Infection" not in extract_section(article, "Baseline characteristics")
    assert "Infection 25.0% (20/80)" in extract_section(article, "Safety analysis")


def test_methods_describe_missing_and_indeterminate_values_only_if_they_occur(studies):
    data = make_scans()
    pattern = "complete-case|worst-case|Indeterminate results"
    assert not re.search(pattern, extract_section(build_report(studies, MINIMAL_DIAGNOSTIC, data), "Methods"))
    data.loc[0, "scan"] = "unclear"
    data.loc[1, "scan"] = None
    for text in (
        extract_section(build_report(studies, MINIMAL_DIAGNOSTIC, data), "Methods"),
        build_planning_texts(studies, MINIMAL_DIAGNOSTIC)[2],
    ):
        assert len(set(re.findall(pattern, text))) == 3


def build_cohort_source(analysis):
    return (
        "protocolkit: 1\ntitle: An invented cohort\ndesign: {type: cohort}\nvariables: {x: {type: continuous}, "
        "y: {type: binary}, z: {type: binary}, g: {type: nominal, levels: [a, b, c]}}\n"
        f"analyses: {{main: {analysis}}}"
    )


@pytest.mark.parametrize(
    ("analysis", "fallback", "extreme_y"),
    [
        ("{kind: regression, outcome: y, predictors: [x]}", "Firth", [0] * 30 + [1] * 30),
        ("{kind: roc, test: x, reference: y}", "Newcombe's", [0] * 30 + [1] * 30),
        ("{kind: kappa, raters: [y, z]}", "upper limit of the disagreement", [0, 1, 1] * 20),
        ("{kind: compare-groups, outcome: y, by: g}", "Fisher's test", [1] * 3 + [0] * 57),
    ],
)
def test_methods_describe_fallback_only_if_taken(studies, analysis, fallback, extreme_y):
    source = build_cohort_source(analysis)
    data = pd.DataFrame({"x": range(60), "y": [0, 1] * 30, "z": [0, 1, 1] * 20, "g": list("abc") * 20})
    assert fallback in build_planning_texts(studies, source)[2]
    assert fallback not in extract_section(build_report(studies, source, data), "Methods")
    assert fallback in extract_section(build_report(studies, source, data.assign(y=extreme_y)), "Methods")


def test_methods_outside_trial_omit_number_needed_to_treat(studies):
    source = build_cohort_source("{kind: compare-groups, outcome: y, by: g, groups: [a, b]}")
    data = pd.DataFrame({"x": 1, "y": [0, 1, 1, 1] * 15, "z": 1, "g": list("ab") * 30})
    assert "needed to" not in extract_section(build_report(studies, source, data), "Methods")


def test_reported_wording_has_only_known_method_ids():
    assert [method for method in method_catalog._get_section("reported") if not method_catalog.is_method(method)] == []


def test_inference_names_deciding_method_and_expected_direction(studies):
    source = TRIAL.replace("claim: difference", "claim: difference, expected: lower")
    text = extract_section(build_report(studies, source, make_trial_data()), "Statistical analysis")
    assert "H1 was tested two-sided at α = 0.05 (Welch t test)" in text
    assert "expected to be below 0" in text


def test_interim_design_with_holm_passes_levels_on(studies):
    source = TRIAL.replace(
        "randomized-trial,", "randomized-trial, interim: {looks: [0.5, 1], boundary: spending-pocock},"
    )
    second = "  H2: {statement: A large effect, estimate: main.mean_difference, claim: {below: -1}}\nanalyses:"
    source = source.replace("analyses:", second) + "participants: {planned: 80}\n"
    holm, bonferroni = (
        build_planning_texts(studies, f"{source}multiplicity: {rule}")[2] for rule in ("holm", "bonferroni")
    )
    assert "passed on to the others" in holm
    assert "Maurer W, Bretz F" in holm
    assert "passed on" not in bonferroni
    assert "measured by the number of participants analysed" in holm


def test_block_sizes_appear_only_in_final_report(studies):
    final = studies.words(studies.trial().run(studies.needles(104, 75, 70))._build_report().build_article())
    assert "The block sizes were 46 and 58" in final
    interim = studies.words(studies.trial().run(studies.needles(52, 40, 35), look=1)._build_report().build_article())
    for text in (interim, *build_planning_texts(studies, TRIAL)):
        assert not re.search("block size|46 and 58", text)


def test_planning_documents_list_earlier_analyses(studies):
    earlier = [{"date": "2027-01-05", "rows": 360, "reason": "Scores were mistyped"}]
    for text in build_planning_texts(studies, TRIAL, earlier_analyses=earlier):
        assert "On 5 January 2027, a data file of 360 rows. Reason: Scores were mistyped." in text


def test_report_after_other_data_is_not_called_prespecified(studies):
    protocol = studies.load(TRIAL)
    protocol.lock()
    assert "run as prespecified" in extract_section(protocol.run(make_trial_data())._build_report().build_article())
    report = protocol.run(make_trial_data().head(70))._build_report()
    article = report.build_article()
    assert "run as prespecified" not in extract_section(article)
    assert re.search(r"On \d+ \w+ \d{4}, a data file of 80 rows", extract_section(article, "Departures from the plan"))
    for text in (extract_section(article, "Limitations"), report.format_summary_text()):
        assert "Other data had been analysed once" in text


def test_flow_of_review_counts_studies_that_were_not_pooled(studies, diagram_boxes):
    source = """
protocolkit: 1
title: An invented review
design: {type: systematic-review}
variables: {study: {type: id}, e1: {type: count}, n1: {type: count}, e2: {type: count}, n2: {type: count}}
analyses: {main: {kind: meta-effect, study: study, measure: risk_ratio, events: [e1, e2], totals: [n1, n2]}}
"""
    data = pd.DataFrame({"study": list("abcd"), "e1": [3, 5, 8, 0], "n1": 50, "e2": [6, 9, 7, 0], "n2": 50})
    methods = extract_section(build_report(studies, source, data), "Methods")
    assert diagram_boxes[1:] == ["Not analysed / No usable effect estimate (1 study)", "Analysed / n = 3"]
    assert "same outcome were excluded" in methods
    assert "same outcome" not in extract_section(build_report(studies, source, data.head(3)), "Methods")


def test_flow_accounts_for_hidden_rows(studies, diagram_boxes, tmp_path):
    with pd.ExcelWriter(tmp_path / "data.xlsx", engine="openpyxl") as writer:
        make_trial_data().to_excel(writer, sheet_name="data", index=False)
        writer.sheets["data"].row_dimensions[3].hidden = True
    article = build_report(studies, TRIAL + "data: {hidden_rows: exclude}", tmp_path / "data.xlsx")
    assert diagram_boxes[:3] == [
        "In the data file / n = 80",
        "Excluded (n = 1) / Hidden in the data file (n = 1)",
        "Randomized / n = 79",
    ]
    assert "hidden in the data file were not analysed (1 participant)" in extract_section(article, "Limitations")
