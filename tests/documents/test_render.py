import json
import re

import pytest
from support import ROOT, run_cli

import protocolkit
from protocolkit.documents.document_context import DocumentContext
from protocolkit.documents.planning_documents import DOCUMENT_BUILDERS
from protocolkit.documents.sections.sample_size import describe_sample_size
from protocolkit.plan.fingerprint import compute_plan_fingerprint
from protocolkit.planning.size.study_size import compute_known_size
from protocolkit.presentation.blocks import Heading, Paragraph
from protocolkit.presentation.markup import parse_inline
from protocolkit.rendering.layout import DOCUMENTS


def build_article(protocol, document):
    return DOCUMENT_BUILDERS[document](DocumentContext(plan=protocol.plan, fingerprint="f" * 64))


@pytest.mark.parametrize("design", sorted(path.stem for path in (ROOT / "protocols/starters").glob("*.yaml")))
def test_planning_documents_of_each_starter_cite_exhibits_and_mark_todos(design, tmp_path, studies):
    protocolkit.new(tmp_path, design)
    protocol = protocolkit.load(tmp_path / "protocol.yaml")
    for document in DOCUMENTS:
        article = build_article(protocol, document)
        prose = [block.text for block in article.blocks.values() if isinstance(block, Paragraph)]
        assert all(prose)
        assert all(article.blocks[key].ref in " ".join(prose) for key in article.labels)
        assert "f" * 64 in studies.words(article)
        runs = [run for text in prose for run in article.iter_runs(text) if "TODO" in run.text]
        assert runs and all("gap" in run.styles for run in runs)


def test_render_command_for_trial_writes_protocol_pdf_and_json(studies, tmp_path):
    protocol = studies.trial()
    assert (
        run_cli("render", protocol.path, "--out", tmp_path, "--format", "pdf,json", "--figures", "svg").returncode == 0
    )
    pages = studies.pages(tmp_path / "protocol.pdf")
    stored = json.loads((tmp_path / "protocol.json").read_text("utf-8"))
    text = " ".join(pages)
    sized = stored["size"]["hypotheses"]["H1"]
    assert re.search(
        "Synopsis.*Introduction.*null hypothesis.*Methods.*Sample size.*Statistical analysis.*Data "
        "dictionary.*References",
        text,
    )
    assert f"H1 needs {sized['n']} {sized['counts']}" in text
    assert f"{sized['what_ifs'][0]['n']} {sized['what_ifs'][0]['participants']}" in text
    assert "Power against the number enrolled" in text and "Participants will be allocated" in text
    assert "The plan is to enrol" in pages[int(re.search(r"19 Sample size Sample size (\d+)", text)[1]) - 1]
    assert "block_sizes" not in stored["plan"]["design"]["allocation"]
    assert (tmp_path / "protocol-figures/figure-2.svg").exists()


@pytest.mark.parametrize("document", DOCUMENTS)
def test_planning_document_omits_block_sizes(studies, document):
    text = studies.words(build_article(studies.trial(), document))
    assert "permuted blocks" in text
    assert not re.search(r"\b(46|58)\b|918273", text)


def test_ethics_submission_has_consent_form_unless_waived(studies):
    text = studies.words(build_article(studies.diagnostic(), "ethics"))
    assert re.search("Summary in plain language.*No scans are made at night.*Signature.*Consent form", text)
    waived = studies.diagnostic("objective:", "ethics: {waiver: Records only}\nobjective:")
    assert "Consent form" not in studies.words(build_article(waived, "ethics"))


def test_registration_lists_24_who_items(studies):
    article = build_article(studies.trial(), "registration")
    assert re.findall(r"\b(\d+)\. [A-Z]\w+", studies.words(article).split("WHO trial")[1])[:24] == [
        str(n) for n in range(1, 25)
    ]
    assert "Stopping rule" in [block.text for block in article.blocks.values() if isinstance(block, Heading)]


def test_analysis_plan_lists_boundaries_and_all_estimates(studies):
    protocol = studies.trial()
    text = studies.words(build_article(protocol, "analysis-plan"))
    assert "±2.963" in text and "±1.969" in text  # Lan and DeMets's boundaries for two equal looks at 5%
    assert all(estimand.label[1:] in text for estimand in protocol.plan.analyses["main"].estimands.values())


def test_registration_keys_fill_gaps_without_changing_fingerprint(studies):
    registration_keys = (
        "countries: Example Country, secondary_sponsors: None, status: pending, completion: 2029-05, id: EX-77"
    )
    bare = studies.diagnostic()
    full = studies.diagnostic("id: EX-77", registration_keys)
    texts = [studies.words(build_article(protocol, "registration")) for protocol in (bare, full)]
    assert [text.count("under “registration”") for text in texts] == [4, 0]
    assert re.search("sponsors None .*recruitment Example Country .*status Pending .*date May 2029", texts[1])
    assert compute_plan_fingerprint(bare.plan) == compute_plan_fingerprint(full.plan)


def test_information_sheet_lists_exclusion_criteria(studies):
    protocol = studies.diagnostic("planned: 130", "exclusion: [Pregnancy], planned: 130")
    assert "Pregnancy" in studies.words(build_article(protocol, "ethics")).split("Information for participants")[1]


def test_sample_size_text_names_groups_inflations_and_cautions(studies):
    protocol = studies.trial("groups: [new, usual],", "groups: [usual, new],")
    size = compute_known_size(protocol.plan)
    size["hypotheses"]["H1"]["inflations"].append({"cause": "chance", "factor": 1.1})
    size["hypotheses"]["H1"]["cautions"].append("Everyone is taken to be verified.")
    text = " ".join(describe_sample_size(DocumentContext(plan=protocol.plan, fingerprint="", size=size)))
    assert "assumed for the usual and new groups, in that order: proportions, 85% and 65%" in text
    assert "chance in the number with the disease" in text
    assert parse_inline(size["hypotheses"]["H1"]["cautions"][0]) in text


def test_method_sentence_in_future_tense_puts_adverb_before_be(studies):
    text = studies.words(build_article(studies.trial("assume:", "strata: [left], assume:"), "protocol"))
    assert "will not be used" in text
    assert not re.search("will be (not|also|then|to)", text)
