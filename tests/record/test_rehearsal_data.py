import shutil

import pandas as pd
import pytest
from record_support import Study

from protocolkit import StudyError


@pytest.fixture(scope="module")
def rehearsal(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("rehearsal"))
    study.edit("test: ct", "test: ct, assume: {sensitivity: 0.8, specificity: 0.9, prevalence: 0.4}")
    study.load().rehearse(20).render(study.out, ["json"])
    return study.out / "rehearsal-data.csv"


def test_copy_of_rehearsal_data_is_simulated_in_any_format(rehearsal, tmp_path):
    study = Study(tmp_path)
    frame = pd.read_csv(rehearsal)
    frame.iloc[::-2].to_excel(tmp_path / "half.xlsx", index=False)
    for source in (shutil.copy(rehearsal, tmp_path / "copy.csv"), tmp_path / "half.xlsx", frame):
        assert study.load().run(source).to_dict()["data"]["simulated"]
    assert not study.ledger.exists()


@pytest.mark.parametrize("copies_checksums", [False, True])
def test_real_data_with_rehearsal_column_are_refused(rehearsal, tmp_path, copies_checksums):
    study = Study(tmp_path)
    marks = pd.read_csv(rehearsal)["Simulated data"] if copies_checksums else "yes"
    pd.read_csv(study.data).assign(**{"Simulated data": marks}).to_csv(study.data, index=False)
    with pytest.raises(StudyError, match="If the data are real, remove the column"):
        study.run()
    assert not study.ledger.exists()


def test_simulated_run_does_not_replace_real_results(rehearsal, tmp_path):
    study = Study(tmp_path)
    real = study.data
    study.data = rehearsal
    study.run()
    study.data = real
    study.run()
    study.data = rehearsal
    with pytest.raises(StudyError, match="results of real data"):
        study.run()
