"""Real processes that are killed, run out of space, or race."""

import itertools
import json
import multiprocessing
import os
import resource
import shutil
import signal
import sys

import pytest
from record_support import Study, build_trial_protocol

from protocolkit.cli.main import main
from protocolkit.record.ledger import read_ledger
from protocolkit.record.lock import Lock
from protocolkit.record.output import write_output_directory

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
FORK = multiprocessing.get_context("fork")  # a child need not import everything again
OLD = {"results.json": b"old", "report.pdf": b"old report", "figures/old.svg": b"old figure"}
NEW = {"results.json": b"new", "report.pdf": b"new report" * 1000, "figures/new.svg": b"new figure"}
MINIMIZED = "{variable: arm, method: minimization}"


def start_process(task, before=lambda: None):
    process = FORK.Process(target=lambda: (before(), sys.exit(task())))
    process.start()
    return process


def wait_for_exit_code(process):
    process.join(60)
    return process.exitcode


def make_cli_task(*arguments):
    return lambda: main([str(argument) for argument in arguments])


def run_concurrently(*tasks):
    barrier = FORK.Barrier(len(tasks))
    return [wait_for_exit_code(process) for process in [start_process(task, barrier.wait) for task in tasks]]


def kill_at_each_write(directory, task):
    """Kill `task` just before each of its file changes in turn. Yield after each kill, then restore `directory`."""
    shutil.copytree(directory, start := directory.with_name("start"))
    for kill_index in itertools.count(1):
        change_counter = itertools.count(1)

        def audit(event, arguments, kill_index=kill_index, change_counter=change_counter):
            is_in_directory = event in ("open", "os.rename", "os.remove") and str(arguments[0]).startswith(
                str(directory)
            )
            is_change = is_in_directory and (event != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR))
            if is_change and next(change_counter) == kill_index:
                os.kill(os.getpid(), signal.SIGKILL)

        if (code := wait_for_exit_code(start_process(task, lambda audit=audit: sys.addaudithook(audit)))) == 0:
            assert kill_index > 3
            return
        assert code == -signal.SIGKILL
        yield
        shutil.rmtree(directory)
        shutil.copytree(start, directory)


def make_file_size_limit(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def read_files(out):
    return {name: (out / name).read_bytes() for name in {**OLD, **NEW} if (out / name).exists()}


def make_write_task(out, files):
    return lambda: 0 if write_output_directory(out, files) else 1


def test_write_directory_when_killed_never_mixes_runs_and_can_be_retried(tmp_path):
    write_output_directory(out := tmp_path / "out", OLD)
    for _ in kill_at_each_write(out, make_write_task(out, NEW)):
        remaining = read_files(out)
        assert remaining in (OLD, NEW) or "results.json" not in remaining
        assert remaining.items() <= OLD.items() or remaining.items() <= NEW.items()
        write_output_directory(out, {"results.json": b"third"})
        assert read_files(out) == {"results.json": b"third"}


def test_write_directory_on_full_disk_keeps_old_files(tmp_path):
    write_output_directory(tmp_path, OLD)
    assert wait_for_exit_code(start_process(make_write_task(tmp_path, NEW), make_file_size_limit(5000))) == 1
    assert read_files(tmp_path) == OLD


def test_concurrent_writes_leave_one_complete_set(tmp_path):
    assert run_concurrently(*[make_write_task(tmp_path, files) for files in (OLD, NEW) * 3]) == [0] * 6
    assert read_files(tmp_path) in (OLD, NEW)


def test_amend_when_killed_leaves_old_or_new_lock(tmp_path):
    study = Study(tmp_path / "study")
    study.lock()
    study.append_text()
    versions = {
        len(Lock.load(study.path).versions)
        for _ in kill_at_each_write(study.directory, make_cli_task("lock", study.path, "--amend", "Why"))
    }
    assert versions == {1, 2}


def test_amend_and_run_on_full_disk_change_nothing(tmp_path):
    study = Study(tmp_path)
    study.lock_and_run()
    before = {path: path.read_bytes() for path in (study.lock_path, study.ledger)}
    run = make_cli_task("run", study.path, study.data, "--out", tmp_path / "second", "--format", "json")
    assert wait_for_exit_code(start_process(run, make_file_size_limit(len(before[study.ledger])))) == 1
    study.append_text()
    assert (
        wait_for_exit_code(
            start_process(
                make_cli_task("lock", study.path, "--amend", "Why"), make_file_size_limit(len(before[study.lock_path]))
            )
        )
        == 1
    )
    assert {path: path.read_bytes() for path in before} == before
    assert not (tmp_path / "second").exists() and not list(tmp_path.glob(".*.part"))


def test_concurrent_amendments_record_one_version(tmp_path):
    study = Study(tmp_path)
    study.lock()
    study.append_text()
    assert sorted(run_concurrently(*[make_cli_task("lock", study.path, "--amend", f"Why {k}") for k in range(4)])) == [
        0,
        1,
        1,
        1,
    ]
    assert len(Lock.load(study.path).versions) == 2


def test_concurrent_runs_are_all_in_ledger(tmp_path):
    study = Study(tmp_path)
    study.lock_and_run()
    assert (
        run_concurrently(*[make_cli_task("run", study.path, study.data, "--out", study.out, "--format", "json")] * 4)
        == [0] * 4
    )
    assert len(read_ledger(study.path)) == 5


def read_logged_participants(study):
    entries = json.loads((study.directory / "study-allocation/concealed/minimization.log").read_text())["entries"]
    return [entry["participant"] for entry in entries]


def test_concurrent_minimization_allocates_each_participant_once(tmp_path):
    study = Study(tmp_path, build_trial_protocol(MINIMIZED))
    assert (
        run_concurrently(*[make_cli_task("randomize", study.path, "--participant", name) for name in "abcabc"])
        == [0] * 6
    )
    assert sorted(read_logged_participants(study)) == ["a", "b", "c"]


def test_minimization_when_killed_can_be_retried(tmp_path):
    study = Study(tmp_path / "study", build_trial_protocol(MINIMIZED))
    allocate = make_cli_task("randomize", study.path, "--participant", "a")
    for _ in kill_at_each_write(study.directory, allocate):
        assert allocate() == 0 and read_logged_participants(study) == ["a"]


def test_randomize_when_killed_can_be_retried_with_same_list(tmp_path):
    study = Study(tmp_path / "study", build_trial_protocol("{variable: arm, method: block}"))
    draw = make_cli_task("randomize", study.path)
    path = study.directory / "study-allocation/concealed/list.csv"
    for _ in kill_at_each_write(study.directory, draw):
        remaining = path.read_bytes() if path.exists() else None
        assert draw() == 0 and remaining in (None, path.read_bytes())
