// Drawing and correcting the mask of one picture.

const TOOL_KEYS = { o: "outline", b: "brush", e: "eraser", m: "move" };
const isDrawn = ({ state }) => state === "drawn" || state === "checked";

class MaskEditor {
  isStarting = false;
  #label = null; // the number that is painted
  #shown = null; // { picture, state, runs, digest }
  #raster = null;
  #isFetching = false;
  #lastDab = null; // of the keyboard, from which its next one draws a line

  constructor() {
    viewer.overlay = pen => this.#draw(pen);
    $("tools").onchange = $("brush").oninput = () => this.#changeTool();
    $("add-label").onclick = () => this.#addLabel();
    $("clear").onclick = () => this.#paint(raster => raster.pixels.fill(0));
  }

  get tool() { return $("tools").querySelector(":checked").value; }
  get radius() { return Math.max(0.71, $("brush").value / 2 / viewer.zoom); }
  get drawing() { return { marks: [], lines: [] }; }
  get isLoading() { return !this.#shown; }
  isDone(picture) { return isDrawn(store.data.masks[picture]); }
  hasProposals(picture) { return store.data.masks[picture].state === "proposed"; }

  get summary() {
    const { dice } = store.data.summary;
    return dice ? `Expected overlap (Dice) of the rest: ${dice.toFixed(2)}, where 1 is perfect` : "";
  }

  get advice() {
    if (this.#shown?.state === "proposed") return "Correct this mask with an outline, the brush or the eraser, and then accept it.";
    if (this.isDone(app.index)) return this.isStarting ? "Draw any further regions and labels, and then press Done." : null;
    return this.tool === "outline" ? "Click around a region to outline it. Scroll or pinch to zoom." : "Paint over a region.";
  }

  apply(data, { kind, picture, after }) {
    if (kind === "labels") data.labels = after;
    if (kind !== "mask") return;
    data.masks[picture].state = after.state;
    if (picture === this.#shown?.picture && after.runs !== this.#shown.runs) this.#show({ picture, ...after });
  }

  open() {
    this.#shown = this.#raster = this.#lastDab = null;
    this.isStarting = app.isFirst;
    return pictures.box(app.index);
  }

  accept() {
    if (!this.#shown) return false;
    if (this.#shown.state === "missing") app.complain(new Error("Draw the mask first, or press Clear if there is nothing to draw"));
    if (this.#shown.state === "proposed") this.#save("checked");
    if (this.isStarting && this.isDone(app.index)) {
      this.isStarting = false;
      store.propose();
    }
    return this.isDone(app.index);
  }

  key(key) {
    const { labels } = store.data, step = { n: 1, p: -1 }[key], place = labels.findIndex(own => own.number === this.#label);
    if (step) this.#label = labels.at((place + step) % labels.length).number;
    else if (key in TOOL_KEYS) $("tools").querySelector(`[value=${TOOL_KEYS[key]}]`).click();
    else if (key === "[" || key === "]") $("brush").value = Number($("brush").value) + (key === "[" ? -4 : 4);
    else if (key === "escape") this.#lastDab = null;
    else return false;
    return true;
  }

  grab(start) {
    if (!this.#raster || !["brush", "eraser"].includes(this.tool)) return null;
    let last = start;
    app.dragging = true;
    const end = () => {
      app.dragging = false;
      if (this.#shown) this.#show(this.#shown); // which drops a stroke that was not saved
      app.render();
    };
    return {
      move: place => this.#raster?.stroke(last, (last = place), this.radius, this.#ink),
      drop: () => {
        this.#paint(() => {});
        end();
      },
      cancel: end,
    };
  }

  tap(place, reach, byKey) {
    if (this.tool === "outline") {
      const finish = corners => this.#paint(raster => raster.fillPolygon(corners, $("cut").checked ? 0 : this.#label));
      const advice = "Click on around the region. To close it, click its first point.";
      app.trace({ advice, action: "Close the outline", least: 3, closes: true, finish }).tap(place, reach);
    } else if (this.tool !== "move") {
      this.#paint(raster => raster.stroke((byKey && this.#lastDab) || place, place, this.radius, this.#ink));
      this.#lastDab = byKey ? place : null;
    }
  }

  render() {
    const { labels, colours, masks } = store.data, saved = masks[app.index], shown = this.#shown;
    if (!labels.some(label => label.number === this.#label)) this.#label = labels[0].number;
    renderList(labels.map(({ number, name }) => ({
      badge: number,
      colour: `rgb(${colours[number]})`,
      name,
      isCurrent: number === this.#label,
      choose: () => (this.#label = number),
      rename: own => this.#setLabels(labels.map(label => (label.number === number ? { number, name: own } : label))),
    })));
    // A proposal that is in sight stays as it is, while newer ones arrive.
    const isHeld = shown?.state === "proposed" && saved.state === "proposed";
    if (!isHeld && (shown?.digest !== saved.digest || shown.state !== saved.state)) this.#fetch();
  }

  get #ink() { return this.tool === "eraser" ? 0 : this.#label; }

  async #fetch() {
    if (this.#isFetching || !store.isSaved || store.trouble) return;
    const picture = app.index, before = this.#shown;
    this.#isFetching = true;
    const mask = await fetch(`mask/${picture}`).then(answer => answer.json(), () => ({ refusal: "the mask did not load" }));
    this.#isFetching = false;
    if (mask.refusal) return app.complain(new Error(mask.refusal), false);
    if (picture === app.index && before === this.#shown && !app.dragging) this.#show({ picture, ...mask });
    if (!before) app.render();
  }

  #show(mask) {
    this.#shown = mask;
    this.#raster = new Raster(SETTING.sizes[mask.picture], mask.runs);
    viewer.update();
  }

  #paint(work) {
    if (!this.#raster) return;
    work(this.#raster);
    this.#save("drawn");
  }

  #save(state) {
    const { picture, state: earlier, runs } = this.#shown;
    store.change([{ kind: "mask", picture, before: { state: earlier, runs }, after: { state, runs: this.#raster.runs } }]);
  }

  #changeTool() {
    app.tracing = this.#lastDab = null;
    app.render();
  }

  #setLabels(after) { store.change([{ kind: "labels", before: store.data.labels, after }]); }

  #addLabel() {
    const { labels } = store.data;
    let number = 1;
    while (labels.some(label => label.number === number)) number++;
    this.#label = number;
    this.#setLabels([...labels, { number, name: `label ${number}` }]);
  }

  #draw(pen) {
    if (this.#raster) pen.drawImage(this.#raster.picture(viewer, store.data.colours), 0, 0);
    const place = viewer.crosshair ?? viewer.pointer;
    if (!place || !["brush", "eraser"].includes(this.tool)) return;
    const { x, y } = viewer.toScreen(place);
    pen.beginPath();
    pen.arc(x, y, this.radius * viewer.zoom, 0, 2 * Math.PI);
    strokeBoldly(pen, "white", 1);
  }
}
