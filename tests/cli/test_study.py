import json
import subprocess
import sys

import pytest

from tests.studies.simulated import column, town
from tests.support import diurnal


@pytest.fixture
def file(tmp_path):
    town(12).to_csv(tmp_path / "town.csv", index=False)
    return tmp_path / "town.csv"


def test_a_workbook_gives_json_and_a_report(tmp_path):
    frame = (
        town(12).set_axis(["年份", "用水", "人口", "雨"], axis=1).assign(废水=town(12, 1)["use"])
    )
    frame.to_excel(tmp_path / "town.xlsx", index=False)
    words = "--target 用水 废水 --factors 人口 雨 --test-from 2010 --horizon 2 --json --report"
    done = diurnal("study", tmp_path / "town.xlsx", *words.split(), tmp_path / "study.html")
    assert (done.returncode, done.stderr.strip()) == (0, "")
    result = json.loads(done.stdout)
    assert result["test"][0] == {
        "time": 2010,
        "target": "用水",
        "actual": pytest.approx(frame["用水"][10]),
        "predicted": pytest.approx(frame["用水"][10], rel=0.05),
    }
    assert column(result["forecast"], "time", target="废水") == [2012, 2013]
    assert "Study of 用水, 废水" in (tmp_path / "study.html").read_text("utf-8")


def test_the_terminal_shows_a_header_as_text(file):
    file.write_text(file.read_text().replace("use", "[/bold]use"))
    done = diurnal("study", file, "--target", "[/bold]use", "--recipe", "lm-bp")
    for words in ("last value", "Three ways", "[/bold]use: on the held-out rows, lm-bp"):
        assert words in done.stdout


def test_refusals(file):
    before = file.read_bytes()
    for words, message in [(["--horizon", 121], "120"), (["--report", file], "table itself")]:
        done = diurnal("study", file, "--target", "use", *words)
        assert done.returncode == 1
        assert message in done.stderr
    assert file.read_bytes() == before


def test_without_the_extra_the_service_imports_and_a_study_says_what_to_install(file):
    script = (
        "import sys; sys.modules.update(sklearn=None, pmdarima=None, statsmodels=None);"
        "import app.main, app.api.studies; from app.cli.main import cli; cli()"
    )
    command = [sys.executable, "-c", script, "study", file, "--target", "use"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stderr.strip().startswith("Error: Studies need the 'studies' extra")
