"""Labels and tracks as spreadsheets and editors save them."""

import numpy as np
import pytest

from scene_categorizer import SceneError
from scene_categorizer.base.types import Fix
from scene_categorizer.sources.dataset import read_dataset
from scene_categorizer.sources.labels import Stretch, labels_at, read_labels
from scene_categorizer.sources.track import aligned, read_track

NAMES = ["urban", "car_park"]
SAVED = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "semicolons": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "capitals": lambda text: text.upper().replace("_", " "),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n,,\n\n"),
    "title": lambda text: "Tuesday's drive, second lap\n\n" + text,
    "comment": lambda text: text + "# checked twice\n",
    "spaces": lambda text: text.replace(",", " , "),
}


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "typed.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / "typed.csv"

    return write


@pytest.mark.parametrize("saved", SAVED)
def test_every_way_of_saving_reads_the_same(file, saved):
    labels = file(SAVED[saved]("start_s,end_s,category\n0,1.5,urban\n2,1:05,car_park\n"))
    assert read_labels(labels, NAMES) == [
        Stretch(0, 1.5, "urban", ""),
        Stretch(2, 65, "car_park", ""),
    ]
    track = file(SAVED[saved]("time_s,lat,lon\n0,49.5,-8.25\n0.5,,\n"))
    assert read_track(track) == [(0, Fix(49.5, -8.25)), (0.5, None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to,what\n0,1,urban", "no header with the columns start_s, end_s, category"),
        ("start_s,end_s,category\n", "has no rows"),
        ("start_s,end_s,category\n0,1,urbam", "Line 2 .* did you mean 'urban'"),
        ("start_s,end_s,category\n0,soon,urban", "'soon' as end_s"),
        ("start_s,end_s,category\n#N/A,1,urban", "'#N/A' as start_s"),
        ('start_s,end_s,category\n0,"1,200",urban', "thousands"),
        ("start_s,end_s,category\n3,1,urban", "does not end after"),
        ("start_s,end_s,category\n0,1,5,urban", "more cells than the header"),
        ("start_s,end_s,category\n0,9,urban\n2,3,car_park", "Line 3 .* overlaps"),
        ("start_s,end_s,category,class\n0,9,urban,urban", "two columns"),
        ("start_s,end_s,category\n0,9,urban".encode("utf-16"), "not UTF-8"),
    ],
)
def test_wrong_labels_are_named(file, text, message):
    with pytest.raises(SceneError, match=message):
        read_labels(file(text), NAMES)


def test_a_landmark_row_may_lie_inside_a_category_row(file):
    stretches = read_labels(file("start_s,end_s,category,landmark\n0,3,urban,\n1,1.5,,junction"))
    category, landmark = labels_at(stretches, np.arange(5.0))
    assert category.tolist() == ["urban"] * 4 + [""]
    assert landmark.tolist() == ["none", "junction", "none", "none", ""]


@pytest.mark.parametrize(
    "time",
    [
        "1714557600.5",
        "1714557600500",
        "1714557600500000000",
        "2024-05-01T10:00:00.5Z",
        "2024-05-01 12:00:00.500+02:00",
    ],
)
def test_dates_in_any_unit(file, time):
    assert read_track(file(f"timestamp,latitude,longitude\n{time},1,2"))[0][0] == pytest.approx(
        1714557600.5, abs=1e-3
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("01/02/2024 10:00,1,2", "give seconds"),
        ("0,4900.1,824.2", "decimal degrees"),
        ("0,0,0", "no position"),
        ("0,1,2\n1,1,2\n2,1,2\n0,5,5", "one drive"),
    ],
)
def test_wrong_tracks_are_named(file, rows, message):
    with pytest.raises(SceneError, match=message):
        read_track(file(f"time,lat,lon\n{rows}"))


def test_a_track_is_aligned_by_date_only_where_the_dates_meet():
    track = [(2e8, None), (2e8 + 10, None)]
    assert [time for time, _ in aligned(track, 2e8 + 4, 2e8 + 30)[0]] == [-4, 6]
    assert [time for time, _ in aligned(track, 0, 30)[0]] == [0, 10]


def test_a_data_set_from_windows(file, tmp_path):
    (tmp_path / "pit").mkdir()
    (tmp_path / "pit/1.jpg").touch()
    (example,) = read_dataset(file("File;Category;Split\npit\\1.jpg;Open Pit;Validation"))
    assert (example.path, example.category, example.split) == (
        tmp_path / "pit/1.jpg",
        "open_pit",
        "val",
    )
