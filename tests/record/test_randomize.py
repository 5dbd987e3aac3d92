import csv
import json
import shutil
from collections import Counter

import pytest
from record_support import Study, build_trial_protocol

from protocolkit import StudyError

BLOCKS = "{variable: arm, method: block, strata: [site]}"
MINIMIZED = "{variable: arm, method: minimization, strata: [sex, site]}"
CLUSTERS = "{variable: arm, method: cluster, cluster: clinic}"
CLINIC = "  patient: {type: id}\n  clinic: {type: id}"
LEVELS = {"sex": "female", "site": "north"}
READERS = """\
protocolkit: 1
title: An invented reader study
design: {type: diagnostic-accuracy}
reference_standard: {variable: disease}
variables: {disease: &b {type: binary}, a: *b, b: *b, c: *b, d: *b}
analyses:
  main: {kind: reader-study, ratings: {aided: {R1: a, R2: b}, alone: {R1: c, R2: d}}}
"""


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def draw_rows(study, *out, **options):
    (path,) = study.load().randomize(*out, **options).files
    return read_rows(path)


def test_randomize_list_is_concealed_and_reproducible_from_secret(tmp_path):
    study = Study(tmp_path / "a", build_trial_protocol(BLOCKS))
    first = study.load().randomize()
    secret = first.secret.read_text().split()[-1]
    assert first.files[0].parent.stat().st_mode & 0o077 == 0
    assert set(read_rows(first.files[0])[0]) == {"site", "number", "arm"}
    for public in (str(first), (study.directory / "study.allocation").read_text()):
        assert secret not in public and "drug" not in public and "block_sizes" not in public
    assert draw_rows(Study(tmp_path / "b", build_trial_protocol(BLOCKS)), secret=first.secret) == read_rows(
        first.files[0]
    )
    assert draw_rows(Study(tmp_path / "c", build_trial_protocol(BLOCKS))) != read_rows(first.files[0])


def test_randomize_again_never_overwrites_or_redraws_list(tmp_path):
    study = Study(tmp_path, build_trial_protocol(BLOCKS))
    (path,) = study.load().randomize().files
    assert study.load().randomize().files == [path]
    path.write_bytes(filled_in := path.read_bytes() + b"P1\n")
    with pytest.raises(StudyError, match="never overwritten"):
        study.load().randomize()
    with pytest.raises(StudyError, match="has been drawn"):
        study.load().randomize(tmp_path / "second-try")
    assert path.read_bytes() == filled_in


def test_randomize_with_more_participants_and_strata_keeps_earlier_rows(tmp_path):
    study = Study(tmp_path, build_trial_protocol(BLOCKS))
    first = draw_rows(study)
    longer = draw_rows(study.edit("[north, south]", "[east, north, south]"), participants=100)
    assert all(row in longer for row in first) and len(longer) >= 300
    assert read_rows(tmp_path / "study-allocation/concealed/list.csv") == first


def test_randomize_with_changed_scheme_requires_recorded_restart(tmp_path):
    study = Study(tmp_path, build_trial_protocol(BLOCKS))
    draw_rows(study)
    with pytest.raises(StudyError, match="--restart"):
        draw_rows(study.edit("method: block", "method: block, ratio: 4:2"))
    arms = Counter(row["arm"] for row in draw_rows(study, restart="More safety data"))
    assert arms["drug"] == 2 * arms["placebo"]
    assert Counter(row["arm"] for row in draw_rows(study)) == arms
    assert json.loads((tmp_path / "study.allocation").read_text())["entries"][-1]["reason"] == "More safety data"


def test_restart_draws_new_secret_each_time(tmp_path):
    study = Study(tmp_path / "study", build_trial_protocol(BLOCKS))
    rounds = [study.load().randomize(restart=reason) for reason in (None, "leak", "leak")]
    assert len({result.secret.read_text() for result in rounds}) == 3
    assert len({result.files[0].read_text() for result in rounds}) == 3
    assert study.load().randomize().files == rounds[-1].files
    with pytest.raises(StudyError, match="another secret"):
        study.load().randomize(tmp_path / "copy", secret=rounds[0].secret)
    with pytest.raises(StudyError, match="new secret"):
        study.load().randomize(restart="leak", secret=rounds[0].secret)


def test_second_round_of_earlier_release_keeps_first_secret(tmp_path):
    study = Study(tmp_path, build_trial_protocol(BLOCKS))
    study.load().randomize()
    second = study.load().randomize(restart="leak")
    second.secret.replace(second.secret.with_name("secret.txt"))  # where release 0.2.0 kept it
    assert study.load().randomize().files == second.files


@pytest.mark.parametrize(("strata", "stratum_count"), [("", 1), (", strata: [site]", 2)])
def test_cluster_list_counts_clusters_of_sample_size(tmp_path, monkeypatch, strata, stratum_count):
    size = {"participants": 600, "clusters": 12}
    monkeypatch.setattr("protocolkit.planning.size.study_size.compute_known_size", lambda plan: size)
    listed = draw_rows(
        Study(tmp_path, build_trial_protocol(CLUSTERS.replace("}", strata + "}"), CLINIC, ", centres: 3"))
    )
    assert 12 * stratum_count <= len(listed) <= 14 * stratum_count  # a list runs to the end of its last block
    assert [row["cluster"] for row in listed[:12]] == [str(number) for number in range(1, 13)]


def test_cluster_list_names_levels_of_nominal_cluster_variable(tmp_path):
    study = Study(tmp_path, build_trial_protocol(CLUSTERS, "  clinic: {type: nominal, levels: [A, B, C, D]}"))
    with pytest.raises(StudyError, match="has 4 levels"):
        draw_rows(study, participants=60)
    assert [row["cluster"] for row in draw_rows(study)] == [*"ABCD"]


def test_cluster_list_without_cluster_count_raises_study_error(tmp_path):
    with pytest.raises(StudyError, match="how many clusters"):
        draw_rows(Study(tmp_path, build_trial_protocol(CLUSTERS, CLINIC)))


def test_randomize_protocol_changed_since_lock_raises_study_error(tmp_path):
    study = Study(tmp_path, build_trial_protocol(BLOCKS))
    study.lock()
    with pytest.raises(StudyError, match="changed since"):
        draw_rows(study.edit("[site]", "[sex]"))


def test_cluster_list_with_centres_allocates_centres(tmp_path):
    study = Study(tmp_path, build_trial_protocol(CLUSTERS, CLINIC, ", centres: [A, B, C, D, E, =F]"))
    listed = draw_rows(study)
    assert [row["cluster"] for row in listed] == [*"ABCDE", "'=F"]
    assert Counter(row["arm"] for row in listed) == {"drug": 3, "placebo": 3}
    with pytest.raises(StudyError, match="clusters have since changed"):
        draw_rows(study.edit("A, B", "B, A"))


def test_randomize_with_order_method_balances_test_orders(tmp_path):
    study = Study(
        tmp_path, build_trial_protocol("{method: order}") + "index_tests: {mr: {device: 3 T}, ct: {device: Any}}\n"
    )
    orders = Counter((row["period 1"], row["period 2"]) for row in draw_rows(study))
    assert orders["mr", "ct"] == orders["ct", "mr"] >= 30
    with pytest.raises(StudyError, match="multiple of 6"):
        draw_rows(study.edit("{mr:", "{us: {device: Any}, mr:").edit("order}", "order, block_sizes: [4]}"))


def test_randomize_reader_study_writes_reading_orders(tmp_path):
    study = Study(tmp_path, READERS)
    with pytest.raises(StudyError, match="--participants"):
        draw_rows(study)
    assert len({(row["reader"], row["case"], row["modality"]) for row in draw_rows(study, participants=10)}) == 40


def test_minimization_of_repeated_participant_returns_same_arm(tmp_path):
    protocol = Study(tmp_path, build_trial_protocol(MINIMIZED)).load()
    first = protocol.randomize(participant="P1", levels=LEVELS)
    again = protocol.randomize(participant=" p1", levels={"sex": "1", "site": "North"})
    assert (again.arm, again.is_repeat, first.is_repeat) == (first.arm, True, False)
    with pytest.raises(StudyError, match="An allocation stands"):
        protocol.randomize(participant="P1", levels={**LEVELS, "sex": "male"})
    (row,) = read_rows(protocol.randomize().files[0])
    assert (row["participant"], row["sex"], row["arm"]) == ("P1", "female", first.arm)


def test_minimization_with_stale_log_raises_study_error(tmp_path):
    protocol = Study(tmp_path, build_trial_protocol(MINIMIZED)).load()
    protocol.randomize(participant="P1", levels=LEVELS)
    shutil.copytree(tmp_path / "study-allocation", tmp_path / "copy")
    protocol.randomize(participant="P2", levels=LEVELS)
    with pytest.raises(StudyError, match="2 participants have been allocated"):
        protocol.randomize(tmp_path / "copy", participant="P2", levels=LEVELS)


def test_randomize_into_directory_of_other_study_raises_study_error(tmp_path):
    Study(tmp_path / "a", build_trial_protocol(BLOCKS)).load().randomize(tmp_path / "out")
    with pytest.raises(StudyError, match="another allocation"):
        Study(tmp_path / "b", build_trial_protocol(BLOCKS)).load().randomize(tmp_path / "out")


@pytest.mark.parametrize(
    ("allocation", "options", "expected_message"),
    [
        ("{method: order}", {}, "what is to be allocated"),
        (BLOCKS, {"participants": 0}, "from 1 up"),
        (BLOCKS, {"participants": 600_000}, "limit"),
        (BLOCKS, {"participant": "P1"}, "Only minimization"),
        (BLOCKS, {"restart": "Why"}, "has been drawn"),
        (MINIMIZED, {}, "--participant ID --with sex=LEVEL"),
        (MINIMIZED, {"participant": "P1"}, "`sex` and `site`"),
        (MINIMIZED, {"levels": LEVELS}, "needs an id"),
        (MINIMIZED, {"participant": "P1", "levels": {**LEVELS, "sex": "femal"}}, "Did you mean `female`"),
    ],
)
def test_randomize_with_invalid_options_raises_before_drawing(tmp_path, allocation, options, expected_message):
    with pytest.raises(StudyError, match=expected_message):
        Study(tmp_path, build_trial_protocol(allocation)).load().randomize(**options)
    assert not (tmp_path / "study.allocation").exists()
