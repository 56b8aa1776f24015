"""`train`: data in, model file and held-out figures out."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scene_categorizer.base.parameters import Parameters
from scene_categorizer.inference.cpu import CpuEngine
from scene_categorizer.inference.engine import Outputs
from scene_categorizer.inference.model import ModelFile
from scene_categorizer.perception.answer import answer
from scene_categorizer.replay.job import Job
from scene_categorizer.replay.sampling import labelled_examples
from scene_categorizer.reporting.evaluation import evaluate
from scene_categorizer.reporting.metrics import Metrics
from scene_categorizer.sources.dataset import Example, is_dataset, read_dataset
from scene_categorizer.training import export
from scene_categorizer.training.full import train_whole
from scene_categorizer.training.heads import train_heads
from scene_categorizer.training.plan import make_plan


@dataclass(frozen=True)
class Recipe:
    """How to train. With `epochs`, the whole network is trained; without, only the head."""

    keep: bool | None = None
    landmarks: list[str] | None = None
    epochs: int = 0
    seed: int = 0


def train(
    data: Sequence[Path],
    out: Path,
    parameters: Parameters,
    recipe: Recipe,
    say: Callable[[str], None],
) -> Metrics:
    """Write the model, and give its figures on the pictures that were held out."""
    start = ModelFile(parameters.model)
    with tempfile.TemporaryDirectory(prefix="scene_categorizer_") as scratch:
        examples: list[Example] = []
        for number, path in enumerate(data):
            folder = Path(scratch) / str(number)
            examples += (
                read_dataset(path)
                if is_dataset(path)
                else labelled_examples(Job(path, parameters), folder)
            )
        keep = False if recipe.epochs else recipe.keep
        plan = make_plan(examples, CpuEngine(start).metadata, keep, recipe.landmarks)
        say(
            f"{'Adapting' if plan.keeps else 'Learning'} {', '.join(plan.categories)} "
            f"from {len(plan.examples)} pictures."
        )
        if plan.scarce_landmarks:
            say(f"Too few pictures, so counted as none: {', '.join(plan.scarce_landmarks)}.")
        if recipe.epochs:
            trained, held = train_whole(plan, recipe.epochs, recipe.seed, say)
        else:
            trained, held = train_heads(plan, export.load(start), recipe.seed)
    metadata = export.save(trained, out)
    rows = zip(held.category.numpy(), held.landmark.numpy(), held.cues.numpy(), strict=True)
    answers = [answer(Outputs(*row, np.zeros(0, np.float32)), metadata, "") for row in rows]
    return evaluate(held.examples, answers, metadata)
