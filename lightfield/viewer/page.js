"use strict";
// Refocusing is the sum of shifted views, drawn on 2D canvases so that no GPU is required.
// "Focus" is a disparity for a light field, and a fractional slice number for a stack.

const element = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const data = JSON.parse(element("data").textContent);
const { width, height, views, slices, depth } = data;
const [far, near] = data.limits;
const canvas = element("picture");
const display = canvas.getContext("2d");
const levels = new Uint16Array(fromBase64(depth.levels).buffer);
const reach = views ? Math.max(...views.map((view) => Math.hypot(view.x, view.y))) : 0;
const margin = slices ? 0 : 0.15 * (near - far);
const isCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;

const DRAFT_VIEWS = 16; // Drawn while the picture moves, on a machine that cannot keep up.
const START = { focus: planeAround(0.5, 0.5, 40), aperture: 1, x: 0, y: 0, overlay: 0 };
const wanted = { ...START, sharp: false }; // Where the controls are.
const shown = { ...START }; // What is on the screen, on its way there.
let pictures, sharpPicture, lastFrame, isSlow;

function fromBase64(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = letters.charCodeAt(index);
  return bytes;
}

// Depth

function depthAt(u, v) {
  const row = clamp(Math.floor(v * depth.rows), 0, depth.rows - 1);
  const col = clamp(Math.floor(u * depth.cols), 0, depth.cols - 1);
  return depth.low + depth.unit * levels[row * depth.cols + col];
}

// The depth at a place on the screen, where parallax has moved the scene.
function depthSeenAt(u, v, state) {
  const here = depthAt(u, v);
  if (!state.x && !state.y) return here;
  const shift = (here - state.focus) * data.zoom;
  return depthAt(u + (shift * state.x) / width, v + (shift * state.y) / height);
}

function planeAround(u, v, radius, state = { x: 0, y: 0 }) {
  const found = [];
  for (let i = -radius; i <= radius; i++)
    for (let j = -radius; j <= radius; j++)
      found.push(depthSeenAt(u + j / depth.cols, v + i / depth.rows, state));
  return found.sort((a, b) => a - b)[found.length >> 1];
}

function metres(disparity) {
  const distance = data.optics.scale / (disparity - data.optics.infinity);
  return distance > 0 && distance < 100 ? `≈ ${distance.toPrecision(2)} m` : "far";
}

function describe(plane) {
  if (slices) return `slice ${(plane + 1).toFixed(1)}`;
  return data.optics ? metres(plane) : plane.toFixed(2);
}

// Drawing

const layers = [];
const layer = (level) => (layers[level] ??= new OffscreenCanvas(width, height).getContext("2d"));

// Draw the weighted mean of `parts`. A canvas has 8 bits, so means are taken four at a time.
function drawMean(context, parts, level = 0) {
  const size = Math.ceil(parts.length / 4);
  let total = 0;
  for (let first = 0; first < parts.length; first += size) {
    const group = parts.slice(first, first + size);
    const weight = group.reduce((sum, part) => sum + part.weight, 0);
    if (group.length > 1) drawMean(layer(level), group, level + 1);
    const { picture, x = 0, y = 0 } = group.length > 1 ? { picture: layer(level).canvas } : group[0];
    context.globalAlpha = weight / (total += weight);
    if (first === 0 && (x || y)) context.drawImage(picture, 0, 0); // Fills the uncovered edge.
    context.drawImage(picture, x, y);
  }
}

// The views in the aperture, which narrows as it moves towards the rim of the lens.
function viewParts() {
  const aside = Math.hypot(shown.x, shown.y);
  const radius = slices ? 0 : shown.aperture * Math.max(reach - 2 * aside, 0);
  const distances = views.map((view) => Math.hypot(view.x - shown.x, view.y - shown.y));
  const rim = Math.max(radius, Math.min(...distances)) / data.step + 1;
  return views
    .map((view, index) => ({
      picture: pictures[index],
      weight: view.weight * clamp(rim - distances[index] / data.step, 0, 1),
      x: shown.focus * data.zoom * view.x,
      y: shown.focus * data.zoom * view.y,
    }))
    .filter((part) => part.weight > 0);
}

function sliceParts() {
  const place = clamp(shown.focus, 0, slices - 1);
  return pictures
    .slice(-slices)
    .map((picture, index) => ({ picture, weight: 1 - Math.abs(index - place) }))
    .filter((part) => part.weight > 0);
}

const tint = new OffscreenCanvas(depth.cols, depth.rows).getContext("2d");
const tintPixels = tint.createImageData(depth.cols, depth.rows);
const colours = new Uint32Array(Uint8Array.from(data.palette.flatMap((c) => [...c, 255])).buffer);

function drawOverlay() {
  const pixels = new Uint32Array(tintPixels.data.buffer);
  for (let row = 0; row < depth.rows; row++)
    for (let col = 0; col < depth.cols; col++) {
      const plane = depthSeenAt((col + 0.5) / depth.cols, (row + 0.5) / depth.rows, shown);
      const level = Math.round(clamp((plane - far) / (near - far), 0, 1) * 255);
      pixels[row * depth.cols + col] = colours[level];
    }
  tint.putImageData(tintPixels, 0, 0);
  display.globalAlpha = 0.8 * shown.overlay;
  display.drawImage(tint.canvas, 0, 0, width, height);
}

function draw(isDraft) {
  const aside = Math.hypot(shown.x, shown.y);
  const parts = slices && aside < 0.1 ? sliceParts() : viewParts();
  const stride = isDraft ? Math.ceil(parts.length / DRAFT_VIEWS) : 1;
  drawMean(display, parts.filter((_, index) => index % stride === 0));
  // The sharp picture has less noise than one view, but it is seen from the middle only.
  const centred = clamp(1 - 2 * aside, 0, 1);
  display.globalAlpha = centred * clamp(1 - shown.aperture * (slices ? 1 : 2 * reach), 0, 1);
  display.drawImage(sharpPicture, 0, 0);
  if (shown.overlay) drawOverlay();
}

function animate(now) {
  const share = isCalm ? 1 : 1 - Math.exp(-Math.max(now - lastFrame, 8) / 60);
  const goal = { ...wanted, aperture: wanted.sharp ? 0 : wanted.aperture };
  let isMoving = false;
  for (const key in shown) {
    const rest = (goal[key] - shown[key]) * (1 - share);
    const isThere = Math.abs(rest) < 0.01 * (key === "focus" ? near - far : 1);
    shown[key] = isThere ? goal[key] : goal[key] - rest;
    isMoving ||= !isThere;
  }
  isSlow ||= now - lastFrame > 50;
  draw(isMoving && isSlow);
  lastFrame = isMoving ? now : undefined;
  element("stage").ariaBusy = isMoving;
  if (isMoving) requestAnimationFrame(animate);
}

// Controls

function change(update) {
  Object.assign(wanted, update);
  wanted.focus = clamp(wanted.focus, far - margin, near + margin);
  wanted.aperture = clamp(wanted.aperture, 0, 1);
  const excess = Math.hypot(wanted.x, wanted.y) / (0.9 * reach);
  if (excess > 1) Object.assign(wanted, { x: wanted.x / excess, y: wanted.y / excess });
  element("focus").value = wanted.focus;
  element("plane").value = element("focus").ariaValueText = describe(wanted.focus);
  if (!slices) {
    element("aperture").value = 100 * wanted.aperture;
    element("opening").value = `${Math.round(100 * wanted.aperture)} %`;
  }
  element("sharp").ariaPressed = wanted.sharp;
  element("depth").ariaPressed = wanted.overlay > 0;
  element("legend").hidden = !wanted.overlay;
  if (pictures && lastFrame === undefined) {
    lastFrame = performance.now();
    element("stage").ariaBusy = true;
    requestAnimationFrame(animate);
  }
}

function placeOf(event) {
  const box = canvas.getBoundingClientRect();
  return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
}

function readOut(u, v) {
  const plane = planeAround(u, v, 2, shown);
  const distance = data.optics ? ` · ${metres(plane)}` : "";
  element("readout").value = slices
    ? `sharpest in ${describe(plane)}`
    : `disparity ${plane.toFixed(2)} px${distance}`;
  return plane;
}

// Focus shows only through an open aperture, which has room only in the middle of the lens.
const focusOn = (focus) => change({ focus, sharp: false, aperture: wanted.aperture || 1, x: 0, y: 0 });

function focusAt(u, v) {
  focusOn(readOut(u, v));
  Object.assign(element("ring").style, { left: `${100 * u}%`, top: `${100 * v}%` });
  element("ring").animate({ opacity: [1, 1, 0], scale: [1.3, 0.8, 0.8] }, isCalm ? 0 : 500);
}

const lookBy = (x, y) => views && change({ x: wanted.x + x, y: wanted.y + y });
const focusBy = (steps) => focusOn(wanted.focus + (steps * (near - far)) / 16);
const openBy = (amount) => !slices && change({ aperture: wanted.aperture + amount, sharp: false });
const toggleSharp = () => change({ sharp: !wanted.sharp });
const toggleDepth = () => change({ overlay: 1 - wanted.overlay });
const reset = () => change({ ...START, sharp: false });

let press;
canvas.onpointerdown = (event) => {
  if (event.button || !event.isPrimary) return;
  canvas.setPointerCapture(event.pointerId);
  press = { left: event.clientX, top: event.clientY, x: wanted.x, y: wanted.y };
};
canvas.onpointermove = (event) => {
  if (!press || !event.isPrimary) return readOut(...placeOf(event));
  const [right, down] = [event.clientX - press.left, event.clientY - press.top];
  press.isDrag ||= views && Math.hypot(right, down) > 5;
  if (!press.isDrag) return;
  // The camera moves against the pointer, so that near things follow it.
  const gain = (-4 * reach) / canvas.clientWidth;
  canvas.classList.add("dragged");
  change({ x: press.x + gain * right, y: press.y + gain * down });
};
canvas.onpointerup = canvas.onpointercancel = (event) => {
  if (press && !press.isDrag && event.type === "pointerup") focusAt(...placeOf(event));
  canvas.classList.remove("dragged");
  press = undefined;
};
canvas.onpointerleave = (event) => {
  if (event.pointerType === "mouse") element("readout").value = "";
};

document.onkeydown = (event) => {
  const isSliding = event.target.type === "range" && event.key.startsWith("Arrow");
  if (event.ctrlKey || event.metaKey || event.altKey || isSliding) return;
  const action = {
    arrowup: () => (event.shiftKey ? lookBy(0, -reach / 4) : focusBy(-1)),
    arrowdown: () => (event.shiftKey ? lookBy(0, reach / 4) : focusBy(1)),
    arrowleft: () => (views ? lookBy(-reach / 4, 0) : focusBy(-1)),
    arrowright: () => (views ? lookBy(reach / 4, 0) : focusBy(1)),
    "+": () => openBy(0.1),
    "=": () => openBy(0.1),
    "-": () => openBy(-0.1),
    a: toggleSharp,
    d: toggleDepth,
    r: reset,
  }[event.key.toLowerCase()];
  if (action) event.preventDefault();
  action?.();
};

Object.assign(element("focus"), { min: far - margin, max: near + margin });
element("focus").oninput = (event) => focusOn(+event.target.value);
if (!slices)
  element("aperture").oninput = (event) =>
    change({ aperture: event.target.value / 100, sharp: false, x: 0, y: 0 });
element("sharp").onclick = toggleSharp;
element("depth").onclick = toggleDepth;
element("reset").onclick = reset;
const stops = data.palette.filter((_, index) => index % 51 === 0).map((c) => `rgb(${c})`);
document.querySelector("#legend i").style.background = `linear-gradient(to right, ${stops})`;

function decoded(address) {
  return createImageBitmap(new Blob([fromBase64(address.split(",")[1])], { type: "image/jpeg" }));
}

decoded(data.sharp).then(async (picture) => {
  display.drawImage((sharpPicture = picture), 0, 0);
  pictures = await Promise.all(data.pictures.map(decoded));
  change({});
});
