"""Measure the shipped detector on the simulated test split; print the tables of docs/liveness.md.

    python benchmarks/liveness_accuracy.py ASSETS --cache DIR [--figure docs/images/roc.png]

Scenes are rendered once: what is measured on each is kept in the cache folder.
"""

import json
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import click
import cv2
import numpy as np
from matplotlib.figure import Figure
from scipy.stats import beta
from sklearn.metrics import roc_curve
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

import lightfield as lf
import liveness
from liveness.finding import search_picture, shipped_finder
from liveness.lfhog import DepthGradient, Layout, describe, face_window, overlap
from liveness.relief import measure_parallax
from liveness.simulation import ATTACKS, Corpus, read_portrait, read_recipe

VARIANTS = {
    "plain HOG": DepthGradient("none"),
    "published": DepthGradient("published"),
    "symmetric, gain 48": DepthGradient("symmetric", gain=48),
    "parallax (default)": DepthGradient(),
}
SWEEPS = {"cell": (4, 16), "block": (1, 2, 4), "theta_bins": (2, 8), "phi_bins": (8, 32)}
SIZES = (0, 80, 100, 130, 170, 220, 301)


def yunet(assets, field):
    """Return YuNet's faces, at its default threshold, in the same views that ours looks at."""
    middle = field.shape[0] // 2
    image = field.views[middle - 1 : middle + 2, middle - 1 : middle + 2].mean(axis=(0, 1))
    image = lf.color.to_srgb8(image / np.quantile(image, 0.99))[..., ::-1]
    image = np.pad(image, [(0, -image.shape[0] % 32), (0, -image.shape[1] % 32), (0, 0)])
    model = str(assets / "baselines/yunet_n_320_320.onnx")
    _, rows = cv2.FaceDetectorYN.create(model, "", image.shape[1::-1]).detect(image)
    return [liveness.Face.from_eyes(row[4:6], row[6:8]) for row in ([] if rows is None else rows)]


def match(truth, found):
    """Return the found face that overlaps a true one by more than half, and its eye error."""
    shares = overlap(truth.box, np.array([face.box for face in found]))
    if shares.max(initial=0) <= 0.5:
        return None, np.nan
    face = found[shares.argmax()]
    return face, np.mean(
        [
            np.hypot(*np.subtract(face.landmarks[e], truth.landmarks[e]))
            for e in ("left_eye", "right_eye")
        ]
    ) / truth.eye_distance


def luminance(image, face):
    x, y = face.coordinates((0, 0, *image.shape[1::-1]))
    return float(lf.color.to_grey(image)[np.hypot(x, y - 0.4) < 0.8].mean())


def measure(scene, assets):
    """Return a scene's records and, for each, its window under every variant of dz."""
    field, ours, theirs = scene.field, liveness.detect(scene.field), yunet(assets, scene.field)
    records, faces = [], []
    for truth in scene.truths:
        (face, error), (_, yunet_error) = match(truth.face, ours), match(truth.face, theirs)
        portrait = read_portrait(Path(truth.figure.portrait.name))
        faces.append(face or truth.face)
        records.append(
            {
                "label": truth.label,
                "attack": truth.figure.attack or "",
                "person": Path(portrait.name).stem,
                "size": truth.face.box[2],
                "verdict": face.verdict if face else "missed",
                "score": face.score if face else -9,
                "lfhog": face.evidence["LFHoG"] if face else -9,
                "relief": face.evidence["relief"].margin if face else -9,
                "ours": error,
                "YuNet": yunet_error,
                "noise": field.metadata["conditions"]["noise"],
                "camera": scene.camera.model,
                "light": luminance(field.center_view, truth.face),
                "skin": luminance(portrait.image, portrait.face),
            }
        )
    boxes = np.array([face.box for face in scene.faces])
    for window in shipped_finder().propose(search_picture(field)):
        if overlap(window.box, boxes).max() < 0.2:
            faces.append(window)
            records.append(records[0] | {"label": "background"})
            break
    parallaxes = [measure_parallax(field, face) for face in faces]
    windows = [[face_window(field, p, dz, 64) for dz in VARIANTS.values()] for p in parallaxes]
    false = [
        len(own) - sum(np.isfinite(r[name]) for r in records[: len(boxes)])
        for name, own in (("ours", ours), ("YuNet", theirs))
    ]
    return {"records": json.dumps(records), "windows": np.float16(windows), "false": false}


def measure_all(recipe, assets, cache):
    corpus, records, windows, false = Corpus(recipe, assets), [], [], []
    for index in lf.terminal.progress(range(len(corpus)), "Scenes"):
        path = cache / f"{index}.npz"
        if not path.exists():
            with lf.files.atomic(path) as draft:
                np.savez(draft, **measure(corpus[index], assets))
        with np.load(path) as kept:
            records += json.loads(str(kept["records"]))
            windows.append(kept["windows"])
            false.append(kept["false"])
    columns = {name: np.array([record[name] for record in records]) for name in records[0]}
    return columns, np.concatenate(windows), np.array(false)


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    print("\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines), end="\n\n")


def percent(hits):
    return f"{100 * np.mean(hits):.1f} %" if len(hits) else ""


def by_group(r, title, groups):
    """Print the verdicts on live faces and on attacks, a row for each group."""
    rows = []
    for name, chosen in groups.items():
        live, fake = (r["verdict"][chosen & (r["label"] == label)] for label in ("live", "spoof"))
        lives = [percent(live == verdict) for verdict in ("live", "undecided", "spoof")]
        rows.append(
            [name, len(live), *lives, len(fake), (fake == "live").sum(), percent(fake == "spoof")]
        )
    header = [title, "Live faces", "live", "undecided", "spoof", "Attacks", "live", "spoof"]
    table(header, rows)


def bands(values, edges, among=True):
    return {f"{a:.3g} to {b:.3g}": among & (values >= a) & (values < b) for a, b in pairwise(edges)}


def report_verdicts(r):
    large = r["size"] >= 130
    by_group(r, "Face width, px", bands(r["size"], SIZES) | {"130 and more": large})
    by_group(r, "Noise", bands(r["noise"], (0.003, 0.006, 0.012, 0.02, 0.03), large))
    by_group(r, "Camera", {name: large & (r["camera"] == name) for name in ("illum", "f01")})
    for name in ("light", "skin"):
        edges = np.quantile(r[name][large], [0, 1 / 3, 2 / 3, 1]) * [1, 1, 1, 1.001]
        by_group(r, name, bands(r[name], edges, large))
    rows = []
    for attack in (*ATTACKS, "all"):
        chosen = (r["label"] == "spoof") & ((r["attack"] == attack) | (attack == "all"))
        count, passed = chosen.sum(), (r["verdict"][chosen] == "live").sum()
        bound = f"{100 * beta.ppf(0.95, passed + 1, count - passed):.1f} %"
        alone = [(r[name][chosen] > 0).sum() for name in ("lfhog", "relief")]
        rows.append(
            [attack, count, passed, bound, percent(r["verdict"][chosen] == "undecided"), *alone]
        )
    table(
        ["Attack", "Faces", "Called live", "95 % bound", "Undecided", "Pass LFHoG", "Pass relief"],
        rows,
    )


def report_finding(r, false, roomy):
    faces, rows = r["label"] != "background", []
    for k, name in enumerate(("ours", "YuNet")):
        found = [
            percent(np.isfinite(r[name][faces & size]))
            for size in (r["size"] >= 80, r["size"] < 80)
        ]
        error = f"{100 * np.nanmean(r[name][faces]):.1f} %"
        rows.append([name, *found, f"{false[:, k].mean():.3f}", f"{roomy[:, k].mean():.3f}", error])
    header = [
        "",
        "Found, 80 px and more",
        "Under 80 px",
        "False boxes a scene",
        "A full frame",
        "Eye error",
    ]
    table(header, rows)


def six_folds(r, windows, layout):
    """Return each window's class and live score from linear SVMs that never saw the person."""
    features = np.array([describe(np.float32(window), layout) for window in windows])
    features -= features.mean(axis=0)
    svm = OneVsRestClassifier(SVC(C=0.1, kernel="precomputed"))
    scores = cross_val_predict(
        svm,
        features @ features.T,
        r["label"],
        groups=r["person"],
        cv=GroupKFold(6),
        method="decision_function",
    )
    return np.unique(r["label"])[scores.argmax(axis=1)], scores[:, 1] - scores[:, 2]


def report_descriptors(r, windows, figure):
    faces, rows, curves = r["label"] != "background", [], {}
    sizes = bands(r["size"], SIZES, faces)
    for k, name in enumerate(VARIANTS):
        said, scores = six_folds(r, windows[:, k], Layout())
        curves[name] = far, accepted, _ = roc_curve(r["label"][faces] == "live", scores[faces])
        right, eer = said == r["label"], far[np.abs(far + accepted - 1).argmin()]
        rows.append(
            [
                name,
                percent(right),
                f"{100 * eer:.1f} %",
                *(percent(right[s]) for s in sizes.values()),
            ]
        )
    table(["dz", "Accuracy", "EER", *sizes], rows)
    if figure:
        curves["shipped detector"] = roc_curve(r["label"][faces] == "live", r["score"][faces])
        plot = Figure((6.5, 4.4), layout="constrained")
        axes = plot.subplots()
        for name, (far, accepted, _) in curves.items():
            axes.plot(far.clip(5e-4), accepted, label=name)
        axes.set(xscale="log", xlabel="Attacks accepted", ylabel="Live faces accepted")
        axes.set_title("Simulated faces of all sizes")
        plot.legend(loc="outside lower center", ncols=3, frameon=False)
        plot.savefig(figure, dpi=110)

    rows = []
    for name, values in SWEEPS.items():
        for value in values:
            layout = replace(Layout(), **{name: value})
            said = [six_folds(r, windows[:, k], layout)[0] for k in (1, 3)]
            rows.append([f"`{name}={value}`", *(percent(own == r["label"]) for own in said)])
    table(["Setting", "published", "parallax"], rows)


@click.command(help=__doc__)
@click.argument("assets", type=click.Path(exists=True, path_type=Path))
@click.option("--cache", type=click.Path(path_type=Path), required=True)
@click.option("--split", type=click.Choice(["dev", "test"]), default="test")
@click.option("--figure", type=click.Path(path_type=Path))
def main(assets, cache, split, figure):
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    recipes = read_recipe(Path(__file__).parents[1] / "datasets/shipped.toml")
    (recipe,) = (part for part in recipes if part.split == split)
    r, windows, false = measure_all(recipe, assets, cache / split)
    full = replace(recipe, frame=(434, 625), views=(3,), scenes=recipe.scenes // 10, seed=2)
    roomy = measure_all(full, assets, cache / f"{split}-full")[2]
    print(
        f"Simulated: {(r['label'] != 'background').sum()} faces of {len(set(r['person']))} people"
    )
    report_finding(r, false, roomy)
    report_verdicts(r)
    report_descriptors(r, windows, figure)


if __name__ == "__main__":
    main()
