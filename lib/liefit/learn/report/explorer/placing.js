// Moving and zooming a photo under the outline, by mouse, touch or keyboard. Points are in shares of the frame.

const MIDDLE = [0.5, 0.5];
const ZOOM_KEYS = { "+": 1, "=": 1, "-": -1, "_": -1 };
const pointers = new Map();  // each one's last point
let settling;

// Brings what lay at `from` to `to`, and zooms about it.
function movePhoto(from, to, factor) {
  const frame = frameOf(state.photo, state.place), zoom = clamp(state.place[2] * factor, LEAST_ZOOM, MOST_ZOOM);
  const middle = MIDDLE.map((half, i) => state.place[i] + (frame[i + 2] - frame[i]) * (from[i] - half - (to[i] - half) * state.place[2] / zoom));
  dragging = true;
  state.place = allowedPlace([...middle, zoom]);
  clearNotices();
  show();
  clearTimeout(settling);
  settling = setTimeout(settlePhoto, 250);  // a wheel or a held key has no end of its own
}

function settlePhoto() {
  if (!settling) return;
  clearTimeout(settling);
  [settling, dragging] = [null, false];
  change({}, "place");
}

function pointOf({ clientX, clientY }) {
  const canvas = $("original"), { x, y, width, height } = canvas.getBoundingClientRect();
  const scale = Math.min(width / canvas.width, height / canvas.height);  // the picture is centred in its box
  return within(VIEW, [0.5 + (clientX - x - width / 2) / scale / canvas.width, 0.5 + (clientY - y - height / 2) / scale / canvas.height]);
}

// The middle of the fingers, and how far apart two of them are.
function grip() {
  const [first, second = first] = pointers.values(), [high, wide] = data.model.shape;
  return { middle: first.map((v, i) => (v + second[i]) / 2), span: Math.hypot(wide * (first[0] - second[0]), high * (first[1] - second[1])) };
}

$("original").onpointerdown = event => {
  if (!state.photo || event.button) return;
  $("original").setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, pointOf(event));
};
$("original").onpointermove = event => {
  if (!state.photo || !pointers.has(event.pointerId)) return;
  const before = grip();
  pointers.set(event.pointerId, pointOf(event));
  const after = grip();
  movePhoto(before.middle, after.middle, before.span && after.span ? after.span / before.span : 1);
};
$("original").onpointerup = $("original").onpointercancel = ({ pointerId }) => {
  pointers.delete(pointerId);
  settlePhoto();
};
$("original").onblur = settlePhoto;
$("original").onwheel = event => {
  if (!state.photo) return;
  event.preventDefault();
  // A notch of a wheel is about 100. A pinch on a trackpad comes with Ctrl, in far smaller steps.
  movePhoto(pointOf(event), pointOf(event), Math.exp(clamp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.001), -0.2, 0.2)));
};
$("original").onkeydown = event => {
  const direction = DIRECTIONS[event.key] ?? [0, 0], zooming = ZOOM_KEYS[event.key] ?? 0;
  if (!state.photo || event.altKey || event.ctrlKey || event.metaKey || !(event.key in DIRECTIONS || zooming)) return;
  event.preventDefault();
  movePhoto(MIDDLE, MIDDLE.map((half, i) => half + direction[i] * (event.shiftKey ? 0.1 : 0.01)), 1.04 ** zooming);
};
Object.assign($("zoom"), { min: Math.log2(LEAST_ZOOM), max: Math.log2(MOST_ZOOM) });
onSlide($("zoom"), doublings => movePhoto(MIDDLE, MIDDLE, 2 ** doublings / state.place[2]), settlePhoto);
