"""`train`: data in, model file and held-out figures out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from scene_categorizer.base.defaults import FAST
from scene_categorizer.base.parameters import Parameters
from scene_categorizer.base.scratch import scratch_folder
from scene_categorizer.inference.cpu import CpuEngine
from scene_categorizer.inference.metadata import ModelMetadata
from scene_categorizer.inference.model import ModelFile
from scene_categorizer.perception.answer import answer
from scene_categorizer.replay.job import Job
from scene_categorizer.replay.sampling import labelled_examples
from scene_categorizer.reporting.evaluation import evaluate
from scene_categorizer.reporting.metrics import Metrics
from scene_categorizer.sources.dataset import Example, is_dataset, read_dataset
from scene_categorizer.training import export
from scene_categorizer.training.calibrate import HeldOut
from scene_categorizer.training.clean import clean_start
from scene_categorizer.training.full import train_whole
from scene_categorizer.training.heads import train_heads
from scene_categorizer.training.plan import Plan, Recipe, make_plan
from scene_categorizer.training.trunks import described
from scene_categorizer.training.views import Views


def train(
    data: Sequence[Path],
    out: Path,
    parameters: Parameters,
    recipe: Recipe,
    say: Callable[[str], None],
) -> Metrics:
    """Write the model, and give its figures on the pictures that were held out."""
    start = ModelFile(parameters.model or FAST)
    metadata = CpuEngine(start).metadata
    with scratch_folder() as scratch:
        examples: list[Example] = []
        for number, path in enumerate(data):
            folder = scratch / str(number)
            examples += (
                read_dataset(path, recipe.conditions)
                if is_dataset(path)
                else labelled_examples(Job(path, parameters), folder, recipe.conditions)
            )
        plan = make_plan(examples, metadata, recipe)
        say(
            f"{'Adapting' if plan.keeps else 'Learning'} {', '.join(plan.heads[0].classes)} "
            f"from {len(plan.examples)} pictures."
        )
        if plan.scarce_landmarks:
            say(f"Too few pictures, so counted as none: {', '.join(plan.scarce_landmarks)}.")
        trained, held = _trained(plan, recipe, start, metadata, say)
    export.save(trained, out)
    answers = [answer(outputs, trained.metadata, "") for outputs in held.each()]
    return evaluate(held.examples, answers, trained.metadata)


def _trained(
    plan: Plan,
    recipe: Recipe,
    start: ModelFile,
    metadata: ModelMetadata,
    say: Callable[[str], None],
) -> tuple[export.Trained, HeldOut]:
    if recipe.epochs:
        teacher = ModelFile(recipe.teacher) if recipe.teacher else None
        description = described(metadata.architecture)
        return train_whole(plan, description, recipe.epochs, recipe.seed, teacher, say)
    if recipe.clean:
        trained, views = clean_start(plan, described(metadata.architecture), recipe.seed)
    else:
        trained = export.load(start)
        ancestors = [*metadata.descends_from, f"model {start.id}"]
        trained.metadata = replace(metadata, descends_from=ancestors)
        views = Views(trained.trunk, plan.examples, recipe.seed)
    return train_heads(plan, trained, views, recipe.seed)
