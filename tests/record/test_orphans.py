import re
import shutil

import pytest
from record_support import Study, build_trial_protocol

from protocolkit import StudyError


@pytest.fixture
def study(tmp_path):
    study = Study(tmp_path / "study", build_trial_protocol("{variable: arm, method: minimization}"))
    study.data.write_text("arm,sex,site,cured\n" + "drug,1,north,1\n" * 60)
    study.lock_and_run()
    study.load().randomize(participant="P1")
    return study


def test_renamed_protocol_is_refused_until_named_files_are_renamed(study):
    study.path = study.path.rename(study.directory / "trial.yaml")
    before = sorted(study.directory.iterdir())
    for step in (study.lock, study.run, study.load().render, lambda: study.load().randomize(participant="P1")):
        with pytest.raises(StudyError, match="orphaned-record") as raised:
            step()
    assert sorted(study.directory.iterdir()) == before
    assert "warning [orphaned-record]" in repr(study.load().check())
    renames = re.findall(r"(study[.-]\w+) to (trial[.-]\w+)", raised.value.findings[0].remedy)
    assert len(renames) == 4
    for old, new in renames:
        with pytest.raises(StudyError):
            study.load().randomize(participant="P1")
        (study.directory / old).rename(study.directory / new)
    assert study.load().randomize(participant="P1").is_repeat
    assert not study.lock().is_new and study.run()["departures"] == []


@pytest.mark.parametrize("link", ["study/link.yaml", "link.yaml"])
def test_symbolic_link_uses_records_of_target(study, tmp_path, link):
    (tmp_path / link).symlink_to(study.path)
    study.path = tmp_path / link
    assert study.load().randomize(participant="P1").is_repeat and not study.lock().is_new


def test_copy_of_randomized_protocol_is_not_randomized(study):
    study.path = shutil.copy(study.path, study.directory / "copy.yaml")
    with pytest.raises(StudyError, match="under another name"):
        study.load().randomize(participant="P1")


def test_edited_copy_of_randomized_protocol_is_not_randomized(study):
    study.path = shutil.copy(study.path, study.directory / "copy.yaml")
    study.path.write_text(study.path.read_text() + "funding: None\n")
    study.lock()
    with pytest.raises(StudyError, match="under another name"):
        study.load().randomize(participant="P1")


def test_other_study_and_foreign_lock_are_no_orphans(study):
    (study.directory / "renv.lock").write_text('{"R": {}}')
    study.path = study.directory / "other.yml"
    study.path.write_text(
        re.sub("title: .*", "title: Another study", build_trial_protocol("{variable: arm, method: simple}"))
    )
    assert study.lock().is_new and study.load().randomize().files
