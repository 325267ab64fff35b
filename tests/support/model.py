"""The real embedding model, from the user's cache. A fresh machine downloads it once."""

import fcntl
from functools import cache

from autofix_tui.memory.recall import model


@cache
def model_folder():
    folder = model.cache_folder()
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "tests.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not model.weights_in(folder):
            model.download(folder)
    return folder
