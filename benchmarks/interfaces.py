"""Time every public function, command and file format, each beside a floor.

    python benchmarks/interfaces.py                                  # tiny, f01 and illum
    python benchmarks/interfaces.py --size large --grey --only functions
    python benchmarks/interfaces.py --size f01 --only "save|load"

The floor is the cost of touching the same data once: one pass over the array for a function, a
plain read or write of as many bytes for a format, and a bare interpreter that imports NumPy and
reads the input for a command. Peak memory is what a call adds to its process, or all that a
command's process holds; it is measured on Linux only. Inputs are simulated.
"""

import argparse
import dataclasses
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import cv2
import numpy as np
from skimage.data import astronaut

import lightfield as lf
import liveness
from lightfield.decoding import Choice
from lightfield.formats import SUFFIXES
from lightfield.viewer import write_page
from liveness.training import Row, read_manifest, write_manifest

SIZES = {
    "tiny": (5, 48, 64),
    "f01": (9, 381, 381),
    "illum": (13, 434, 625),
    "large": (17, 1024, 1024),
}
# A child inherits its parent's record of peak memory, so a small go-between starts each command.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""
READER = "import numpy, sys; [numpy.fromfile(name, 'u1').size for name in sys.argv[1:]]"
RECIPE = "[test]\nscenes = 2\n"


@dataclasses.dataclass(frozen=True)
class Case:
    """A call to time. `given` and `floor` make their inputs only when the case is chosen."""

    name: str
    call: Callable
    given: Callable
    floor: Callable


class Inputs:
    """A portrait on a dome, in every form that a case takes. Each is made on first use."""

    def __init__(self, size, grey, folder):
        self.size, self.grey, self.folder = size, grey, folder
        self.out = folder / "out"
        folder.mkdir(parents=True, exist_ok=True)

    def made(self, name, write):
        path = self.folder / name
        if not path.exists():
            write(path)
        return path

    @cached_property
    def field(self):
        side, rows, cols = SIZES[self.size]
        image = lf.color.from_srgb(astronaut()[: 300 * rows // cols, 70:370])
        image = cv2.resize(lf.color.to_grey(image) if self.grey else image, (cols, rows))
        y, x = np.indices((rows, cols), np.float32)
        disparity = 0.8 * np.exp(-8 * ((x / cols - 0.5) ** 2 + (y / rows - 0.5) ** 2)) - 0.3
        views = np.empty((side, side, *image.shape), np.float32)
        for row, col in np.ndindex(side, side):
            places = x + disparity * (col - side // 2), y + disparity * (row - side // 2)
            cv2.remap(image, *places, cv2.INTER_LINEAR, views[row, col], cv2.BORDER_REFLECT)
        return lf.LightField(views)

    @cached_property
    def stack(self):
        return lf.focal_stack(self.field, np.linspace(-0.4, 0.6, 21))

    @cached_property
    def face(self):
        cols = self.field.shape[3]
        return liveness.Face.from_eyes((0.445 * cols, 0.337 * cols), (0.59 * cols, 0.345 * cols))

    @cached_property
    def picture(self):
        """A camera's file, with its white image beside it."""
        model = "illum" if self.size == "illum" else "f01"
        camera = lf.decoding.SimulatedCamera(model, SIZES[self.size][1:])
        return self.made("card/IMG_0001.LFR", lambda path: camera.save(self.field, path))

    def saved(self, form, scene="field"):
        def write(path):
            lf.save(getattr(self, scene), path, format=form)

        return self.made(f"{scene}-{form}{SUFFIXES[form]}", write)

    def dump(self, count):
        def link(folder):
            shutil.copytree(self.picture.parent, folder, copy_function=os.link)
            for number in range(2, count + 1):
                os.link(self.picture, folder / f"IMG_{number:04}.LFR")

        return self.made(f"dump-{count}", link)

    def data_set(self, count):
        """Camera files whose names tell the attack and the person."""

        def link(folder):
            folder.mkdir()
            for index in range(count):
                attack = ("Bon", "Pap")[index % 2]
                os.link(self.picture, folder / f"LF_{attack}_{index // 14:03}_{index}.LFR")

        return self.made(f"set-{count}", link)

    def manifest(self, count):
        """Aligned pairs of noise: 20 people, whose attacks have the same picture twice."""

        def write(path):
            files = [self.folder / f"pairs/{index}.png" for index in range(41)]
            for seed, file in enumerate(files):
                lf.formats.write_image(file, np.random.default_rng(seed).random((150, 150)))
            rows = []
            for index in range(count):
                live, nose = index % 2, index % 40
                pair = {"kind": "pair", "ear_path": files[nose + live]}
                link = self.folder / f"pairs/{count}-{index}.png"
                os.link(files[nose], link)
                rows.append(Row(link, ("spoof", "live")[live], f"p{nose // 2}", **pair))
            write_manifest(path, rows)

        return self.made(f"manifest-{count}.csv", write)


def files_of(path):
    return [file for file in path.rglob("*") if file.is_file()] if path.is_dir() else [path]


def one_pass(given):
    """The floor of a function: read its array, or its file, once."""
    if isinstance(given, Path):
        return lambda: [np.fromfile(file, "u1").size for file in files_of(given)]
    return np.asarray(getattr(given, "mosaic", given)).max


def functions(inputs):
    def on(name, given, call):
        return Case(name, call, given, lambda: one_pass(given()))

    field, stack = (lambda: inputs.field), (lambda: inputs.stack)
    planes = np.linspace(-0.4, 0.6, 32)
    yield on("LightField float32", lambda: inputs.field.views, lf.LightField)
    yield on(
        "LightField uint8", lambda: (inputs.field.views[::2] * 255).astype("u1"), lf.LightField
    )
    yield on("LightField float64", lambda: inputs.field.views[::2].astype(float), lf.LightField)
    yield on("LightField strided", lambda: inputs.field.views[::2, ::-1], lf.LightField)
    yield on("refocus", field, lambda f: lf.refocus(f, 0.37))
    yield on("refocus region", field, lambda f: lf.refocus(f, 0.37, region=(8, 8, 32, 32)))
    yield on("refocus_alpha", field, lambda f: lf.refocus_alpha(f, 1.1))
    yield on("focal_stack of 32", field, lambda f: lf.focal_stack(f, planes))
    yield on("shear", field, lambda f: lf.shear(f, 0.37))
    yield on("estimate_disparity", field, lf.estimate_disparity)
    yield on("estimate_disparity fast", field, partial(lf.estimate_disparity, method="fast"))
    yield on("all_in_focus", field, lf.all_in_focus)
    yield on("all_in_focus stack", stack, lf.all_in_focus)
    yield on("render_view", field, lambda f: lf.rendering.render_view(f, (1.5, 0)))
    yield on("develop field", field, lf.develop)
    yield on("write_page", field, lambda f: write_page(f, inputs.out / "a.html"))
    yield on("find_faces", field, liveness.find_faces)
    yield on("detect", field, liveness.detect)
    yield on("detect stack", stack, liveness.detect)
    yield on("detect defocus", field, partial(liveness.detect, method="defocus"))
    yield on("detect paper", field, partial(liveness.detect, method="paper"))
    yield on("defocus_pair", field, lambda f: liveness.defocus_pair(f, inputs.face))
    yield on("defocus_pair stack", stack, lambda s: liveness.defocus_pair(s, inputs.face))
    if importlib.util.find_spec("plenpy"):
        yield on("to_plenpy", field, lf.to_plenpy)
        yield on("from_plenpy", lambda: lf.to_plenpy(inputs.field), lf.from_plenpy)
    if inputs.size != "large":
        picture, raw = (lambda: inputs.picture), (lambda: lf.read_raw(inputs.picture))
        yield on("read_raw", picture, lf.read_raw)
        yield on("fit_grid", lambda: raw().mosaic, lf.fit_grid)
        yield on("decode", raw, lf.decode)
        yield on("decode without white", raw, partial(lf.decode, calibration=Choice("picture")))
        yield on("develop raw", raw, lf.develop)
        yield on("load camera file", picture, lf.load)
    if inputs.size == "tiny":
        yield on("read_manifest of 7000", partial(inputs.manifest, 7000), read_manifest)


def formats(inputs):
    def plain_write(saved):
        data = np.ones(sum(file.stat().st_size for file in files_of(saved())), "u1")
        return lambda: (inputs.out / "plain").write_bytes(data)

    cases = [(form, "field", lf.load) for form in SUFFIXES]
    for form, scene, load in [*cases, *((f, "stack", lf.load_stack) for f in ("h5", "views"))]:
        saved = partial(inputs.saved, form, scene)
        save = partial(lf.save, path=inputs.out / f"a{SUFFIXES[form]}", format=form)
        given = partial(getattr, inputs, scene)
        yield Case(f"save {scene} {form}", save, given, partial(plain_write, saved))
        yield Case(f"{load.__name__} {scene} {form}", load, saved, lambda s=saved: one_pass(s()))


def commands(inputs):
    def command(line, given=lambda: None, read=True, name=None):
        def words(path):
            program, *rest = (word.format(SRC=path, OUT=inputs.out) for word in line.split())
            return [Path(sys.executable).with_name(program), *rest]

        def floor():
            return [sys.executable, "-c", READER, *(files_of(given()) if read and given() else [])]

        return Case(name or re.sub(r"{OUT}/|[{}]", "", line), words, given, floor)

    field, has_camera = partial(inputs.saved, "h5"), inputs.size != "large"
    picture = (lambda: inputs.picture) if has_camera else field
    yield command("lightfield info {SRC}", picture, read=False)
    yield command("lightfield decode {SRC} -o {OUT}/h5", picture)
    yield command("lightfield export {SRC} -o {OUT}/photos", picture)
    yield command("lightfield convert {SRC} {OUT}/a.mat", field)
    yield command("lightfield depth {SRC} -o {OUT}/a.png", field)
    yield command("lightfield refocus {SRC} -o {OUT}/a.png --disparity 0.3", field)
    yield command("lightfield view {SRC} -o {OUT}/a.html", field)
    yield command("liveness detect {SRC}", picture)
    yield command("liveness detect {SRC} -o {OUT}/report", picture)
    if inputs.size != "tiny":
        yield command("liveness pairs {SRC} -o {OUT}/pairs", picture)
    if inputs.size == "f01":
        line, name = "lightfield decode {SRC} -o {OUT}/h5 --views 3", "dump of 100: decode 3 x 3"
        yield command(line, partial(inputs.dump, 100), name=name)
        line, name = "lightfield view {SRC} -o {OUT}/gallery", "dump of 5: gallery"
        yield command(line, partial(inputs.dump, 5), name=name)
        line, name = "lightfield info {SRC}", "dump of 500: info"
        yield command(line, partial(inputs.dump, 500), read=False, name=name)
    if inputs.size == "tiny":
        yield command("lightfield --help")
        yield command("liveness --help")
        yield command("liveness demo -o {OUT}/demo")
        manifest = partial(inputs.manifest, 200)
        yield command("liveness train {SRC} --method defocus -o {OUT}/a.npz", manifest)
        yield command("liveness evaluate {SRC} --method defocus --repeats 2", manifest)
        line = "liveness manifest {SRC} --pattern LF_{{attack}}_{{subject}}_* --live Bon"
        yield command(line + " -o {OUT}/a.csv", partial(inputs.data_set, 700), read=False)
        if os.environ.get("LIGHTFIELD_DATA"):
            recipe = partial(inputs.made, "two.toml", lambda path: path.write_text(RECIPE))
            yield command("liveness simulate {SRC} -o {OUT}/two-scenes", recipe)


def memory(entry):
    match = re.search(rf"{entry}:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(match[1]) * 1024


def run_once(work):
    """Return the seconds and bytes that a call, or a command given as a list, takes."""
    if isinstance(work, list):
        done = subprocess.run(
            [sys.executable, "-c", LAUNCHER, *work], capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(done.stderr.partition("Traceback")[0].strip() or done.stderr)
        return tuple(map(float, done.stdout.split()))
    if is_linux := sys.platform == "linux":
        Path("/proc/self/clear_refs").write_text("5")  # Forget the earlier peak.
        before = memory("VmRSS")
    start = time.perf_counter()
    work()
    return time.perf_counter() - start, memory("VmHWM") - before if is_linux else np.nan


def measure(work, repeats, out):
    """Return the best time and the last run's peak. Each run writes to an empty folder."""
    runs = []
    for _ in range(repeats):
        out.mkdir()
        try:
            runs.append(run_once(work))
        finally:
            shutil.rmtree(out)
    return min(run[0] for run in runs), runs[-1][1]


def report(case, group, inputs, repeats):
    given = case.given()
    work = case.call(given) if group is commands else partial(case.call, given)
    seconds, peak = measure(work, repeats, inputs.out)
    floor, _ = measure(case.floor(), repeats, inputs.out)
    figures = f"{seconds * 1e3:.1f} | {floor * 1e3:.2f} | {seconds / floor:.1f} | {peak / 1e6:.0f}"
    print(f"| {inputs.size} | {case.name} | {figures} |", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--size", nargs="+", choices=SIZES, default=["tiny", "f01", "illum"])
    parser.add_argument("--grey", action="store_true", help="one channel instead of three")
    parser.add_argument("--only", default="", help="a pattern for a case's name or group")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each; the best counts")
    parser.add_argument("--inputs", type=Path, help="keep the inputs here for the next run")
    options = parser.parse_args()
    failures = 0
    print("| Size | Case | ms | Floor, ms | Times the floor | Peak, MB |\n" + "|---" * 6 + "|")
    for size in options.size:
        with tempfile.TemporaryDirectory() as scratch:
            root = options.inputs or Path(scratch)
            os.environ["LIGHTFIELD_CACHE"] = str(root / "cache")
            inputs = Inputs(size, options.grey, root / (size + "-grey" * options.grey))
            shutil.rmtree(inputs.out, ignore_errors=True)
            for group in (functions, formats, commands):
                for case in group(inputs):
                    if re.search(options.only, f"{group.__name__} {case.name}"):
                        try:
                            report(case, group, inputs, options.repeats)
                        except Exception as error:
                            failures += 1
                            print(f"{size} {case.name} failed: {error!r:.500}", file=sys.stderr)
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
