"""A short training with whole sources left out, measured on those sources."""

import tempfile
from pathlib import Path

from benchmarks import common
from scene_categorizer import Categorizer
from scene_categorizer.reporting.evaluation import evaluate
from scene_categorizer.reporting.page import percent
from scene_categorizer.training import export
from scene_categorizer.training.full import train_whole
from scene_categorizer.training.plan import make_plan


def main():
    given = common.arguments(__doc__, sources="gtsdb,idd,miniplaces", epochs=4)
    left_out, metadata = given.sources.split(","), Categorizer().metadata
    listed = common.examples(given.data, "train") + common.examples(given.data, "val")
    seen = [example for example in listed if example.source not in left_out]
    trained, _ = train_whole(
        make_plan(seen, metadata, False, metadata.landmarks), given.epochs, 0, print
    )
    with tempfile.TemporaryDirectory() as scratch:
        export.save(trained, Path(scratch) / "model.onnx")
        model = Categorizer(Path(scratch) / "model.onnx")
    parts = {"the other sources' val split": [e for e in seen if e.split == "val"]}
    parts |= {f"`{name}`, left out": [e for e in listed if e.source == name] for name in left_out}
    rows = []
    for name, part in parts.items():
        figures = evaluate(
            part, list(map(model, common.load(part, model.transform))), model.metadata
        )
        rows.append(
            (
                name,
                len(part),
                *(percent(figures[key]) for key in ("accuracy", "refused", "unknown_flagged")),
            )
        )
    common.publish(
        "model-card.md",
        "unseen",
        ("", "pictures", "accuracy", "roads refused", "non-road flagged"),
        rows,
    )


if __name__ == "__main__":
    main()
