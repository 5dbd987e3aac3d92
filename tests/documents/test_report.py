import csv
import json
import re

import docx
import pytest

from protocolkit import StudyError
from protocolkit.presentation.blocks import Figure, Paragraph
from protocolkit.rendering.layout import Layout

CONDUCT = """
period: {start: 2024-01-05, end: 2024-06}
not_entered: [{reason: Declined, participants: 30}]
adverse_events: Nobody was harmed
references: {late: An invented later work.}
"""


@pytest.fixture(scope="module")
def rendered_report(studies):
    protocol = studies.diagnostic(conduct_yaml=CONDUCT, discussion_md="# Meaning\n\nIt agrees with others [@late].")
    protocol.lock()
    output_directory = protocol.path.parent / "out"
    protocol.run(studies.scans()).render(output_directory, "pdf,html,docx")
    return (
        output_directory,
        studies.pages(output_directory / "report.pdf"),
        json.loads((output_directory / "results.json").read_text("utf-8")),
    )


def test_report_sections_are_in_journal_order(rendered_report):
    headings = re.findall(r"<h[23] [^>]*>([^<]*)", (rendered_report[0] / "report.html").read_text("utf-8"))
    expected = [
        *("Abstract", "Introduction", "Methods", "Design and ethics", "Participants", "Index tests"),
        *("Image analysis and blinding", "Reference standard", "Sample size", "Statistical analysis", "Results"),
        *("Participant flow", "Baseline characteristics", "Hypotheses", "Primary analysis", "Adverse events"),
        *("Discussion", "Meaning", "Limitations", "Departures from the plan", "Declarations", "References"),
        *("Reporting checklist", "Fingerprints and software"),
    ]
    assert headings == expected
    assert re.search(".*".join(expected), " ".join(rendered_report[1]))


def test_report_pdf_numbers_match_results_json(rendered_report):
    _, pages, values = rendered_report
    text = " ".join(pages)
    estimates = values["analyses"]["main"]["estimates"]
    for name in ("sensitivity", "specificity"):
        estimate = estimates[name]
        fraction = f"{estimate['count']}/{estimate['total']}"
        interval = f"95% CI {estimate['lower']:.1%} to {estimate['upper']:.1%}"
        assert f"{estimate['value']:.1%} ({fraction}; {interval}" in text
    ratio = estimates["positive_lr"]
    assert f"{ratio['value']:.2f} (95% CI {ratio['lower']:.2f} to {ratio['upper']:.2f})" in text
    assert f"{values['analyses']['baseline']['estimates']['mean.age']['value']:.1f} years" in text
    for level in values["analyses"]["main"]["subgroups"]["sex"]["levels"].values():
        assert "{value:.1%} ({count}/{total})".format(**level["estimates"]["sensitivity"]) in text
    for other in values["analyses"]["main"]["if_indeterminate"].values():
        assert "{value:.1%} ({count}/{total})".format(**other["estimates"]["specificity"]) in text
    assert "From 5 January 2024 to June 2024, 150 people were assessed for eligibility, and 120 participants" in text
    assert f"left {values['flow']['analysed']} participants" in text
    assert values["data"]["sha256"] in text.replace(" ", "")


@pytest.mark.parametrize(
    ("item", "answer"),
    [
        ("6 Eligibility", "Participants were enrolled as a convenience|criterion for inclusion"),
        ("14 Statistical methods", "Numerical variables were summarized"),
        ("18 Sample size", "The plan was to enrol 130"),
        ("19 Flow of participants", "Flow of participants through the study"),
        ("20 Baseline characteristics", r"Table \d\. Characteristics of the study sample"),
        ("23 Cross-table", r"Table \d\. Results of ultrasound against"),
        ("25 Adverse events", "Nobody was harmed"),
        ("27 Implications", "Discussion Meaning"),
        ("30 Funding", "Funding. Example Foundation"),
    ],
)
def test_checklist_page_number_points_to_answer(rendered_report, item, answer):
    pages = rendered_report[1]
    page = re.search(rf" {item} (?:(?:Table|Figure) \d+|[A-Za-z ]+) (\d+)", " ".join(pages))[1]
    assert re.search(answer, pages[int(page) - 1])


def test_omitted_protocol_key_is_gap_and_not_reported(rendered_report):
    text = " ".join(rendered_report[1])
    assert "[Not stated: how participants are found]" in text
    assert "7 How participants were found not reported" in text


def test_limitations_list_review_warnings_and_shortfall(rendered_report):
    limitations = " ".join(rendered_report[1]).split("Limitations")[1]
    assert "No scans are made at night" in limitations
    assert "Only 120 of the planned 130" in limitations


def test_references_are_numbered_in_citation_order(rendered_report):
    html = (rendered_report[0] / "report.html").read_text("utf-8")
    listed = re.findall("<li>(.*)</li>", html.split('class="references"')[1])
    assert listed[:2] == ["An invented first work.", "An invented second work."]
    assert listed[-1] == "An invented later work."
    assert "known\u00a0[1, 2]" in html


def test_report_prints_unicode_and_no_participant_id(rendered_report):
    output_directory, pages, _ = rendered_report
    assert "Échographie for appendicitis at β ≥ 2" in pages[0]
    assert "ZQ" not in " ".join(pages)
    assert not any("ZQ" in path.read_text("utf-8") for path in (output_directory / "tables").iterdir())


def test_docx_report_has_native_headings_tables_and_figures(rendered_report):
    output_directory = rendered_report[0]
    document = docx.Document(output_directory / "report.docx")
    headings = [paragraph.text for paragraph in document.paragraphs if paragraph.style.name == "Heading 1"]
    assert headings[:4] == ["Abstract", "Introduction", "Methods", "Results"]
    assert len(document.tables) == len(list((output_directory / "tables").iterdir()))
    assert len(document.inline_shapes) == len(list((output_directory / "figures").glob("*.pdf"))) > 3
    rows = list(csv.reader((output_directory / "tables/table-1.csv").read_text("utf-8-sig").splitlines()))
    assert [cell.text for cell in document.tables[0].rows[2].cells] == rows[3]
    targets = set(re.findall(r"PAGEREF (\w+)", document.element.xml))
    assert targets and targets <= set(re.findall(r'w:name="(\w+)"', document.element.xml))


def test_report_cites_every_table_and_figure(studies):
    article = studies.diagnostic().run(studies.scans())._build_report().build_article()
    prose = " ".join(block.text for block in article.blocks.values() if isinstance(block, Paragraph))
    assert all(article.blocks[key].ref in prose for key in article.labels)
    assert "was not preregistered" in prose


def test_blinded_report_omits_identifying_names(studies):
    results = studies.diagnostic().run(studies.scans())
    names = ("Principal Investigator", "Example Hospital", "Example Town", "Example Foundation", "EX-77", "pi@")
    names += (results.to_dict()["protocol"]["sha256"],)
    assert all(name in studies.words(results._build_report().build_article()) for name in names)
    assert not any(name in studies.words(results._build_report(blinded=True).build_article()) for name in names)


def test_post_hoc_results_are_in_separate_section(studies):
    protocol = studies.diagnostic()
    protocol.lock()
    protocol.run(studies.scans())
    protocol.path.write_text(protocol.path.read_text("utf-8").replace("age < 18", "age < 30"), "utf-8")
    amended = type(protocol)(protocol.path)
    amended.lock("A reviewer asked")
    article = amended.run(studies.scans())._build_report().build_article()
    planned, later = studies.words(article).split("Post hoc analyses")
    assert "age < 30" in later and "age < 30" not in planned
    assert "A reviewer asked" in later
    assert "Post hoc. Accuracy of ultrasound" in later
    assert "exhibit-" not in later


def test_interim_report_at_continuing_look_states_no_final_result(studies, tmp_path):
    results = studies.trial().run(studies.needles(52, 40, 35), look=1)
    results.render(tmp_path, "pdf", Layout(figures=()))
    pages = studies.pages(tmp_path / "report.pdf")
    assert all("INTERIM LOOK 1 OF 2" in page for page in pages)
    assert "Keep it from those who enrol" in pages[0]
    text = " ".join(pages)
    assert not re.search(r"was (not )?(supported|shown)|95% CI|Primary analysis|checklist", text + repr(results))
    repeated = results.to_dict()["hypotheses"]["H1"]["interval"]
    assert f"repeated CI {100 * repeated['lower']:.1f} to {100 * repeated['upper']:.1f}".replace("-", "−") in text
    assert re.search("Allocated to new n = 52.*Withdrew \\(n = 2\\).*Analysed n = 49", text)


def test_unsupported_claim_is_not_reported_as_no_difference(studies):
    text = studies.words(studies.trial().run(studies.needles(100, 75, 70))._build_report().build_article())
    assert "The hypothesis was not supported" in text
    assert "the result is inconclusive" in text
    assert "percentage points: differs from 0 " in text
    assert "no difference" not in text


def test_render_with_failing_figure_raises_and_writes_nothing(studies, tmp_path, monkeypatch):
    broken = Figure("A figure", lambda canvas: 1 / 0)
    monkeypatch.setattr("protocolkit.documents.sections.flow.build_observed_flow", lambda *_: broken)
    with pytest.raises(StudyError, match=r"could not be drawn.*A figure"):
        studies.diagnostic().run(studies.scans()).render(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_invalid_conduct_files_report_line_and_remedy(studies, tmp_path):
    protocol = studies.diagnostic(conduct_yaml="advers_events: None\n", discussion_md="One.\n\nTwo [@frist].")
    with pytest.raises(StudyError) as caught:
        protocol.run(studies.scans()).render(tmp_path)
    findings = [(finding.file.rsplit(".", 1)[1], finding.line, finding.remedy) for finding in caught.value.findings]
    assert findings == [("yaml", 1, "Did you mean `adverse_events`?"), ("md", 3, "Did you mean `first`?")]


def test_results_provide_repr_html_and_frame(studies):
    results = studies.trial().run(studies.needles(100, 90, 60))
    assert "H1 difference shown: The proportion with an adequate sample was higher in the new group" in repr(results)
    assert "Hypotheses and their results" in results._repr_html_()
    frame = results.to_frame().set_index("estimate")
    assert frame.loc["risk_difference", "value"] == pytest.approx(30 / 97)


def test_non_inferiority_report_omits_p_value_of_no_effect(studies):
    protocol = studies.trial("claim: difference", "claim: {above: -0.1}")
    results = protocol.run(studies.needles(100, 70, 70))
    text = studies.words(results._build_report().build_article())
    assert results.to_dict()["analyses"]["main"]["estimates"]["risk_difference"]["p"] == pytest.approx(1)
    assert "p > 0.999" not in text
    assert "one-sided p value for non-inferiority of H1" in text
    assert "For H1, non-inferiority was concluded if the lower limit of the CI was above −10" in text
    assert "percentage points: above −10 " in text


def test_stopping_reason_explains_only_enrolment_departure(studies):
    protocol = studies.trial(conduct_yaml="stopped: The grant ended")
    protocol.lock()
    text = studies.words(protocol.run(studies.needles(90, 70, 70))._build_report().build_article())
    assert "180 participants The grant ended" in text
    assert "counted as spent Not recorded" in text
    assert "The grant ended" not in studies.words(
        protocol.run(studies.needles(52, 40, 35), look=1)._build_report().build_article()
    )


def test_stop_before_scheduled_look_is_in_abstract_and_spends_no_look(studies):
    protocol = studies.trial(conduct_yaml="stopped: The grant ended")
    text = studies.words(protocol.run(studies.needles(30, 20, 20))._build_report().build_article())
    assert re.search(r"The study included \d+ participants\. The study ended early", text)
    assert "stopping boundaries at the final analysis" in text
    assert "counted as spent" not in text


def test_limitations_list_lock_after_start_of_enrolment(rendered_report, studies):
    assert "after enrolment had begun (5 January 2024)" in " ".join(rendered_report[1])
    protocol = studies.diagnostic(conduct_yaml="period: {start: 2999-01}")
    protocol.lock()
    assert "had begun" not in studies.words(protocol.run(studies.scans())._build_report().build_article())


def test_not_estimable_result_is_not_reported_as_missed_goal(studies):
    protocol = studies.diagnostic()
    text = studies.words(protocol.run(studies.scans().assign(surgery=0))._build_report().build_article())
    assert "The claim could not be judged" in text
    assert "The goal" not in text


def test_roc_report_states_direction_and_cutoff_fractions(studies):
    protocol = studies.diagnostic("analyses:", "analyses:\n  curve: {kind: roc, test: age, direction: lower}")
    text = studies.words(protocol.run(studies.scans())._build_report().build_article())
    assert "Lower values of age were taken to indicate disease" in text
    assert re.search(r"Youden index was largest[^%]*a sensitivity of [\d.]+% \(\d+/\d+\)", text)


def test_report_counts_data_file_adjustments(studies):
    protocol = studies.diagnostic()
    lines = studies.scans().to_csv(index=False).splitlines()
    (data := protocol.path.with_name("data.csv")).write_text("\n".join([*lines[:9], ",,,,", *lines[9:]]))
    assert re.search(r"empty rows? skipped, 1\b", studies.words(protocol.run(data)._build_report().build_article()))


def test_figure_files_have_no_type_3_font(rendered_report):
    figure = (rendered_report[0] / "figures" / "figure-1.pdf").read_bytes()
    assert b"/FontFile2" in figure and b"/Type3" not in figure


def test_checklist_with_gap_marks_item_not_reported(studies):
    protocol = studies.load(
        "protocolkit: 1\ntitle: Needles\ndesign: {type: cohort}\nvariables: {adequate: {type: binary}}\n"
        "analyses: {main: {kind: proportion, variable: adequate, role: secondary}}"
    )
    text = studies.words(protocol.run(studies.needles(100, 75, 70))._build_report().build_article())
    assert "[Not stated: definitions of the outcomes]" in text
    assert "7 Outcomes and exposures not reported" in text
