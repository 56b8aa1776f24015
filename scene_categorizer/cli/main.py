"""`scene-categorizer`."""

import gc
import sys
from contextlib import suppress

import typer

from scene_categorizer.base.cache import tidy_cache
from scene_categorizer.base.errors import SceneError, sentence
from scene_categorizer.base.process import tune_process
from scene_categorizer.base.scratch import sweep
from scene_categorizer.cli import drives, find, maps, models, pictures

app = typer.Typer(
    help="Where the vehicle is: scene category, landmark and open-set flags.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(drives.demo)
app.command()(pictures.classify)
app.command()(drives.replay)
app.command()(find.find)
app.command()(drives.tune)
app.command()(pictures.evaluate)
app.command()(models.label)
app.command()(models.train)
app.command()(pictures.search)
app.command()(pictures.explain)
app.command("map")(maps.make_map)
app.command("compile")(models.compile_engine)


def main() -> None:
    """Run a command. A user's mistake ends in one sentence and status 1."""
    tune_process()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    with suppress(OSError, RuntimeError):  # A service's account may have no home folder.
        tidy_cache()
    sweep()
    try:
        app(prog_name="scene-categorizer")
    except (SceneError, OSError) as error:
        sys.exit(sentence(error))
    finally:
        if "torch" not in sys.modules:  # Its extensions would report leaks.
            gc.freeze()  # Or the exit would first collect everything that was imported.
