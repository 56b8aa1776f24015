"""The manual's examples, run as written."""

import re
import shlex

import pytest

from scene_categorizer.base.parameter_file import read_values
from scene_categorizer.sources.labels import read_labels
from support.bags import town
from support.cameras import compress
from support.needs import ROOT, require_module


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "picture.jpg").write_bytes(compress(town()))


def test_the_replay_page(cli, tmp_path):
    require_module("optuna")
    for line in "".join(blocks("docs/replay.md", "bash")).splitlines():
        cli(*shlex.split(line)[1:])
    assert all((tmp_path / name).exists() for name in ("tuned.yaml", "hits.html", "why.html"))
    (tmp_path / "l.csv").write_text(blocks("docs/replay.md", "csv")[0])
    assert read_labels(tmp_path / "l.csv")[-1] == (102, 124, "car_park", "", {})


def test_the_parameters_page(tmp_path):
    (tmp_path / "p.yaml").write_text(blocks("docs/parameters.md", "yaml")[0])
    assert read_values(tmp_path / "p.yaml") == {"crop_bottom": 0.15, "max_rate_hz": 10}
    assert read_values(tmp_path / "p.yaml", "/categorizer_node_2")["rotation"] == 180


def test_the_readmes_python(capsys):
    exec(blocks("README.md", "python")[0])
    assert capsys.readouterr().out.startswith("urban")


def test_every_link_leads_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else []
            assert not anchor or anchor in [
                h.lower().replace("'", "").replace(" ", "-") for h in headings
            ]
