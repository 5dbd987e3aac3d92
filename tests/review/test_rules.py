import pytest
import yaml
from support import ROOT, load_protocol

import protocolkit
from protocolkit.record.lock import Lock
from protocolkit.review.checklists import build_checklist
from protocolkit.review.findings import RULES, find_concerns

EXAMPLES = yaml.safe_load((ROOT / "docs/rule-examples.yaml").read_bytes())


def merge_settings(base, change):
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    keys = {**base, **change}
    return {
        key: merge_settings(base.get(key), change[key]) if key in change else base[key]
        for key in keys
        if keys[key] is not None
    }


def load_changed_protocol(change, base="diagnostic"):
    return load_protocol(yaml.safe_dump(merge_settings(EXAMPLES["sound"][base], change), sort_keys=False))


def list_findings(change, base="diagnostic"):
    findings = load_changed_protocol(change, base).check().findings
    return [(finding.rule, finding.severity) for finding in findings if finding.rule != "checklist-item"]


def test_rule_without_example_triggers_only_on_earlier_lock():
    assert RULES.keys() - EXAMPLES["rules"] == {"optimistic-reader-goal"}
    path = ROOT / "tests/record/samples/before-safeguards/readers.yaml"
    locked = Lock.load(path).versions[-1].plan
    draft = protocolkit.load(path).plan
    triggered = [{concern.rule.name for concern in find_concerns(plan)} for plan in (locked, draft)]
    assert triggered[0] - triggered[1] == {"optimistic-reader-goal"}


@pytest.mark.parametrize("name", EXAMPLES["rules"])
def test_rule_triggers_alone_on_failing_example_and_not_on_passing_example(name):
    example = EXAMPLES["rules"][name]
    assert list_findings(example["trips"], example.get("in", "diagnostic")) == [(name, RULES[name].severity)]
    assert list_findings(example["passes"], example.get("in", "diagnostic")) == []


def test_accepted_warning_is_reported_as_note():
    change = {"design": {"sampling": "convenience"}, "accepted": {"selection-bias": "One scanner day a week"}}
    assert list_findings(change) == [("selection-bias", "note")]
    assert "One scanner day a week" in str(load_changed_protocol(change).check())


@pytest.mark.parametrize(
    ("change", "level"),
    [
        ({"design": {"centres": 3}}, "1a"),
        ({}, "1b"),
        ({"hypotheses": None, "analyses": {"main": None}}, "2b"),
        ({"reference_standard": {"verification": "differential"}}, "3b"),
        ({"design": {"sampling": None}}, "3b"),
        ({"reference_standard": {"uses": ["ct"]}}, "4"),
    ],
)
def test_evidence_level_follows_design(change, level):
    check = load_changed_protocol(change).check()
    assert (check.efficacy.level, check.evidence.level) == ("2", level)


@pytest.mark.parametrize(
    ("design", "for_protocol", "guideline", "rows"),
    [
        ("diagnostic-accuracy", False, "STARD 2015", 34),
        ("randomized-trial", False, "CONSORT 2025", 30),
        ("randomized-trial", True, "SPIRIT 2025", 34),
        ("cohort", False, "STROBE", 22),
        ("agreement", False, "GRRAS", 15),
        ("systematic-review", False, "PRISMA-DTA", 27),
    ],
)
def test_checklist_has_all_items_of_guideline(design, for_protocol, guideline, rows):
    name, items = build_checklist(load_changed_protocol({"design": {"type": design}}).plan, for_protocol)
    assert (name, len({item.number for item in items})) == (guideline, rows)


def test_checklist_omits_note_for_answered_item():
    assert "item 30 (funding)" in str(load_changed_protocol({}).check())
    assert "item 30 (funding)" not in str(load_changed_protocol({"funding": "None"}).check())


def test_ethics_rule_with_negative_answers_warns():
    assert list_findings({"ethics": {"consent": "no", "waiver": False}}) == [("no-ethics-statement", "warning")]
