"""Halves the time that the SDK takes to import, in every Python that the tests start.

The SDK has thousands of dataclasses, and Python compiles the methods of each anew at every start. This keeps the
compiled methods in a file, as Python keeps modules. Each is found by its whole source, so none can go stale.
"""

import atexit
import contextlib
import dataclasses
import functools
import marshal
import os
import sys
from pathlib import Path

STORE = Path(__file__).with_name("__pycache__") / f"methods.{sys.implementation.cache_tag}.marshal"
newly_compiled = {}


@functools.cache
def stored():
    try:
        return marshal.loads(STORE.read_bytes())
    except (OSError, EOFError, ValueError):
        return {}


def run_compiled(source, global_names, local_names):
    code = stored().get(source)
    if code is None:
        code = compile(source, "<string>", "exec")
        newly_compiled[source] = code
    exec(code, global_names, local_names)


def save():
    if not newly_compiled:
        return
    draft = STORE.with_suffix(f".{os.getpid()}")
    with contextlib.suppress(OSError):
        STORE.parent.mkdir(exist_ok=True)
        draft.write_bytes(marshal.dumps(stored() | newly_compiled))
        draft.replace(STORE)


dataclasses.exec = run_compiled  # That module then finds this name before the built-in one.
atexit.register(save)
