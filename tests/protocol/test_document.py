import json
import time

import pytest
from jsonschema import Draft202012Validator
from support import PROTOCOL_HEADER, ROOT, find_errors, load_protocol

import protocolkit
from protocolkit.protocol.schema import list_kind_names, load_schema

STUDY = """\
design: {type: cohort}
variables:
  age: {type: continuous}
  ill: {type: binary}
analyses:
  main: {kind: proportion, variable: ill}
"""
SCHEMAS = sorted((ROOT / "schemas").rglob("*.json"))


def iter_schema_keys(schema):
    if isinstance(schema, dict):
        for name, part in schema.items():
            if name == "properties":
                yield from part.items()
                yield from iter_schema_keys(list(part.values()))
            elif name != "if":
                yield from iter_schema_keys(part)
    elif isinstance(schema, list):
        for part in schema:
            yield from iter_schema_keys(part)


@pytest.mark.parametrize("path", SCHEMAS, ids=lambda path: path.stem)
def test_schema_is_valid_and_describes_every_key(path):
    schema = json.loads(path.read_text("utf-8"))
    Draft202012Validator.check_schema(schema)
    for key, part in iter_schema_keys(schema):
        shared = load_schema("protocol.json")["$defs"].get(part.get("$ref", "").rpartition("/")[2], {})
        assert "description" in {**shared, **part}, key


def test_read_document_keeps_scalars_as_typed():
    plan = load_protocol(
        STUDY.replace("continuous", "nominal, levels: [no, 1.10, 007, 1:1, null]") + "alpha: 1e-3\n"
    ).plan
    assert plan.variables["age"].labels == ["no", "1.10", "007", "1:1", "null"]
    assert plan.alpha == 0.001


def test_read_document_with_empty_key_uses_default():
    plan = load_protocol(STUDY + "funding:\nbeta:\n").plan
    assert (plan.front.funding, plan.beta, plan.multiplicity) == (None, 0.2, "holm")


def test_check_reports_all_errors_without_cascading():
    findings = find_errors("""
        design: {type: cohort, timming: prospective}
        alpha: 5
        variables:
          age:  {type: continous}
          old:  {type: binary, from: age > 65}
          size: {type: continuous}
          big:  {type: binary, from: sise > 10}
          ill:  {type: binary}
        hypotheses:
          H1: {statement: Most are ill, estimate: good.proportion, claim: {above: 50}}
          H2: {statement: Most are old, estimate: old.proportion, claim: {above: 0.5}}
        analyses:
          old:  {kind: proportion, variable: old}
          good: {kind: proportion, variable: ill}
          mean: {kind: proportion, variable: size}
          both: {kind: describe, variables: [sizes, il]}
    """)
    assert [(finding.line, finding.rule, finding.remedy[:45]) for finding in findings] == [
        (3, "schema", "Did you mean `timing`?"),
        (4, "schema", "Write a percentage as a fraction: 0.05."),
        (6, "schema", "Did you mean `continuous`?"),
        (9, "unknown-name", "Did you mean `size`?"),
        (12, "schema", "Write a percentage as a fraction: 0.5."),
        (17, "wrong-type", "Derive a binary variable with its cutoff, suc"),
        (18, "unknown-name", "Did you mean `size`?"),
        (18, "unknown-name", "Did you mean `ill`?"),
    ]
    assert findings[1].excerpt == "alpha: 5"
    assert findings[1].file.endswith("study.yaml")


@pytest.mark.parametrize(
    ("addition", "line", "expected_text"),
    [
        ("alpha: 0,05", 9, "decimal point: 0.05"),
        ("beta: 20%", 9, "fraction: 0.2"),
        ("beta: 0.1\nbeta: 0.2", 10, "twice"),
        ("ethics:\n\tconsent: Written", 10, "tab"),
        ("ethics: {consent: Written, and signed}", 9, "comma"),
        ("funding: Grant: 17", 9, "colon"),
        ("funding: !!python/object/apply:os.getcwd []", 9, "cannot begin with `!`"),
        ("keywords: [a, b\nfunding: None", 9, "Close each"),
        ("funding: a\x07b", 9, "control character"),
        ("background: |\n  Known.\n  Shown [@smith; @jones].\nreferences: {smith: A book}", 11, "`jones` is cited"),
        ("exclusions:\n  - {reason: Young}\n  - {reason: Old, when: agee > 80}", 11, "Did you mean `age`"),
        ("accepted: {selection-bais: Few staff}", 9, "Did you mean `selection-bias`"),
        ("data: {encoding: zip}", 9, "not an encoding"),
        ("funding: Grant #17", 9, "would end at the #"),
        ("ethics:\n\xa0\xa0consent: Written", 10, "no-break space"),
        ("funding:\xa0None\nsponsor: None", 9, "no-break space"),
        ("ethics:\nconsent: Written", 10, "belongs under `ethics`"),
        ("other: {kind: proportion, variable: ill}", 9, "entry of `analyses`, indent it"),
        ("registration: NCT1", 9, "{registry: ..., id: ..."),
        ("power: 0.8", 9, "Write `beta`"),
        ("funding: % of costs", 9, "cannot begin with %"),
        ("---\nfunding: None", 9, "second document"),
        ("exclusions: [{reason: Old, when: age => 80}]", 9, "Write `>=`"),
    ],
)
def test_check_error_has_line_and_message(addition, line, expected_text):
    findings = find_errors(STUDY + addition)[-1]
    assert findings.line == line
    assert expected_text in str(findings)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "expected_text"),
    [
        (BOMB, "aliases"),
        ("a: &a [*a]", "aliases"),
        ("a: " + "[" * 500 + "]" * 500, "nested"),
        (PROTOCOL_HEADER + "# padding\n" * 200_000, "limit of 1 MB"),
        ("", "empty"),
        ("just words", "needs keys"),
        ("{\\rtf1 title: A}", "not plain text"),
    ],
    ids=["aliases", "endless alias", "deep", "large", "empty", "no mapping", "rich text"],
)
def test_load_with_non_protocol_text_reports_error(tmp_path, text, expected_text):
    (tmp_path / "p.yaml").write_text(text)
    start = time.process_time()
    check = protocolkit.load(tmp_path / "p.yaml").check()
    assert time.process_time() - start < 1
    assert not check.ok
    assert expected_text in str(check)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_load_with_windows_encoding_gives_same_plan(tmp_path, encoding):
    text = STUDY + "funding: Fondation d’Orléans\n"
    (tmp_path / "p.yaml").write_bytes((PROTOCOL_HEADER + text).replace("\n", "\r\n").encode(encoding))
    assert protocolkit.load(tmp_path / "p.yaml").plan == load_protocol(text).plan


def test_read_document_follows_yaml_merge_keys_and_null():
    written = STUDY.replace("{type: continuous}", "&a {type: continuous, unit: y}\n  size: {<<: *a, unit: mm}")
    plan = load_protocol(written + "beta: null\n").plan
    assert (plan.variables["size"].type, plan.variables["size"].unit, plan.beta) == ("continuous", "mm", 0.2)


@pytest.mark.parametrize("text", [STUDY.replace("variables", "Variables"), STUDY + "ethics: {consent: a, b, c}"])
def test_check_with_one_mistake_reports_one_error(text):
    assert len(find_errors(text)) == 1


def test_schema_lists_every_kind():
    analysis = load_schema("protocol.json")["$defs"]["analysis"]
    assert set(list_kind_names()) <= set(analysis["properties"]["kind"]["enum"])
    assert [branch["then"]["$ref"] for branch in analysis["allOf"]] == [
        f"kinds/{kind}.json" for kind in analysis["properties"]["kind"]["enum"]
    ]
