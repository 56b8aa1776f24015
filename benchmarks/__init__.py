"""Each module is one command, and writes its table into the docs."""

import os
import sys
from pathlib import Path

from scene_categorizer.base.process import tune_process

if "UNTUNED" not in os.environ:
    tune_process()  # For us and for the baselines alike.
sys.path.append(str(Path(__file__).parents[1] / "test"))  # Its bag writer and live rig.
