"""The commands that make labels, models and engines."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scene_categorizer.base import kinds
from scene_categorizer.base.defaults import FAST
from scene_categorizer.base.errors import SceneError, need
from scene_categorizer.base.outputs import Outputs
from scene_categorizer.cli import options as o
from scene_categorizer.cli.output import print_table, warn


def label(
    source: Annotated[Path, Argument(help="A folder of pictures, a bag or a video.")],
    out: Annotated[
        Path | None, Option(help="The labels file; by default labels.csv or NAME.labels.csv here.")
    ] = None,
    classes: Annotated[
        str, Option(help="Class names in plain words, comma-separated, in place of a model's.")
    ] = "",
    params: o.Params = None,
    image_topic: o.ImageTopic = "",
    model: o.Model = None,
    backend: o.Backend = None,
) -> None:
    """Pre-label pictures or a recording, with a page for correcting the labels."""
    from scene_categorizer.base.parameter_file import read_parameters
    from scene_categorizer.perception.categorizer import Categorizer
    from scene_categorizer.replay.job import Job
    from scene_categorizer.sources.labels import ENDING
    from scene_categorizer.sources.opening import is_bag_file, recording_name
    from scene_categorizer.sources.pictures import is_picture
    from scene_categorizer.sources.recording import Topics
    from scene_categorizer.training import labelers, prelabel

    parameters = read_parameters(params, model=model, backend=backend)
    if not source.exists():
        raise SceneError(f"There is nothing at {source}; check the path.")
    stills = not any(map(is_bag_file, source.iterdir())) if source.is_dir() else is_picture(source)
    out = out or Path("labels.csv" if stills else recording_name(source) + ENDING)
    target = prelabel.claim(out)
    labeler = (
        labelers.ZeroShotLabeler(classes.split(","))
        if classes
        else labelers.ModelLabeler(Categorizer(parameters.model, parameters.backend))
    )
    if stills:
        count = prelabel.label_pictures(source, target, labeler, warn)
    else:
        count = prelabel.label_recording(
            Job(source, parameters, Topics(image_topic)), target, labeler
        )
    print(f"{count} {prelabel.MARK} rows: {out}\nCorrect them in {target.page.path}")


def train(
    data: Annotated[
        list[Path],
        Argument(help="A labels.csv, a folder of class folders, or labelled recordings."),
    ],
    out: Annotated[Path, Option(help="The model file to write.")],
    keep: Annotated[
        bool | None,
        Option(
            "--keep/--replace",
            help="Keep the starting model's classes; by default, if DATA names no others.",
        ),
    ] = None,
    landmarks: Annotated[
        str | None, Option(help="Learn only these landmarks, comma-separated.")
    ] = None,
    conditions: Annotated[
        str, Option(help="Columns of the labels to learn as conditions, comma-separated.")
    ] = "",
    clean: Annotated[
        bool,
        Option("--clean", help="Start from the published trunk, and keep nothing from our data."),
    ] = False,
    teacher: Annotated[
        str, Option(help="With --epochs: fast, accurate or a model file to distil from.")
    ] = "",
    epochs: Annotated[
        int, Option(min=0, help="Train the whole network this long, with a downloaded teacher.")
    ] = 0,
    seed: o.Seed = 0,
    params: o.Params = None,
    model: o.Model = None,
) -> None:
    """Train a model for your own classes, or adapt one to your camera."""
    for module in ("torch", "timm", "onnx", "sklearn"):
        need(module, "train")
    from scene_categorizer.base.parameter_file import read_parameters
    from scene_categorizer.base.parameters import class_list
    from scene_categorizer.cli.inputs import dataset_files
    from scene_categorizer.inference.model import model_path
    from scene_categorizer.replay.job import Job
    from scene_categorizer.reporting.evaluation_page import tables
    from scene_categorizer.sources.dataset import is_dataset, read_dataset
    from scene_categorizer.training import train as training
    from scene_categorizer.training.plan import Recipe

    parameters = read_parameters(params, model=model)
    only = None if landmarks is None else class_list(landmarks)
    recipe = Recipe(keep, only, class_list(conditions), epochs, seed, clean, teacher)
    inputs = [params, model_path(parameters.model or FAST), model_path(teacher or FAST)]
    for path in data:
        inputs += (
            dataset_files(path, read_dataset(path))
            if is_dataset(path)
            else Job(path, parameters).inputs()
        )
    output = Outputs(inputs).claim(out, kinds.MODEL)
    with output.replacing() as draft:
        figures = training.train(data, draft, parameters, recipe, partial(print, flush=True))
    print("On held-out pictures, which also set the calibration:")
    for title, table in tables(figures).items():
        print_table(title, *table)
    print(f"Model: {out}")


def compile_engine(model: o.Model = None) -> None:
    """Build the TensorRT engine into the cache, check it and time it."""
    from scene_categorizer.inference.backend import tensorrt_failed
    from scene_categorizer.inference.prebuild import prebuild

    try:
        prebuild(model, partial(print, flush=True))
    except RuntimeError as error:
        raise tensorrt_failed(error) from error
