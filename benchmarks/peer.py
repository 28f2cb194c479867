"""Run plenpy in an interpreter of its own, and time it.

Name that interpreter in ``PLENPY_PYTHON``. Its environment needs
``pip install plenpy "scipy<1.14" "setuptools<81"``.
"""

import json
import os
import subprocess
import sys

# plenpy's cameras import two names from PyTorch that the Illum never uses.
_STUBS = """
import sys, types
for name in ("torch", "torchvision", "torchvision.transforms"):
    sys.modules[name] = types.ModuleType(name)
sys.modules["torch"].Tensor = type("Tensor", (), {})
sys.modules["torchvision.transforms"].GaussianBlur = None
"""
_PRELUDE = """
import contextlib, json, time
results = {}

@contextlib.contextmanager
def timed(name):
    start = time.perf_counter()
    yield
    results[name] = time.perf_counter() - start

def peak_bytes():
    with open("/proc/self/status") as status:
        return 1024 * int(next(line for line in status if "VmHWM" in line).split()[1])
"""


def run_ours(code, **variables):
    """Run `code` in a fresh process of this interpreter and return its ``results`` dict.

    The code sees `variables`, ``timed(name)``, a context that stores its seconds in ``results``,
    and ``peak_bytes()`` (Linux only).
    """
    return _run(sys.executable, code, variables)


def run_peer(code, python=None, **variables):
    """Like `run_ours`, in plenpy's interpreter."""
    python = python or os.environ.get("PLENPY_PYTHON")
    if not python:
        sys.exit("Set PLENPY_PYTHON to the interpreter of an environment that has plenpy.")
    return _run(python, _STUBS + code, variables)


def _run(python, code, variables):
    script = (
        f"{_PRELUDE}\nglobals().update({variables!r})\n{code}\nprint('\\n' + json.dumps(results))"
    )
    done = subprocess.run([python, "-c", script], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    return json.loads(done.stdout.splitlines()[-1])
