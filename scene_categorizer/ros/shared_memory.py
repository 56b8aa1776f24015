"""Whether a lack of shared memory may be why pictures are lost."""

import shutil
from pathlib import Path

LARGE_BYTES = 512 << 10
"""Fast DDS's own default segment, which a larger picture overflows."""
_FOLDER = Path("/dev/shm")
_ROOMY_BYTES = 36 << 20
"""Room for the segment of config/fastdds.xml, or for one twice as large."""


def shortage() -> str:
    """A sentence if /dev/shm is so full that a process may have started without its segment."""
    if not _FOLDER.is_dir() or (room := shutil.disk_usage(_FOLDER)).free >= _ROOMY_BYTES:
        return ""
    return (
        f"{_FOLDER} ({room.total >> 20} MB) may be too small for every process's Fast DDS segment, "
        "which loses large pictures; enlarge it, as with docker run --shm-size=256m."
    )
