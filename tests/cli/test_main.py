import json
import subprocess
import sys

import pytest
from support import ROOT, run_cli

from protocolkit.cli.main import main

HEAVY_MODULES = {"numpy", "pandas", "scipy", "statsmodels", "matplotlib", "weasyprint", "pyarrow"}


def test_check_loads_no_numerical_library():
    script = (
        "import sys; from protocolkit.cli.main import main\n"
        "assert not any(main(['check', path]) for path in sys.argv[1:])\n"
        "print(*sys.modules, file=sys.stderr)"
    )
    contract_paths = ROOT.glob("tests/kinds/contract/*.yaml")
    process = subprocess.run(
        [sys.executable, "-c", script, *contract_paths], capture_output=True, text=True, check=True
    )
    assert not HEAVY_MODULES & set(process.stderr.split())


@pytest.mark.parametrize("arguments", [[], ["check"], ["run", "a.yaml", "b.csv", "--format", "xls"], ["frobnicate"]])
def test_main_with_usage_error_exits_with_2(arguments):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)


def test_run_with_missing_file_exits_with_1_and_writes_nothing(tmp_path):
    process = run_cli("run", "absent.yaml", "absent.csv", cwd=tmp_path)
    assert process.returncode == 1
    assert "absent.yaml" in process.stderr
    assert "Traceback" not in process.stderr
    assert not list(tmp_path.iterdir())


def test_check_json_with_error_prints_json(tmp_path, capsys):
    assert main(["check", str(tmp_path), "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["findings"][0]["severity"] == "error"
