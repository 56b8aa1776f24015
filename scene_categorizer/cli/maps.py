"""The command that makes a map."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scene_categorizer.base import kinds
from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.outputs import Outputs
from scene_categorizer.cli.output import print_table


def make_map(
    extract: Annotated[Path, Argument(help="An .osm.pbf or .osm file.")],
    out: Annotated[
        Path, Option(help="The GeoJSON file to write. A page to look at goes beside it.")
    ],
) -> None:
    """Turn an OpenStreetMap extract into a map of roads and their categories."""
    from scene_categorizer.fusion.map_file import write_map
    from scene_categorizer.reporting.map_page import HEADER, MapSketch
    from scene_categorizer.sources.osm import map_features

    if out.suffix == ".html":
        raise SceneError(f"{out} is the name of the map's page; give a .geojson file as --out.")
    outputs, sketch = Outputs([extract]), MapSketch()
    output = outputs.claim(out, kinds.MAP)
    page = outputs.claim(out.with_suffix(".html"), kinds.MAP_PAGE)
    with output.replacing() as draft, draft.open("w") as stream:
        write_map(sketch.recording(map_features(extract)), stream)
    page.write(sketch.page(extract.name))
    print_table(f"Map: {out}", HEADER, sketch.rows())
    print(f"Page: {page.path}")
