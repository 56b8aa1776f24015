"""The commands for single pictures."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from scene_categorizer.base import kinds
from scene_categorizer.base.errors import SceneError, sentence
from scene_categorizer.base.outputs import Outputs
from scene_categorizer.cli import options as o
from scene_categorizer.cli.output import print_table, warn

if TYPE_CHECKING:
    from scene_categorizer.base.types import Observation
    from scene_categorizer.inference.model import ModelFile
    from scene_categorizer.perception.categorizer import Categorizer

_COLUMNS = ("file", "category", "confidence", "unknown", "unknown_score", "usable", "landmark")


def classify(
    paths: Annotated[list[Path], Argument(help="Pictures, or folders of them.")],
    out: Annotated[Path | None, Option(help="A CSV file in place of standard output.")] = None,
    model: o.Model = None,
    backend: o.Backend = None,
) -> None:
    """Judge each picture by itself."""
    from scene_categorizer.base.spreadsheet import csv_bytes, print_csv
    from scene_categorizer.sources.pictures import find_pictures

    pictures = [picture for path in paths for picture in find_pictures(path)]
    model_file, outputs = _inputs(model, backend, pictures)
    table = outputs.claim(out, kinds.CLASSIFICATION) if out else None
    categorizer = _open(model_file, backend)
    conditions = [head.name for head in categorizer.metadata.conditions]
    header, rows, failures = (*_COLUMNS, *conditions), [], []
    for path, observation in zip(pictures, _judged(categorizer, pictures), strict=True):
        if isinstance(observation, SceneError):
            failures.append(observation)
        else:
            rows.append(_row(path, observation, conditions))
    if rows and table:
        table.write(csv_bytes(header, rows))
    elif rows:
        print_csv(sys.stdout, header, rows)
    for failure in failures[:-1]:
        warn(str(failure))
    if failures:
        raise failures[-1]


def evaluate(
    data: Annotated[Path, Argument(help="A labels.csv, or a folder of class folders.")],
    out: Annotated[
        Path | None, Option(help="A folder for evaluation.json and evaluation.html.")
    ] = None,
    split: Annotated[
        str, Option(help="train, val, test or all; by default test, if there is one.")
    ] = "",
    model: o.Model = None,
    backend: o.Backend = None,
) -> None:
    """Measure a model on labelled pictures."""
    from scene_categorizer.cli.inputs import dataset_files
    from scene_categorizer.inference.choice import chosen_model
    from scene_categorizer.inference.cpu import CpuEngine
    from scene_categorizer.reporting import evaluation, evaluation_page
    from scene_categorizer.sources.dataset import read_dataset

    model_file = chosen_model(model, backend or "auto")
    listed = read_dataset(data, [head.name for head in CpuEngine(model_file).metadata.conditions])
    split = split.lower() or (
        "test" if any(example.split == "test" for example in listed) else "all"
    )
    examples = [
        e
        for e in listed
        if split in ("all", e.split) and (e.category or e.landmark or e.conditions)
    ]
    if not examples:
        raise SceneError(f"{data} has no labelled picture in the split {split!r}; check --split.")
    outputs = Outputs([model_file.path, *dataset_files(data, listed)])
    if out:
        page = outputs.claim(out / "evaluation.html", kinds.EVALUATION_PAGE)
        numbers = outputs.claim(out / "evaluation.json", kinds.EVALUATION)
    categorizer = _open(model_file, backend)
    for head in categorizer.metadata.heads:  # A wrong label should not have to wait.
        evaluation.true_classes(examples, head)
    answers = []
    for observation in _judged(categorizer, [example.path for example in examples]):
        if isinstance(observation, SceneError):
            raise observation
        answers.append(observation)
    figures = {"model_id": categorizer.model.id, "split": split, "model": categorizer.model.name}
    figures |= evaluation.evaluate(examples, answers, categorizer.metadata)
    print(f"Model: {categorizer.model.name}\nSplit: {split}")
    for title, table in evaluation_page.tables(figures).items():
        print_table(title, *table)
    names = figures["class_names"]
    counts = (
        (name, *row) for name, row in zip(names, figures["confusion"], strict=True) if any(row)
    )
    print_table("Confusion", ("label \\ answer", *names, "unusable"), counts)
    if out:
        page.write(
            evaluation_page.evaluation_page(figures, examples, answers, categorizer.metadata)
        )
        numbers.write(json.dumps(figures, indent=1, allow_nan=False))
        print(f"Page: {out / 'evaluation.html'}")


def search(
    picture: Annotated[Path, Argument(help="The picture to look for.")],
    results: Annotated[
        list[Path] | None, Argument(help="Folders with replay results; by default this one.")
    ] = None,
    top: Annotated[int, Option(min=1, max=1000, help="How many passages.")] = 10,
    out: Annotated[Path | None, Option(help="A page with the thumbnails.")] = None,
    model: o.Model = None,
    backend: o.Backend = None,
) -> None:
    """Find the replayed frames that look like a picture."""
    from scene_categorizer.perception.drawing import to_jpeg
    from scene_categorizer.replay import search as searching
    from scene_categorizer.sources.pictures import read_picture

    stores = searching.find_stores(results or [Path()])
    model_file, outputs = _inputs(model, backend, [picture, *stores])
    page = outputs.claim(out, kinds.HITS_PAGE) if out else None
    categorizer = _open(model_file, backend)
    pixels = read_picture(picture, categorizer.transform)
    observation = categorizer(pixels)
    if not observation.usable:
        raise SceneError(f"{picture} is black, blinded or covered; search with another picture.")
    hits = searching.search(observation.descriptor, categorizer, stores, top)
    print(*map(searching.described, hits), sep="\n")
    if page:
        page.write(searching.hits_page(f"Like {picture.name}", to_jpeg(pixels), hits))


def explain(
    picture: Annotated[Path, Argument(help="The picture to explain.")],
    out: Annotated[Path, Option(help="The page to write.")] = Path("explanation.html"),
    model: o.Model = None,
    backend: o.Backend = None,
) -> None:
    """Show the regions, the reconstruction and the latent dimensions behind an answer."""
    from scene_categorizer.reporting import explanation
    from scene_categorizer.sources.pictures import read_picture

    model_file, outputs = _inputs(model, backend, [picture])
    page = outputs.claim(out, kinds.EXPLANATION_PAGE)
    categorizer = _open(model_file, backend)
    page.write(
        explanation.explain(categorizer, read_picture(picture, categorizer.transform), picture)
    )
    print(f"Page: {out}")


def _inputs(
    model: str | None, backend: str | None, others: list[Path]
) -> tuple["ModelFile", Outputs]:
    from scene_categorizer.inference.choice import chosen_model

    model_file = chosen_model(model, backend or "auto")
    return model_file, Outputs([model_file.path, *others])


def _open(model: "ModelFile", backend: str | None) -> "Categorizer":
    from scene_categorizer.perception.categorizer import Categorizer

    return Categorizer(model, backend or "auto")


def _row(path: Path, observation: "Observation", conditions: list[str]) -> tuple[object, ...]:
    return (
        *(str(path), observation.category, round(observation.confidence, 4)),
        *(int(observation.unknown), float(f"{observation.unknown_score:.9g}")),
        *(int(observation.usable), observation.landmark),
        *(observation.conditions.get(name, ("",))[0] for name in conditions),
    )


def _judged(categorizer: "Categorizer", paths: list[Path]) -> Iterator["Observation | SceneError"]:
    from scene_categorizer.base.parallel import in_order
    from scene_categorizer.base.progress import tracked
    from scene_categorizer.sources.pictures import read_picture

    def judge(path: Path) -> "Observation | SceneError":
        try:
            return categorizer(read_picture(path, categorizer.transform))
        except (SceneError, OSError) as error:
            return SceneError(sentence(error))

    yield from tracked(in_order(judge, paths), "Judging", len(paths))
