// A picture with markers on a canvas, which is zoomed and moved by mouse, touch or keys.
// Places are in the picture's pixels, and the centre of its first pixel is (0, 0).

const MARK_COLOURS = { clicked: "#2fe38f", checked: "#2fe38f", proposed: "#56c4ff", check: "#ff8a3d" };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_STEPS = [0.1, 0.25, 0.5, 1, 2, 5, 10]; // pixels; the zoom chooses
const MOST_ZOOM = 64;
const SHARP_ZOOM = 6; // from which pixels are drawn as squares

const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** Return the box around some places, with a margin that is a share of its longer side. */
function boxAround(places, margin = 0, leastSide = 0) {
  const xs = places.map(place => place.x), ys = places.map(place => place.y);
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  const [width, height] = [Math.max(...xs) - left, Math.max(...ys) - top];
  const side = Math.max(width, height);
  const extra = Math.max(margin * side, (leastSide - side) / 2);
  return { left: left - extra, top: top - extra, width: width + 2 * extra, height: height + 2 * extra };
}

class Viewer {
  layers = []; // { image, left, top, width, height }
  marks = []; // { x, y, kind, text, small, selected }
  lines = []; // { places, colour }
  overlay = null; // draws on the screen, between the picture and the markers
  // A tool may have grab(place, reach), which returns a drag's { move, drop, cancel };
  // tap(place, reach, byKey); and nudge(step), which tells whether it took the arrow key.
  tool = {};
  crosshair = null; // the keyboard's place
  pointer = null; // the mouse's
  bare = false; // whether to show the picture alone
  onView = () => {};
  matrix = new DOMMatrix(); // from the picture to the canvas, in CSS pixels
  #view = null; // what to keep in sight while the canvas changes its size
  #touches = new Map();
  #gesture = null;
  #frame = 0;

  /** A `fixed` viewer is one of many, and leaves the wheel and the background to the page. */
  constructor(canvas, fixed = false) {
    Object.assign(this, { canvas, fixed });
    canvas.onpointerdown = event => this.#press(event);
    canvas.onpointermove = event => this.#move(event);
    canvas.onpointerup = canvas.onpointercancel = event => this.#release(event);
    canvas.onpointerleave = () => this.update({ pointer: null });
    canvas.onkeydown = event => this.#key(event);
    canvas.oncontextmenu = event => event.preventDefault();
    if (!fixed) canvas.addEventListener("wheel", event => this.#wheel(event), { passive: false });
    new ResizeObserver(() => (this.#view ? this.#view() : this.update())).observe(canvas);
  }

  get size() { return this.canvas.getBoundingClientRect(); }
  get zoom() { return Math.hypot(this.matrix.a, this.matrix.b); }
  get middle() { return { x: this.size.width / 2, y: this.size.height / 2 }; }
  toScreen({ x, y }) { return this.matrix.transformPoint({ x, y }); }

  toPicture(onScreen) {
    const { x, y } = this.matrix.inverse().transformPoint(onScreen);
    return { x, y };
  }

  update(changes = {}) {
    Object.assign(this, changes);
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  /** Fill the canvas with a box, after turning and scaling the picture around it by `pose`. */
  fit({ left, top, width, height }, pose = new DOMMatrix()) {
    this.#view = () => {
      const zoom = Math.min(this.size.width / width, this.size.height / height, MOST_ZOOM) || 1;
      const centred = new DOMMatrix().translate(this.middle.x, this.middle.y).scale(zoom);
      this.update({ matrix: centred.multiply(pose).translate(-left - width / 2, -top - height / 2) });
      this.onView();
    };
    this.#view();
  }

  zoomBy(factor, around = this.#focus()) {
    const change = clamp(this.zoom * factor, 0.02, MOST_ZOOM) / this.zoom;
    this.#transform(new DOMMatrix().scale(change, change, 1, around.x, around.y));
  }

  /** Move the picture if a place is out of sight. */
  reveal(place) {
    const { x, y } = this.toScreen(place), { width, height } = this.size;
    if (x < 20 || y < 20 || x > width - 20 || y > height - 20) this.#pan(width / 2 - x, height / 2 - y);
  }

  #pan(across, down) { this.#transform(new DOMMatrix().translate(across, down)); }

  #transform(change) {
    this.#view = null;
    this.update({ matrix: change.multiply(this.matrix) });
    this.onView();
  }

  #focus() {
    const place = this.marks.find(mark => mark.selected) ?? this.crosshair;
    if (place) this.reveal(place);
    return place ? this.toScreen(place) : this.middle;
  }

  #onCanvas(event) { return { x: event.clientX - this.size.left, y: event.clientY - this.size.top }; }

  #wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
    this.zoomBy(Math.exp(-clamp(pixels, -150, 150) / 400), this.#onCanvas(event));
  }

  #press(event) {
    const start = this.#onCanvas(event), isFinger = event.pointerType === "touch";
    this.canvas.setPointerCapture(event.pointerId);
    this.#touches.set(event.pointerId, start);
    this.#gesture?.drag?.cancel();
    const acts = event.button === 0 && this.#touches.size === 1;
    const reach = (isFinger ? 20 : 10) / this.zoom;
    const drag = acts ? this.tool.grab?.(this.toPicture(start), reach) : null;
    this.#gesture = { start, reach, drag, moved: !acts, slack: isFinger ? 8 : 3 };
    this.update({ crosshair: null });
  }

  #move(event) {
    const now = this.#onCanvas(event), last = this.#touches.get(event.pointerId), gesture = this.#gesture;
    this.update({ pointer: this.toPicture(now) });
    if (!last || !(gesture.moved ||= distance(now, gesture.start) > gesture.slack)) return;
    this.#touches.set(event.pointerId, now);
    const other = [...this.#touches.values()].find(touch => touch !== now);
    if (gesture.drag) gesture.drag.move(this.toPicture(now));
    else if (this.fixed) return;
    else if (!other) this.#pan(now.x - last.x, now.y - last.y);
    else {
      this.#pan((now.x - last.x) / 2, (now.y - last.y) / 2);
      const between = { x: (now.x + other.x) / 2, y: (now.y + other.y) / 2 };
      this.zoomBy(distance(now, other) / (distance(last, other) || 1), between);
    }
  }

  #release(event) {
    if (!this.#touches.delete(event.pointerId) || this.#touches.size) return;
    const { start, reach, drag, moved } = this.#gesture;
    this.#gesture = null;
    if (moved && event.type === "pointerup") return drag?.drop();
    drag?.cancel();
    if (event.type === "pointerup") this.tool.tap?.(this.toPicture(start), reach, false);
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) this.#arrow(ARROWS[event.key], event.shiftKey ? 10 : 1);
    else if (event.key === "+" || event.key === "=") this.zoomBy(1.5);
    else if (event.key === "-") this.zoomBy(1 / 1.5);
    else if (event.key !== " " || !this.tool.tap || this.fixed) return;
    else if (this.crosshair) this.tool.tap(this.crosshair, 3 / this.zoom, true);
    else this.update({ crosshair: this.toPicture(this.middle) });
    event.preventDefault();
  }

  #arrow([across, down], times) {
    if (!this.tool.tap) return this.#pan(-40 * across, -40 * down);
    const pixels = KEY_STEPS.findLast(step => step * this.zoom <= 3) ?? KEY_STEPS[0];
    const length = times * pixels * this.zoom;
    const step = this.toPicture({ x: this.matrix.e + length * across, y: this.matrix.f + length * down });
    if (this.tool.nudge?.(step) || this.fixed) return;
    const { x, y } = this.crosshair ?? this.toPicture(this.middle);
    this.update({ crosshair: { x: x + step.x, y: y + step.y } });
    this.reveal(this.crosshair);
  }

  #draw() {
    this.#frame = 0;
    const { canvas } = this, { width, height } = this.size, pen = canvas.getContext("2d");
    if (!width || !height) return;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const toDevice = new DOMMatrix().scale(canvas.width / width, canvas.height / height);
    pen.setTransform(toDevice.multiply(this.matrix));
    for (const layer of this.layers) {
      pen.imageSmoothingEnabled = this.zoom < SHARP_ZOOM || layer.width > layer.image.naturalWidth;
      pen.drawImage(layer.image, layer.left, layer.top, layer.width, layer.height);
    }
    pen.setTransform(toDevice);
    if (this.bare) return;
    this.overlay?.(pen);
    for (const { places, colour } of this.lines) {
      pen.beginPath();
      for (const { x, y } of places.map(place => this.toScreen(place))) pen.lineTo(x, y);
      strokeBoldly(pen, colour, 1);
    }
    for (const mark of this.marks) drawMark(pen, this.toScreen(mark), mark);
    if (this.crosshair) drawTicks(pen, this.toScreen(this.crosshair), 3, 16, "white");
  }
}

/** A dark rim keeps a line visible on any picture. */
function strokeBoldly(pen, colour, width, dashes = []) {
  Object.assign(pen, { strokeStyle: "#000c", lineWidth: width + 1.5 }).stroke();
  pen.setLineDash(dashes);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width }).stroke();
  pen.setLineDash([]);
}

function drawTicks(pen, { x, y }, from, to, colour) {
  pen.beginPath();
  for (const [across, down] of Object.values(ARROWS)) {
    pen.moveTo(x + from * across, y + from * down);
    pen.lineTo(x + to * across, y + to * down);
  }
  strokeBoldly(pen, colour, 1.5);
}

/** An open ring, which is broken while no person has set it. */
function drawMark(pen, { x, y }, { kind, text, small, selected }) {
  const colour = MARK_COLOURS[kind], radius = small ? 5 : 8;
  const isBroken = kind === "proposed" || kind === "check", part = (Math.PI * radius) / 12;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  strokeBoldly(pen, colour, 2, isBroken ? [3 * part, part] : []);
  if (selected) drawTicks(pen, { x, y }, radius, radius + 8, colour);
  if (!text) return;
  Object.assign(pen, { font: "bold 13px system-ui, sans-serif", lineJoin: "round", lineWidth: 3 });
  Object.assign(pen, { strokeStyle: "black", fillStyle: colour });
  pen.strokeText(text, x + radius + 2, y - radius);
  pen.fillText(text, x + radius + 2, y - radius);
}
