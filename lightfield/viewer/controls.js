// Sliders, buttons, the pointer and the keys. The page has only the controls that its scene allows.

const canFocus = Boolean(element("focus"));
const hasOverlay = Boolean(element("depth"));
const margin = isField ? 0.15 * (near - far) : 0; // By which the focus may pass the scene.
const FOCUS_STEP = (near - far) / 16;
const LOOK_STEP = reach / 4;
const APERTURE_STEP = 0.1;
const MARKER_STEP = 0.05; // Of the picture; a fifth of it with Shift.
const POINT_SIZE = 0.004; // Half the side of the square that is read, as a share of the width.
const DRAG_PIXELS = 5;
const FARTHEST_LOOK = 0.9 * reach;

let marker; // The place that the keyboard has chosen.
let press; // Where the pointer went down.

function change(update) {
  Object.assign(wanted, update);
  wanted.focus = clamp(wanted.focus, far - margin, near + margin);
  wanted.aperture = clamp(wanted.aperture, 0, 1);
  const excess = Math.hypot(wanted.x, wanted.y) / FARTHEST_LOOK;
  if (excess > 1) Object.assign(wanted, { x: wanted.x / excess, y: wanted.y / excess });
  showControls();
  redraw();
}

function showControls() {
  if (canFocus) {
    // Like a lens's distance scale, the slider grows with distance: ↑ is farther there too.
    element("focus").value = -wanted.focus;
    element("plane").value = element("focus").ariaValueText = describe(wanted.focus);
    element("sharp").ariaPressed = wanted.sharp;
  }
  if (isField) {
    element("aperture").value = 100 * wanted.aperture;
    element("opening").value = `${Math.round(100 * wanted.aperture)} %`;
  }
  if (hasOverlay) {
    element("depth").ariaPressed = wanted.overlay > 0;
    element("legend").classList.toggle("off", !wanted.overlay);
  }
}

// Actions. A stack's slices are seen from the middle only, and its other views are all in focus.

function setSharp(sharp, update = {}) {
  const viewpoint = slices && !sharp ? { x: 0, y: 0 } : {};
  if (canFocus) change({ sharp, ...viewpoint, ...update });
}

function lookFrom(x, y) {
  if (views.length) change({ x, y, sharp: wanted.sharp || !isField });
}

const lookBy = (right, down) => lookFrom(wanted.x + right * LOOK_STEP, wanted.y + down * LOOK_STEP);
const focusOn = (focus) => setSharp(false, { focus, aperture: wanted.aperture || 1 });
const focusFarther = (steps) => focusOn(wanted.focus - steps * FOCUS_STEP);
const openTo = (aperture) => isField && setSharp(false, { aperture });
const toggleSharp = () => setSharp(!wanted.sharp, { aperture: wanted.aperture || 1 });
const toggleDepth = () => hasOverlay && change({ overlay: 1 - wanted.overlay });

function reset() {
  marker = undefined;
  element("marker").hidden = true;
  element("readout").value = "";
  change({ ...START, sharp: false });
}

function readOut(u, v) {
  const plane = planeAround(u, v, POINT_SIZE, eye);
  element("readout").value = describeFully(plane);
  return plane;
}

function putAt(id, u, v) {
  Object.assign(element(id).style, { left: `${100 * u}%`, top: `${100 * v}%` });
}

function focusAt(u, v) {
  focusOn(readOut(u, v));
  putAt("ring", u, v);
  element("ring").animate({ opacity: [1, 1, 0], scale: [1.3, 0.8, 0.8] }, isCalm ? 0 : 500);
}

function moveMarker(right, down) {
  const [u, v] = marker ?? [0.5, 0.5];
  marker = [clamp(u + right, 0, 1), clamp(v + down, 0, 1)];
  putAt("marker", ...marker);
  element("marker").hidden = false;
  canvas.focus(); // So that Enter does not press the button that was used last.
  readOut(...marker);
}

// The pointer

function placeOf(event) {
  const box = canvas.getBoundingClientRect();
  return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
}

canvas.onpointerdown = (event) => {
  if (event.button || !event.isPrimary) return;
  canvas.setPointerCapture(event.pointerId);
  press = { left: event.clientX, top: event.clientY, x: wanted.x, y: wanted.y };
};
canvas.onpointermove = (event) => {
  if (!press || !event.isPrimary) return readOut(...placeOf(event));
  const [right, down] = [event.clientX - press.left, event.clientY - press.top];
  press.isDrag ||= views.length > 0 && Math.hypot(right, down) > DRAG_PIXELS;
  if (!press.isDrag) return;
  // The camera moves against the pointer, so that near things follow it.
  const gain = (-4 * reach) / canvas.clientWidth;
  canvas.classList.add("dragged");
  lookFrom(press.x + gain * right, press.y + gain * down);
};
canvas.onpointerup = canvas.onpointercancel = (event) => {
  if (press && !press.isDrag && event.type === "pointerup") focusAt(...placeOf(event));
  canvas.classList.remove("dragged");
  press = undefined;
};
canvas.onpointerleave = (event) => {
  if (event.pointerType === "mouse") element("readout").value = "";
};

// The keys

document.onkeydown = (event) => {
  const isSliding = event.target.type === "range" && event.key.startsWith("Arrow");
  const isPressing = event.key === "Enter" && event.target.closest("button, a");
  if (event.ctrlKey || event.metaKey || event.altKey || isSliding || isPressing) return;
  const step = event.shiftKey ? MARKER_STEP / 5 : MARKER_STEP;
  const action = {
    arrowup: () => (event.shiftKey || !canFocus ? lookBy(0, -1) : focusFarther(1)),
    arrowdown: () => (event.shiftKey || !canFocus ? lookBy(0, 1) : focusFarther(-1)),
    arrowleft: () => (views.length ? lookBy(-1, 0) : focusFarther(-1)),
    arrowright: () => (views.length ? lookBy(1, 0) : focusFarther(1)),
    i: () => moveMarker(0, -step),
    k: () => moveMarker(0, step),
    j: () => moveMarker(-step, 0),
    l: () => moveMarker(step, 0),
    enter: () => focusAt(...(marker ?? [0.5, 0.5])),
    "+": () => openTo(wanted.aperture + APERTURE_STEP),
    "=": () => openTo(wanted.aperture + APERTURE_STEP),
    "-": () => openTo(wanted.aperture - APERTURE_STEP),
    a: toggleSharp,
    d: toggleDepth,
    r: reset,
  }[event.key.toLowerCase()];
  if (action) event.preventDefault();
  action?.();
};

// Sliders, buttons and the legend

if (canFocus) {
  Object.assign(element("focus"), { min: -(near + margin), max: -(far - margin) });
  element("focus").oninput = (event) => focusOn(-event.target.value);
  element("sharp").onclick = toggleSharp;
}
if (isField) element("aperture").oninput = (event) => openTo(event.target.value / 100);
if (hasOverlay) {
  element("depth").onclick = toggleDepth;
  element("reset").onclick = reset;
}

const stops = data.palette.filter((_, index) => index % 51 === 0).map((c) => `rgb(${c})`);
document.querySelector("#legend i").style.background = `linear-gradient(to left, ${stops})`;
element("nearest").textContent = describe(near);
element("middle").textContent = describe((near + far) / 2);
element("farthest").textContent = describe(far);

showControls();
loadPictures().then(redraw);
