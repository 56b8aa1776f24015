"""Fetch the public pictures in docs/extra-pictures.csv into a data set that `train` takes."""

import argparse
import csv
import io
import subprocess
import tempfile
from itertools import groupby
from pathlib import Path

from PIL import Image, ImageOps

from scene_categorizer.base.spreadsheet import write_csv

LIST = Path(__file__).parents[1] / "docs/extra-pictures.csv"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--remote", default="https://github.com/{owner}/{name}")
    given, labels = parser.parse_args(), []
    given.out.mkdir(parents=True, exist_ok=True)
    listed = csv.DictReader(LIST.read_text().splitlines())
    for (repository, commit), rows in groupby(
        listed, lambda row: (row["repository"], row["commit"])
    ):
        owner, name = repository.split("/")
        with tempfile.TemporaryDirectory() as clone:
            git, remote = ["git", "-C", clone], given.remote.format(owner=owner, name=name)
            subprocess.run([*git, "init", "--quiet", "--bare"], check=True)
            subprocess.run([*git, "fetch", "--quiet", "--depth=1", remote, commit], check=True)
            for row in rows:
                content = subprocess.check_output([*git, "show", f"{commit}:{row['path']}"])
                small = ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("RGB")
                small.thumbnail((384, 384), Image.Resampling.BOX)
                small.save(given.out / f"{len(labels)}.jpg", quality=92)
                labels.append(
                    (f"{len(labels)}.jpg", row["source"], row["category"], row["landmark"])
                )
    write_csv(given.out / "labels.csv", ("file", "source", "category", "landmark"), labels)


if __name__ == "__main__":
    main()
