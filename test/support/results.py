"""Results folders with answers of the test's choosing, made without a model."""

import html
import json

import numpy as np

from scene_categorizer.base.columns import COLUMNS
from scene_categorizer.base.spreadsheet import csv_bytes
from scene_categorizer.replay import store
from support.cameras import compress

CATEGORIES = ["urban", "suburban", "rural", "motorway", "tunnel", "car_park"]
CONDITIONS = {"light": ["day", "night"], "weather": ["clear", "rain", "snow", "fog"]}


def made_up(folder, seconds, changes=lambda _: {}, conditions=CONDITIONS, gap=None, rate=2):
    """An urban drive north at 10 m/s. `changes` gives the cells that differ at each time."""
    times = np.arange(seconds * rate + 1) / rate
    times = times[(times <= gap[0]) | (times >= gap[1])] if gap else times
    usual = {"category": "urban", "landmark": "none", "stale": 0, "unknown": 0, "valid": 1}
    usual |= {"speed_mps": 10.0, "longitude": 8.4} | {n: v[0] for n, v in conditions.items()}
    rows = (
        usual | {"time_s": time, "latitude": round(49 + time * 10 / 111_195, 8)} | changes(time)
        for time in times.tolist()
    )
    header = [*COLUMNS, *conditions]
    folder.mkdir(parents=True)
    (folder / "scenes.csv").write_bytes(csv_bytes(header, (map(r.get, header) for r in rows)))
    (folder / "report.html").write_text(html.escape(folder.name))

    model = "_".join(conditions)
    about = store.About("", model, CATEGORIES, ["none", "junction"], conditions=conditions)
    jpegs = [compress(np.zeros((8, 16 + n), np.uint8)) for n in range(min(len(times), 100))]
    ends = np.cumsum([0, *map(len, jpegs)])
    store.Observed(
        about,
        np.zeros(len(times), store.frame_type(about)),
        times,
        *[np.zeros(0)] * 3,
        np.column_stack([range(len(jpegs)), ends[:-1], ends[1:]]),
        np.frombuffer(b"".join(jpegs), np.uint8),
    ).save(folder / store.FILE_NAME, None)
    result = {"name": folder.name, "model_id": model, "partial": False, "damage": []}
    result |= {"skipped_frames": 0, "frames": len(times), "duration_s": seconds, "unknown_s": 0}
    result["gaps"] = [{"start_s": gap[0], "end_s": gap[1]}] if gap else []
    (folder / "result.json").write_text(json.dumps(result, indent=1))
    return folder
