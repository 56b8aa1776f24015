"""What users stored with release 0.1.0 opens whole."""

import json

import pytest

from scene_categorizer import Categorizer
from scene_categorizer.sources.demo_scenery import render
from support.cameras import compress
from support.needs import FORMAT_1

MODEL = FORMAT_1 / "model.onnx"


@pytest.fixture
def tunnel(tmp_path):
    (tmp_path / "tunnel.jpg").write_bytes(compress(render(156.0)))
    return tmp_path / "tunnel.jpg"


def test_the_model_gives_the_same_answers_and_no_conditions():
    categorizer = Categorizer(MODEL)
    for position, expected in json.loads((FORMAT_1 / "answers.json").read_text()).items():
        observation = categorizer(render(float(position)))
        assert {key: getattr(observation, key) for key in expected} == pytest.approx(
            expected, abs=2e-3
        )
        assert observation.conditions == {}


def test_the_model_explains(cli, tunnel, tmp_path):
    cli("explain", tunnel, "--model", MODEL, "--out", tmp_path / "why.html")
    assert "tunnel.jpg: tunnel" in (tmp_path / "why.html").read_text()


@pytest.mark.parametrize("model", [MODEL, "fast"], ids=["descriptors", "thumbnails"])
def test_search_finds_frames_in_the_results(cli, tunnel, model):
    best = cli("search", tunnel, FORMAT_1 / "results", "--model", model).out.splitlines()[0]
    assert "13.0 s  tunnel" in best
