"""Write the files that follow from the parameter declaration."""

from pathlib import Path

from scene_categorizer.base.parameter_text import as_markdown, as_yaml
from scene_categorizer.base.parameters import Parameters

ROOT = Path(__file__).parents[1]
HEADING = "## Reference\n\n"

(ROOT / "config/scene_categorizer.yaml").write_text(as_yaml(Parameters()))
page = ROOT / "docs/parameters.md"
page.write_text(page.read_text().partition(HEADING)[0] + HEADING + as_markdown())
