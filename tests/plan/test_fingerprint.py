import msgspec
import pytest
import yaml
from record_support import PROTOCOL_TEXT, Study
from support import ROOT

from protocolkit.plan.fingerprint import compute_plan_fingerprint, convert_plan_to_json
from protocolkit.plan.model import Plan

H1, H2 = (line + "\n" for line in PROTOCOL_TEXT.splitlines() if line.startswith("  H"))
PROTOCOLS = [
    *sorted((ROOT / "tests/kinds/contract").glob("*.yaml")),
    *sorted(ROOT.glob("protocols/examples/*/protocol.yaml")),
]


def compute_fingerprint(tmp_path, text):
    return compute_plan_fingerprint(Study(tmp_path, text).load().plan)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "  \r\n"),
        ("variables:\n", "\n# A comment\nvariables:\n"),
        ("score >= 4", '"score>=4"'),
        ("age > 90", "age   >90"),
        ("|\n  CT is widely used,\n  but", "CT is widely used, but"),
        ("{kind: accuracy, test: ct}", "\n    test: ct\n    kind: accuracy"),
        ("0.50", "5e-1"),
        (H1 + H2, H2 + H1),
        ("design:", "alpha: 0.05\ndesign:"),
        ("design:", "registration: {registry: OSF, id: abc12}\nethics: {approval: 27/001}\ndesign:"),
    ],
)
def test_fingerprint_ignores_layout_and_registration(tmp_path, old, new):
    changed = PROTOCOL_TEXT.replace(old, new) if old != "\n" else PROTOCOL_TEXT.replace("\n", "\r\n")
    assert changed != PROTOCOL_TEXT
    assert compute_fingerprint(tmp_path, changed) == compute_fingerprint(tmp_path, PROTOCOL_TEXT)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("score >= 4", "score > 4"),
        ("0.50", "0.51"),
        ("{1: north, 2: south}", "{2: south, 1: north}"),
        ("uncertain", "certain"),
        ("design:", "seed: 2\ndesign:"),
        ("design:", "ethics: {consent: Written}\ndesign:"),
    ],
)
def test_fingerprint_changes_with_meaning(tmp_path, old, new):
    assert compute_fingerprint(tmp_path, PROTOCOL_TEXT.replace(old, new)) != compute_fingerprint(
        tmp_path, PROTOCOL_TEXT
    )


def test_fingerprint_changes_with_fixed_sequence_order(tmp_path):
    text = PROTOCOL_TEXT + "multiplicity: fixed-sequence\n"
    assert compute_fingerprint(tmp_path, text.replace(H1 + H2, H2 + H1)) != compute_fingerprint(tmp_path, text)


def reverse_keys(node, key=None):
    """`levels` and `ratings` are ordered by their nature, and so may hypotheses be."""
    if isinstance(node, yaml.MappingNode) and key not in ("levels", "ratings", "hypotheses"):
        node.value = [(name, reverse_keys(part, name.value)) for name, part in reversed(node.value)]
    return node


@pytest.mark.parametrize("path", PROTOCOLS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_stored_plan_of_every_kind_is_complete_and_ignores_key_order(tmp_path, path):
    text = path.read_text(encoding="utf-8")
    text = text if "protocolkit:" in text else "protocolkit: 1\ntitle: An invented study\n" + text
    plan = Study(tmp_path, text).load().plan
    assert msgspec.convert(convert_plan_to_json(plan), Plan) == plan
    assert compute_fingerprint(
        tmp_path, yaml.serialize(reverse_keys(yaml.compose(text, yaml.CSafeLoader)))
    ) == compute_plan_fingerprint(plan)
