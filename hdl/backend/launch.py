"""The process of one tool: ``launch.py MODULE:FUNCTION ARGUMENTS...``.

A YoWASP tool compiles itself on first use, and writes its cache in place. A second process doing
the same truncates the file that a third has mapped, which dies of SIGBUS. So tools start in turn.
"""

import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from filelock import FileLock
from platformdirs import user_cache_dir

if __name__ == "__main__":
    if (entry := sys.argv.pop(1)).startswith("yowasp_"):
        cache = os.environ.get("YOWASP_CACHE_DIR", user_cache_dir("YoWASP", appauthor=False))
        lock = FileLock(Path(cache, entry.partition(":")[0] + ".lock"), thread_local=False)
        with suppress(OSError):  # Nobody writes a cache that is read-only.
            lock.acquire()
        # The runtime starts its one thread, which runs the tool, when it is done with the cache.
        threading.setprofile(lambda *_: lock.release())
    sys.exit(resolve_name(entry)())
