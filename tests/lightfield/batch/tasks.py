"""Tasks that other processes can import."""

import os
import time
from pathlib import Path

import numpy as np

import lightfield as lf


def copy(source, stem):
    text = source.path.read_text()
    if text == "bad":
        raise lf.InputError("it is bad.", source.path)
    for word in text.split() if stem else ():
        Path(f"{stem}-{word}.txt").write_text(text)
    return {"text": text}


def stall_once(source, stem):
    """Stop in the middle of the first attempt at a file that says "stall", and tell where."""
    signal = source.path.with_name("pid")
    if source.path.read_text() == "stall" and not signal.exists():
        with lf.files.atomic(f"{stem}-stall.txt", named=False) as draft:
            draft.write_text("half")
            with lf.files.atomic(signal) as note:
                note.write_text(str(os.getpid()))
            time.sleep(600)
    return copy(source, stem)


def save_large(source, stem):
    suffix = source.path.read_text()
    views = np.random.default_rng(0).random((3, 3, 200, 200, 3), np.float32)
    lf.save(lf.LightField(views), f"{stem}{suffix}")
