import pytest

from scene_categorizer.sources.dataset import read_dataset
from scene_categorizer.sources.opening import Source


@pytest.mark.parametrize(
    "stems",
    [
        ["1700000000.05", "1700000000.15", "1700000000.5", "1700000001", "1700000001.25"],
        ["take1.9", "take1.10", "take1.11", "take2.1"],
        ["frame.5", "frame.15"],
        ["2024.9.30", "2024.11.1"],
    ],
)
def test_pictures_play_in_the_order_of_their_numbers(tmp_path, stems):
    for stem in stems:
        (tmp_path / f"{stem}.jpg").touch()
    assert [part.stem for part in Source.at(tmp_path).parts] == stems


def test_a_linked_folder_belongs_to_its_class_and_a_link_upwards_adds_nothing(tmp_path):
    for name in ("data/pit/1.jpg", "data/yard/2.jpg", "elsewhere/3.jpg"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    (tmp_path / "data/pit/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "data/pit/up").symlink_to(tmp_path / "data")
    (tmp_path / "elsewhere/loop").symlink_to(tmp_path / "elsewhere")
    assert [(e.category, e.path.stem) for e in read_dataset(tmp_path / "data")] == [
        ("pit", "1"),
        ("pit", "3"),
        ("yard", "2"),
    ]
