"""How much memory this process may use."""

import os
from contextlib import suppress
from pathlib import Path

# By a line's list of controllers, which is empty in version 2: where its groups are, and their limit's file.
_LIMITS = {"": ("sys/fs/cgroup", "memory.max"), "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes")}


def memory_bytes(root: Path = Path("/")) -> int:
    """The machine's, or less if a container or a systemd unit has a limit."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for file in _limit_files(root):
        with suppress(OSError, ValueError):
            limits.append(int(file.read_text()))
    return min(limits)


def _limit_files(root: Path) -> list[Path]:
    """Those of our control group, and of every group that it lies in."""
    files: list[Path] = []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers in _LIMITS:
                (mount, name), group = _LIMITS[controllers], Path(path.lstrip("/"))
                files += [root / mount / each / name for each in (group, *group.parents)]
    return files
