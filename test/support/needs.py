"""What a test can't run without. Outside CI it skips with the reason; in CI it fails."""

import importlib
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared" / "data"
FORMAT_1 = ROOT / "test/fixtures/format1"
"""The model that release 0.1.0 shipped, and what that release made of the demo drive."""


def require(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def require_module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        require(False, f"the module {name}; `make test` installs it")
