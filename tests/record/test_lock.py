import json
import random
from dataclasses import replace

import pytest
from record_support import Study, build_trial_protocol

import protocolkit
from protocolkit import StudyError
from protocolkit.kinds.accuracy import spec as accuracy_spec
from protocolkit.record import lock as lock_module
from protocolkit.record.effective_plan import load_registered_plan
from protocolkit.record.hash_chain import HashChain, extend_chain
from protocolkit.record.lock import Lock


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


def forge_chain(path, edit, kind="lock"):
    """Apply `edit` to the entries in `path`, and recompute every hash."""
    entries = json.loads(path.read_text(encoding="utf-8"))["entries"]
    forged = []
    edit(entries)
    for entry in entries:
        forged = extend_chain(forged, {key: value for key, value in entry.items() if key != "hash"})
    path.write_bytes(HashChain(path, kind).serialize_entries(forged))


def test_lock_stores_source_plan_and_size(study):
    locked = study.lock()
    (entry,) = json.loads(study.lock_path.read_text())["entries"]
    assert "\n".join(entry["source"]) == study.path.read_text()
    assert entry["plan"]["analyses"]["main"]["method"] == "wilson"
    assert entry["size"]["participants"] == locked.participants == 60
    assert entry["fingerprint"] == locked.latest.fingerprint == study.run()["protocol"]["sha256"]


def test_lock_of_unchanged_protocol_writes_nothing(study):
    study.lock()
    before = study.lock_path.read_bytes()
    assert not study.append_text("# a comment\n").lock().is_new
    assert study.lock_path.read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "expected_message"), [("test: ct", "test: mr", "mr"), ("of CT", "TODO", "placeholder")]
)
def test_lock_with_error_or_placeholder_raises_study_error(study, old, new, expected_message):
    with pytest.raises(StudyError, match=expected_message):
        study.edit(old, new).lock()
    assert not study.lock_path.exists()


def test_amend_without_lock_change_or_reason_raises_study_error(study):
    with pytest.raises(StudyError, match="no lock to amend"):
        study.lock("Why")
    study.lock()
    with pytest.raises(StudyError, match="nothing to amend"):
        study.lock("Why")
    with pytest.raises(StudyError, match="needs a reason"):
        study.append_text().lock(" ")


@pytest.mark.parametrize(
    ("old", "new", "expected_message"),
    [
        (">= 4", ">= 3", "Variable ct, derivation was changed from “score >= 4” to “score >= 3”."),
        ("design:", "alpha: 0.1\ndesign:", "Alpha was added (0.1)."),
        ("  - {reason", "  - {reason: Young, when: age < 40}\n  - {reason", "Exclusion 1 was added (reason: Young;"),
        ("  baseline: {kind: describe, variables: [age, site]}\n", "", "Analysis baseline was removed"),
        ("{1: north, 2: south}", "{2: south, 1: north}", "Variable site, levels, order was changed"),
        ("test: ct", "test: mr", "Analysis main, test was changed from “ct” to “mr”."),
    ],
)
def test_run_of_changed_protocol_lists_difference(study, old, new, expected_message):
    study.lock()
    with pytest.raises(StudyError) as raised:
        study.edit(old, new).run()
    assert expected_message in str(raised.value)
    assert "revert" in str(raised.value) and '--amend "reason"' in str(raised.value)
    assert str(raised.value).count("\n  - ") == 1
    assert not study.ledger.exists() and not is_registered_as_locked(study)


def is_registered_as_locked(study):
    return study.load().check().ok and load_registered_plan(study.load()._draft).locked


def test_registration_added_after_lock_reaches_effective_plan(study):
    first = study.lock_and_run()
    study.append_text("registration: {registry: OSF, id: abc12}\nethics: {approval: 27/001}\n")
    plan = load_registered_plan(study.load()._draft).plan
    assert (plan.front.registration.id, plan.ethics.approval) == ("abc12", "27/001")
    assert study.run() == first
    with pytest.raises(StudyError, match="date"):
        study.edit("id: abc12", "date: soon").run()


def test_amend_block_sizes_conceals_them_in_changes(tmp_path):
    study = Study(tmp_path, build_trial_protocol("{variable: arm, method: block, block_sizes: [14, 18]}"))
    study.lock()
    (change,) = study.edit("[14, 18]", "[22, 26]").lock("Larger blocks").latest.changes
    assert "concealed" in change and not any(size in change for size in ("14", "18", "22", "26"))


@pytest.fixture
def later_release(monkeypatch):
    def install(**changes):
        resolve = accuracy_spec.resolve_spec

        def with_other_default(request):
            request.entry = {"method": "exact", **request.entry}
            return replace(resolve(request), **changes)

        monkeypatch.setattr(accuracy_spec, "resolve_spec", with_other_default)

    return install


def test_run_with_new_default_keeps_locked_analysis_prespecified(study, later_release):
    before = study.lock_and_run()
    later_release(title="Other words")
    assert study.load().plan.analyses["main"].method == "exact"
    study.edit("0.50", "0.5").append_text("# a comment\nregistration: {id: abc12}\n")
    assert study.run() == before
    study.append_text("").edit("analyses:\n", "analyses:\n  common: {kind: proportion, variable: disease}\n").lock(
        "One more"
    )
    after = study.run()
    assert set(after["analyses"]) == {"baseline", "main", "common"}
    assert after["analyses"]["main"] == before["analyses"]["main"]


def test_amend_wording_keeps_locked_size(study, monkeypatch):
    study.lock()
    monkeypatch.setattr("protocolkit.planning.size.study_size.compute_known_size", lambda plan: {"participants": 99})
    assert study.edit("invented", "imagined").lock("A better title").participants == 60
    assert study.edit("0.50", "0.55").lock("A higher goal").participants == 99


def test_amend_with_explicit_new_default_changes_method(study, later_release):
    study.lock()
    later_release()
    study.edit("test: ct", "test: ct, method: exact").lock("Exact intervals")
    assert study.run()["analyses"]["main"]["method"] == "exact"


def test_run_with_stricter_release_uses_stored_plan(study, monkeypatch):
    before = study.lock_and_run()
    monkeypatch.setattr(accuracy_spec, "resolve_spec", lambda request: request.refuse("schema", (), "No more.", ""))
    check = study.load().check()
    assert check.ok and "note [schema] No more." in repr(check)
    assert study.append_text("registration: {id: abc12}\n").run() == before


def test_run_of_lock_without_newer_field_keeps_fingerprint(study, monkeypatch):
    as_json = lock_module.convert_plan_to_json

    def without_a_field(plan):
        stored = as_json(plan)
        stored["design"].pop("screening", None)
        return stored

    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(lock_module, "convert_plan_to_json", without_a_field)
        fingerprint = study.lock().latest.fingerprint
    assert study.run()["protocol"]["sha256"] == fingerprint
    assert protocolkit.verify(study.out, study.data).ok


def test_load_lock_of_later_release_raises_study_error(study):
    study.lock()
    forge_chain(study.lock_path, lambda entries: entries[0].update(release="99.0.0"))
    with pytest.raises(StudyError, match="later release"):
        study.run()


def test_load_lock_with_forged_plan_raises_study_error(study):
    study.lock()
    forge_chain(study.lock_path, lambda entries: entries[0]["plan"].update(alpha=0.1))
    with pytest.raises(StudyError, match="does not match its fingerprint"):
        study.run()


def test_load_lock_after_rollback_raises_study_error(study):
    study.lock_and_run()
    first = study.lock_path.read_bytes()
    text = study.path.read_bytes()
    study.append_text().lock("One more")
    study.run()
    study.lock_path.write_bytes(first)
    study.path.write_bytes(text)
    with pytest.raises(StudyError, match="lacks the version 2"):
        study.run()


def test_load_lock_with_crlf_succeeds(study):
    study.lock()
    study.lock_path.write_bytes(study.lock_path.read_bytes().replace(b"\n", b"\r\n"))
    assert study.run()["protocol"]["locked"]


def test_load_damaged_lock_raises_or_returns_same_entries(study):
    study.lock()
    study.append_text().lock("One more")
    original = study.lock_path.read_bytes()
    entries = Lock.load(study.path).entries
    rng = random.Random(1)
    damaged = [b"", b"[]", b"null", b"\xff\xfe", b"[" * 100_000, original.replace(b"0.05", b"NaN")]
    damaged.append(original.replace(b'"alpha": 0.05,', b'"alpha": 0.5, "alpha": 0.05,'))
    for _ in range(150):
        offset = rng.randrange(len(original) - 2)
        length = rng.randrange(1, 40)
        damaged += [
            original[:offset],
            original[:offset] + original[offset + length :],
            original[:offset] + rng.randbytes(1) + original[offset + 1 :],
        ]
    error_count = 0
    for content in damaged:
        study.lock_path.write_bytes(content)
        try:
            assert Lock.load(study.path).entries == entries  # only spaces were hit
        except StudyError:
            error_count += 1
    assert error_count > 0.9 * len(damaged)


def test_load_lock_with_invalid_schema_raises_study_error(study):
    study.lock()
    original = study.lock_path.read_bytes()
    rng = random.Random(2)
    error_count = 0

    def scramble(entries):
        parent = entries[0]
        key = rng.choice([*entries[0], *["plan"] * 10])
        while isinstance(parent[key], dict) and parent[key] and rng.random() < 0.8:
            parent, key = parent[key], rng.choice(list(parent[key]))
        parent[key] = rng.choice([None, -1, 1e300, "text", [], [[]], {}, {"a": 1}, True])

    for _ in range(150):
        study.lock_path.write_bytes(original)
        forge_chain(study.lock_path, scramble)
        try:
            assert load_registered_plan(study.load()._draft).plan == study.load().plan
        except StudyError:
            error_count += 1
    assert error_count > 75
