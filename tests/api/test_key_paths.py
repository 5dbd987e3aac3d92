import json

import pytest
from conftest import DIAGNOSTIC

import protocolkit


@pytest.mark.parametrize(
    ("old", "new", "rule", "expected"),
    [
        ("planned: 130", "planned: many", "schema", ("participants", "planned")),
        ("unit: years", "unit: years, unit: days", "schema", ("variables", "age", "unit")),
        ("variables: [age, sex]", "variables: [age, sx]", "unknown-name", ("analyses", "baseline", "variables", 1)),
        ("age < 18", "age <", "expression", ("exclusions", 0, "when")),
        ("Example Foundation", "TODO", "placeholder", ("funding",)),
    ],
)
def test_finding_has_key_path_of_its_value(old, new, rule, expected):
    findings = protocolkit.loads(DIAGNOSTIC.replace(old, new)).check().findings
    assert [finding.key_path for finding in findings if finding.rule == rule] == [expected]


def test_check_to_dict_has_key_path_as_json_list():
    values = protocolkit.loads(DIAGNOSTIC.replace("planned: 130", "planned: many")).check().to_dict()
    assert values["findings"][0]["key_path"] == ["participants", "planned"]
    assert json.loads(json.dumps(values)) == values
