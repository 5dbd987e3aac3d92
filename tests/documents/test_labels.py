import pytest

from protocolkit.documents.labels import format_change
from protocolkit.presentation.blocks import Heading
from protocolkit.record.changes import ABSENT, Change


def test_analyses_with_same_label_get_distinct_headings(studies):
    extra_analyses = """
  older: {kind: accuracy, test: scan, where: age >= 40}
  without_unclear: {kind: accuracy, test: scan, indeterminate: exclude}
  main:"""
    protocol = studies.diagnostic("\n  main:", extra_analyses)
    article = protocol.run(studies.scans())._build_report().build_article()
    headings = [block.text for block in article.blocks.values() if isinstance(block, Heading)]
    expected = [f"Accuracy of ultrasound{end}" for end in (", main", ", where age ≥ 40", ", without unclear")]
    assert [text for text in headings if text.startswith("Accuracy")] == expected
    methods = studies.words(article).split("Participant flow")[0]
    assert all(f"{text} (" in methods for text in expected)
    assert protocol.plan.analyses["older"].label == "Accuracy of ultrasound"


def test_amendment_after_data_names_analysis_by_label(studies):
    protocol = studies.diagnostic()
    protocol.lock()
    protocol.run(studies.scans())
    added = "where: not missing(scan)}\n  extra: {kind: proportion, variable: scan, label: Positive scans}"
    protocol.path.write_text(protocol.path.read_text("utf-8").replace("subgroups: [sex]}", added), "utf-8")
    amended = type(protocol)(protocol.path)
    amended.lock("A reviewer asked")
    text = studies.words(amended.run(studies.scans())._build_report().build_article())
    assert text.count("Analysis “Accuracy of ultrasound”, condition") == text.count("Analysis “Positive scans”") == 3


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (
            Change("Exclusion 1, condition", "missing(scan)", "not scan"),
            "Exclusion 1, condition was changed from “ultrasound is missing” to “not ultrasound”.",
        ),
        (
            Change("Analysis main, subgroups", "sex", "sex, scan"),
            "Analysis “Accuracy of ultrasound”, subgroups was changed from “sex” to “sex, ultrasound”.",
        ),
        (
            Change("Analysis gone", "kind: accuracy; test: scan; label: scan", ABSENT),
            "Analysis gone was removed (kind: accuracy; test: ultrasound; label: scan).",
        ),
        (Change("Variable scan, definition", ABSENT, "scan"), "Variable “ultrasound”, definition was added (scan)."),
        (
            Change("Analysis gone, test", "scan", "ultrasound"),
            "Analysis gone, test was changed from “scan” to “ultrasound”.",
        ),
        (Change("Objective", "test: scan", "scan"), "Objective was changed from “test: scan” to “scan”."),
    ],
)
def test_format_change_replaces_names_and_keeps_free_text(studies, change, expected):
    assert format_change(studies.diagnostic().plan, change) == expected
