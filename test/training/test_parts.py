from dataclasses import replace

import numpy as np
import pytest

from scene_categorizer.sources.dataset import Example
from support.bags import country, town
from support.cameras import compress
from support.needs import require_module

pytestmark = pytest.mark.full_install


def part(name):
    return require_module(f"scene_categorizer.training.{name}")


@pytest.fixture
def torch():
    return require_module("torch")


def test_an_effect_blanks_the_labels_that_it_may_falsify(torch, categorizer):
    augment, effects, heads = part("augment"), part("effects"), categorizer.metadata.heads
    random = np.random.default_rng(0)
    applied = [augment.restyle(town()[:64, :64].copy(), random).effects for _ in range(400)]
    targets = {head.output: torch.eye(len(head.classes))[[0] * 400] for head in heads}
    adjusted = augment.adjusted(targets, applied, heads)
    for effect, blanked, kept in (
        (effects.night, "light", "surface"),
        (effects.rain, "weather", "light"),
        (effects.fog, "weather", "surface"),
        (effects.covered, "landmark", "light"),
    ):
        rows = [any(made.apply is effect for made in each) for each in applied]
        assert not adjusted[categorizer.metadata.head(blanked).output][rows].any()
        assert adjusted[categorizer.metadata.head(kept).output][rows].any()
    assert adjusted["category"].sum(1).tolist() == pytest.approx([1] * 400)
    assert adjusted["category"][rows].max() < 0.8


def test_a_checkpoint_belongs_to_one_run_only(tmp_path, categorizer):
    (path := tmp_path / "a.jpg").write_bytes(compress(town()))
    trunks, heads = part("trunks").TRUNKS, categorizer.metadata.heads
    run = part("distil").Run([Example(path, "urban")], heads, trunks["fast"], 2, 0, None)
    others = [
        replace(run, heads=[heads[0], replace(heads[1], classes=["toll", "none"]), *heads[2:]]),
        replace(run, description=trunks["accurate"]),
        replace(run, model_teacher=categorizer.model),
        replace(run, examples=[Example(path, "urban", conditions={"light": "day"})]),
    ]
    first = run.checkpoint()
    assert len({first, *(other.checkpoint() for other in others)}) == 5
    path.write_bytes(path.read_bytes()[::-1])
    assert run.checkpoint() != first


def test_the_teachers_cache_is_kept_apart_for_each_teacher(tmp_path, monkeypatch):
    teacher = part("teacher")
    (path := tmp_path / "a.jpg").write_bytes(compress(town()))
    monkeypatch.setattr(teacher, "Teacher", lambda: lambda _: np.full((1, 1), len(teacher.NAME)))
    for name in ("one", "another"):
        monkeypatch.setattr(teacher, "NAME", name)
        assert teacher.cached_features([path]).item() == len(name)


@pytest.mark.parametrize("name", ["fast", "accurate"])
def test_preparing_a_trunk_for_8_bits_leaves_its_features_as_they_were(torch, monkeypatch, name):
    trunks = part("trunks")
    monkeypatch.setattr(trunks.FakeQuantiser, "forward", lambda _, values: values)
    monkeypatch.setattr(trunks, "QuantisedConv", lambda conv: conv)
    trunk, shrink = trunks.TRUNKS[name].build().eval(), trunks.TRUNKS[name].transform.shrink
    pictures = torch.from_numpy(np.stack([shrink(town()), shrink(country())]))
    with torch.no_grad():
        before = trunk(pictures)
        trunk.quantise()
        trunk.fold(pictures[:1])
        assert (trunk(pictures) - before).norm() < 1e-3 * before.norm()
