import os
import shutil
import sys
from typing import NamedTuple

import pytest
from hypothesis import settings

from scene_categorizer import Categorizer
from scene_categorizer.cli.main import main
from scene_categorizer.sources.dataset import read_dataset
from support.bags import read_csv
from support.needs import DATA, require, require_module

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
settings.load_profile("seeded")
# Downloaded models stay in the user's real cache when ours is moved aside.
os.environ.setdefault("HF_HOME", os.path.expanduser("~/.cache/huggingface"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("loopback"):
        with open("/proc/net/route") as routes:
            alone = len(routes.readlines()) <= 1
        require(alone, "a loopback-only network namespace; `make test` makes one")


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder / "scene_categorizer"


@pytest.fixture(scope="session")
def data():
    require(DATA.is_dir(), "the development data in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def stills(data):
    return read_dataset(data / "stills")


@pytest.fixture(scope="session")
def categorizer():
    return Categorizer(backend="onnxruntime")


class Ran(NamedTuple):
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command line. With `fails`, it must end in a sentence that matches."""

    def run(*arguments, fails=None):
        monkeypatch.setattr(sys, "argv", ["scene-categorizer", *map(str, arguments)])
        with pytest.raises(SystemExit, match=fails) as ending:
            main()
        said = ending.value.code
        assert (isinstance(said, str) and "\n" not in said) if fails else not said
        return Ran(*capsys.readouterr())

    return run


@pytest.fixture
def replayed(cli, tmp_path):
    """Replays into `tmp_path/out`, and gives the rows of scenes.csv."""

    def run(recording, *options):
        cli("replay", recording, "--out", tmp_path / "out", *options)
        return read_csv(tmp_path / "out" / "scenes.csv")

    return run


@pytest.fixture
def browser():
    """Opens a file in Chromium. A script error or a request for anything else fails the test."""
    require(shutil.which("chromium"), "chromium on PATH")
    with require_module("playwright.sync_api").sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--no-first-run"]
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page, faults = chromium.new_page(), []
        page.on("pageerror", faults.append)
        page.on(
            "request",
            lambda r: r.url.startswith(("file:", "data:", "blob:")) or faults.append(r.url),
        )

        def show(path):
            page.goto(path.as_uri())
            return page

        yield show
        chromium.close()
    assert not faults
