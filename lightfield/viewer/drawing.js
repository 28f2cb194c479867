// Refocusing is the mean of shifted views, drawn on 2D canvases so that no GPU is required.

const canvas = element("picture");
const display = canvas.getContext("2d");
const isCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;

const DRAFT_VIEWS = 16; // Drawn while the picture moves, on a machine that cannot keep up.
const SLOW_FRAME_MS = 50;
const EASING_MS = 60;
const OVERLAY_OPACITY = 0.8;
const RIM_APERTURE = 0.5; // The share of the aperture that is left at the rim of the lens.

// The viewpoint (x, y) is in view steps; the aperture and the overlay run from 0 to 1.
const START = {
  focus: planeAround(0.5, 0.5, 0.08, FROM_THE_MIDDLE),
  aperture: 1,
  x: 0,
  y: 0,
  overlay: 0,
};
const wanted = { ...START, sharp: false }; // Where the controls are.
const shown = { ...START }; // What is on the screen, on its way there.
let eye = FROM_THE_MIDDLE; // The mean viewpoint of what is on the screen.
let pictures, sharpPicture, lastFrame, isSlow;

const layers = [];
const layer = (level) => (layers[level] ??= new OffscreenCanvas(width, height).getContext("2d"));
const totalWeight = (parts) => parts.reduce((sum, part) => sum + part.weight, 0);

// Draw the weighted mean of `parts`. A canvas has 8 bits, so means are taken four at a time.
function drawMean(context, parts, level = 0) {
  const size = Math.ceil(parts.length / 4);
  let weightSoFar = 0;
  for (let first = 0; first < parts.length; first += size) {
    const group = parts.slice(first, first + size);
    let { picture, left = 0, top = 0 } = group[0];
    if (group.length > 1) {
      drawMean(layer(level), group, level + 1);
      [picture, left, top] = [layer(level).canvas, 0, 0];
    }
    weightSoFar += totalWeight(group);
    context.globalAlpha = totalWeight(group) / weightSoFar;
    if (first === 0 && (left || top)) context.drawImage(picture, 0, 0); // Fills the uncovered edge.
    context.drawImage(picture, left, top);
  }
}

// The views in a disc around the viewpoint, with a soft edge one view wide.
function viewParts() {
  const aside = Math.hypot(shown.x, shown.y) / (reach || 1);
  const radius = isField ? shown.aperture * reach * (1 - (1 - RIM_APERTURE) * aside) : 0;
  const distances = views.map((view) => Math.hypot(view.x - shown.x, view.y - shown.y));
  const rim = Math.max(radius, Math.min(...distances));
  return views
    .map((view, index) => ({
      view,
      picture: pictures[index],
      weight: view.weight * clamp(1 + (rim - distances[index]) / data.step, 0, 1),
      left: shown.focus * data.zoom * view.x,
      top: shown.focus * data.zoom * view.y,
    }))
    .filter((part) => part.weight > 0);
}

function sliceParts() {
  const place = clamp(shown.focus, 0, slices - 1);
  return pictures
    .slice(views.length)
    .map((picture, index) => ({ picture, weight: 1 - Math.abs(index - place) }))
    .filter((part) => part.weight > 0);
}

function meanViewpoint(parts) {
  const total = totalWeight(parts);
  const mean = (axis) => parts.reduce((sum, part) => sum + part.weight * part.view[axis], 0) / total;
  return { x: mean("x"), y: mean("y"), focus: shown.focus };
}

const tint = new OffscreenCanvas(depth.cols, depth.rows).getContext("2d");
const tintPixels = tint.createImageData(depth.cols, depth.rows);
const colours = new Uint32Array(Uint8Array.from(data.palette.flatMap((c) => [...c, 255])).buffer);

function drawOverlay() {
  const pixels = new Uint32Array(tintPixels.data.buffer);
  for (let row = 0; row < depth.rows; row++)
    for (let col = 0; col < depth.cols; col++) {
      const plane = depthSeenAt((col + 0.5) / depth.cols, (row + 0.5) / depth.rows, eye);
      const level = Math.round(clamp((plane - far) / (near - far), 0, 1) * 255);
      pixels[row * depth.cols + col] = colours[level];
    }
  tint.putImageData(tintPixels, 0, 0);
  display.globalAlpha = OVERLAY_OPACITY * shown.overlay;
  display.drawImage(tint.canvas, 0, 0, width, height);
}

function draw(isDraft) {
  const aside = Math.hypot(shown.x, shown.y);
  const parts = slices && aside < 0.1 ? sliceParts() : viewParts();
  eye = isField && aside ? meanViewpoint(parts) : FROM_THE_MIDDLE;
  const stride = isDraft ? Math.ceil(parts.length / DRAFT_VIEWS) : 1;
  drawMean(display, parts.filter((_, index) => index % stride === 0));

  // The sharp picture has less noise than one view, but it is seen from the middle only. In a
  // field it takes over as the aperture closes to within half a view.
  const closed = 1 - shown.aperture * (isField ? 2 * reach : 1);
  display.globalAlpha = parts.length ? clamp(1 - 2 * aside, 0, 1) * clamp(closed, 0, 1) : 1;
  display.drawImage(sharpPicture, 0, 0);
  if (shown.overlay) drawOverlay();
}

// Ease what is shown towards what is wanted, one frame at a time.
function animate(now) {
  const share = isCalm ? 1 : 1 - Math.exp(-Math.max(now - lastFrame, 8) / EASING_MS);
  const goal = { ...wanted, aperture: wanted.sharp ? 0 : wanted.aperture };
  let isMoving = false;
  for (const key in shown) {
    const rest = (goal[key] - shown[key]) * (1 - share);
    const isThere = Math.abs(rest) < 0.01 * (key === "focus" ? near - far : 1);
    shown[key] = isThere ? goal[key] : goal[key] - rest;
    isMoving ||= !isThere;
  }
  isSlow ||= now - lastFrame > SLOW_FRAME_MS;
  draw(isMoving && isSlow);
  lastFrame = isMoving ? now : undefined;
  element("stage").ariaBusy = isMoving;
  if (isMoving) requestAnimationFrame(animate);
}

function redraw() {
  if (!pictures || lastFrame !== undefined) return;
  lastFrame = performance.now();
  element("stage").ariaBusy = true;
  requestAnimationFrame(animate);
}

async function loadPictures() {
  const decoded = (address) =>
    createImageBitmap(new Blob([fromBase64(address.split(",")[1])], { type: "image/jpeg" }));
  sharpPicture = await decoded(data.sharp);
  display.drawImage(sharpPicture, 0, 0);
  pictures = await Promise.all(data.pictures.map(decoded));
}
