"""Labelled pictures: a `labels.csv`, or a folder with one sub-folder for each class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.names import class_name
from scene_categorizer.base.spreadsheet import from_cell
from scene_categorizer.sources.labels import ENDING
from scene_categorizer.sources.opening import is_bag_file
from scene_categorizer.sources.pictures import find_pictures
from scene_categorizer.sources.table import Row, read_table

TABLE_COLUMNS = ("file", "category", "landmark", "split", "group", "source", "night")
_SPLITS = {"": "", "train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= dict.fromkeys(("val", "valid", "validation"), "val")
_FLAGS = {"": None, **dict.fromkeys(("1", "true", "yes"), True)}
_FLAGS |= dict.fromkeys(("0", "false", "no"), False)


@dataclass(frozen=True, slots=True)
class Example:
    """One picture. An empty label means that it is not labelled."""

    path: Path
    category: str
    landmark: str = ""
    split: str = ""
    group: str = ""
    """Pictures of one group show the same place, and stay on one side of a split."""
    source: str = ""
    night: bool | None = None
    conditions: Mapping[str, str] = field(default_factory=dict)

    def label(self, head: str) -> str:
        """The label for the model's head of this name."""
        return {"category": self.category, "landmark": self.landmark, **self.conditions}.get(
            head, ""
        )


def is_dataset(data: Path) -> bool:
    """Whether `data` is meant as labelled pictures rather than as a recording."""
    if not data.is_dir():
        return data.suffix.lower() in (".csv", ".tsv", ".txt") or not data.exists()
    beside = data.absolute().with_name(data.absolute().name + ENDING)
    return not beside.exists() and not any(map(is_bag_file, data.iterdir()))


def read_dataset(data: Path, conditions: Sequence[str] = ()) -> list[Example]:
    """Every picture that `data` lists, with the labels in these columns if it has them."""
    if not data.exists():
        raise SceneError(f"There is nothing at {data}; give a labels.csv or a folder of classes.")
    table = data / "labels.csv" if data.is_dir() else data
    examples = _from_table(table, conditions) if table.is_file() else _from_folders(data)
    if not examples:
        raise SceneError(
            f"{data} lists no pictures; give a labels.csv, or one sub-folder for each class."
        )
    return examples


def _from_folders(data: Path) -> list[Example]:
    folders = sorted(p for p in data.iterdir() if p.is_dir() and not p.name.startswith((".", "__")))
    return [
        Example(path, class_name(folder.name), group=str(path))
        for folder in folders
        for path in find_pictures(folder)
    ]


def _from_table(table: Path, conditions: Sequence[str]) -> list[Example]:
    required = {"file": ("filename", "image"), "category": ("class", "label")}
    optional = dict.fromkeys((*TABLE_COLUMNS[2:], *conditions), ())
    return [
        _example(row, conditions) for row in read_table(table, "labels file", required, optional)
    ]


def _example(row: Row, conditions: Sequence[str]) -> Example:
    path = row.path.parent / from_cell(row["file"]).replace("\\", "/")
    # macOS may store a name's accents in the other Unicode form than a spreadsheet does.
    spellings = (path, *(Path(normalize(form, str(path))) for form in ("NFC", "NFD")))
    if not (path := next(filter(Path.is_file, spellings), path)).is_file():
        raise SceneError(f"{row.where} names {path}, which is not a file; correct or remove it.")
    for column, allowed, advice in (
        ("split", _SPLITS, "train, val or test"),
        ("night", _FLAGS, "0 or 1"),
    ):
        if row[column].lower() not in allowed:
            raise SceneError(f"{row.where} has {row[column]!r} as {column}; use {advice}.")
    return Example(
        path,
        class_name(from_cell(row["category"])),
        class_name(from_cell(row["landmark"])),
        _SPLITS[row["split"].lower()],
        row["group"] or str(path),
        row["source"],
        _FLAGS[row["night"].lower()],
        {name: class_name(from_cell(row[name])) for name in conditions if row[name]},
    )
