"""The real servers that tests start."""

import os
import shutil
import sys
from pathlib import Path

UNPACKED = Path(sys.prefix) / "servers"


def server_program(name: str) -> str:
    """The program's absolute path: as `make test` unpacked it, else as the machine has it."""
    folders = [
        UNPACKED / "usr/sbin",
        UNPACKED / "usr/bin",
        *sorted(UNPACKED.glob("usr/lib/postgresql/*/bin"), reverse=True),
        *os.get_exec_path(),
        "/usr/sbin",
    ]
    if found := shutil.which(name, path=os.pathsep.join(map(str, folders))):
        return found
    raise FileNotFoundError(f"{name} is not installed. `make test` unpacks it.")
