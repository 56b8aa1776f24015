"""Both models trained briefly with one country's pictures left out, and measured on those."""

import tempfile
from pathlib import Path

from benchmarks import common
from scene_categorizer import Categorizer
from scene_categorizer.inference.model import ModelFile
from scene_categorizer.reporting.page import percent
from scene_categorizer.sources.dataset import read_dataset
from scene_categorizer.training import export
from scene_categorizer.training.full import train_whole
from scene_categorizer.training.plan import Recipe, make_plan
from scene_categorizer.training.trunks import TRUNKS

CONDITIONS = ["light", "weather", "surface"]


def main():
    given = common.arguments(__doc__, source="es_theory", accurate=1, fast=8)
    metadata, teacher, rows = Categorizer("fast").metadata, None, []
    folders = *(given.data / name for name in common.STILLS), common.ROOT / "out/extra"
    listed = [
        e for folder in folders for e in read_dataset(folder, CONDITIONS) if e.split != "test"
    ]
    seen = [example for example in listed if example.source != given.source]
    parts = [e for e in seen if e.split == "val"], [e for e in listed if e.source == given.source]
    for name, epochs in (("accurate", given.accurate), ("fast", given.fast)):
        recipe = Recipe(landmarks=metadata.landmarks, conditions=CONDITIONS, epochs=epochs)
        plan = make_plan(seen, metadata, recipe)
        trained, _ = train_whole(plan, TRUNKS[name], epochs, 0, teacher, print)
        with tempfile.TemporaryDirectory() as scratch:
            export.save(trained, Path(scratch) / "model.onnx")
            teacher = ModelFile(Path(scratch) / "model.onnx")
        usual, unseen = (common.measured(Categorizer(teacher), part) for part in parts)
        shares = usual["accuracy"], unseen["accuracy"], unseen["refused"]
        rows.append((f"`{name}`", epochs, *map(percent, shares)))
        print(rows[-1], unseen["pictures"], flush=True)
    header = "model", "epochs", "val of the other sources", "the country left out", "refused there"
    common.publish("model-card.md", "unseen", header, rows)


if __name__ == "__main__":
    main()
