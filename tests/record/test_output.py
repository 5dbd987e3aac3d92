import json
from itertools import count
from pathlib import Path

import pytest

from protocolkit import StudyError
from protocolkit.record.output import write_output_directory
from protocolkit.record.storage import compute_sha256

FIRST = {"results.json": b"1", "report.pdf": b"one", "figures/roc.svg": b"curve"}


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file() and ".protocolkit" not in path.parts)
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def test_write_directory_replaces_same_set_and_keeps_other_files(tmp_path):
    write_output_directory(tmp_path, FIRST)
    write_output_directory(tmp_path, {"protocol.pdf": b"plan"})
    (tmp_path / "figures/mine.svg").write_bytes(b"mine")
    assert write_output_directory(tmp_path, {"results.json": b"2"}) == [tmp_path / "results.json"]
    assert read_files(tmp_path) == {"results.json": b"2", "protocol.pdf": b"plan", "figures/mine.svg": b"mine"}


@pytest.mark.parametrize("second", [{"results.json": b"2"}, {"results.json": b"2", "report.pdf": b"two"}])
def test_write_directory_with_edited_file_raises_study_error(tmp_path, second):
    write_output_directory(tmp_path, FIRST)
    (tmp_path / "report.pdf").write_bytes(b"annotated")
    with pytest.raises(StudyError, match="changed since it was written"):
        write_output_directory(tmp_path, second)
    assert read_files(tmp_path) == {**FIRST, "report.pdf": b"annotated"}


def test_write_directory_with_foreign_file_raises_study_error(tmp_path):
    (tmp_path / "report.pdf").write_bytes(b"mine")
    write_output_directory(tmp_path, {"rehearsal.json": b"0", "figures/roc.svg": b"simulated"})
    before = read_files(tmp_path)
    with pytest.raises(StudyError) as raised:
        write_output_directory(tmp_path, FIRST)
    assert len(raised.value.findings) == 2
    assert read_files(tmp_path) == before


def test_write_directory_ignores_manifest_path_outside_directory(tmp_path):
    (tmp_path / "data.csv").write_bytes(b"rows")
    write_output_directory(tmp_path / "out", FIRST)
    manifest = tmp_path / "out/.protocolkit/files.json"
    stored = json.loads(manifest.read_text())
    stored["sets"]["results"]["../data.csv"] = [compute_sha256(b"rows")]
    manifest.write_text(json.dumps(stored))
    write_output_directory(tmp_path / "out", FIRST)
    assert (tmp_path / "data.csv").exists()


def test_write_directory_at_path_of_file_raises_study_error(tmp_path):
    (tmp_path / "out").write_bytes(b"")
    with pytest.raises(StudyError, match="Cannot write"):
        write_output_directory(tmp_path / "out", FIRST)


@pytest.mark.parametrize("failing_call_index", range(5))
def test_write_directory_with_failed_rename_rolls_back(tmp_path, monkeypatch, failing_call_index):
    write_output_directory(tmp_path, FIRST)
    replace = Path.replace
    calls = count()

    def replace_or_fail(source, target):
        if source.suffix != ".part" and next(calls) == failing_call_index:
            raise PermissionError(13, "Open in a viewer")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_or_fail)
    with pytest.raises(StudyError, match="open in a viewer"):
        write_output_directory(tmp_path, {"results.json": b"2", "report.pdf": b"two"})
    assert read_files(tmp_path) == FIRST
