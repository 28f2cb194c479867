// The page's data, and the depth at each place. A "plane" is a depth in the page's unit: a
// disparity, a fractional slice, or minus Lytro's lambda. It is always larger when nearer.
// Places (u, v) run from 0 to 1 across and down the picture.

const element = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const data = JSON.parse(element("data").textContent);
const { width, height, views, slices, depth } = data;
const [far, near] = data.limits;
const isField = data.unit === "disparity";
const reach = Math.max(0, ...views.map((view) => Math.hypot(view.x, view.y)));
const levels = new Uint16Array(fromBase64(depth.levels).buffer);

const FARTHEST_METRES = 100;
const FROM_THE_MIDDLE = { x: 0, y: 0, focus: 0 };

function fromBase64(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = letters.charCodeAt(index);
  return bytes;
}

function depthAt(u, v) {
  const row = clamp(Math.floor(v * depth.rows), 0, depth.rows - 1);
  const col = clamp(Math.floor(u * depth.cols), 0, depth.cols - 1);
  return depth.low + depth.unit * levels[row * depth.cols + col];
}

// The depth at a place on the screen, where parallax has moved the scene for an eye off the middle.
function depthSeenAt(u, v, eye) {
  const here = depthAt(u, v);
  if (!eye.x && !eye.y) return here;
  const shift = (here - eye.focus) * data.zoom;
  return depthAt(u + (shift * eye.x) / width, v + (shift * eye.y) / height);
}

// The median depth of a square whose half side is `share` of the picture's width.
function planeAround(u, v, share, eye) {
  const radius = Math.round(share * depth.cols);
  const found = [];
  for (let row = -radius; row <= radius; row++)
    for (let col = -radius; col <= radius; col++)
      found.push(depthSeenAt(u + col / depth.cols, v + row / depth.rows, eye));
  return found.sort((a, b) => a - b)[found.length >> 1];
}

function metres(disparity) {
  const distance = data.optics.scale / (disparity - data.optics.infinity);
  return distance > 0 && distance < FARTHEST_METRES ? `≈ ${distance.toPrecision(2)} m` : "∞";
}

// The stack's own number for a slice, which may count from either end.
function sliceNumber(plane) {
  const before = clamp(Math.floor(plane), 0, slices - 1);
  const [first, second = first] = data.sliceNumbers.slice(before, before + 2);
  return first + (plane - before) * (second - first);
}

function describe(plane) {
  if (data.unit === "slice") return `slice ${sliceNumber(plane).toFixed(1)}`;
  if (data.unit === "lambda") return `λ ${(Math.round(-10 * plane) / 10).toFixed(1)}`;
  return data.optics ? metres(plane) : `${plane.toFixed(2)} px`;
}

function describeFully(plane) {
  if (data.unit === "slice") return `sharpest in ${describe(plane)}`;
  if (data.unit === "lambda") return `depth ${describe(plane)}`;
  return `disparity ${plane.toFixed(2)} px${data.optics ? ` · ${metres(plane)}` : ""}`;
}
