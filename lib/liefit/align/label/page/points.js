// Clicking and correcting the landmarks of one picture.

const STATE_WORDS = { clicked: "clicked", checked: "checked", missing: "to click", absent: "missing" };

class PointEditor {
  selected = null; // the landmark that the keys act on
  aimed = false; // whether it was chosen, so that the next click moves it
  adding = false; // whether a click makes a new landmark
  sheet = new Sheet();
  #example = new Viewer($("example"), true);
  #shownExample = "";

  constructor() {
    $("add-landmarks").onclick = () => this.#startAdding();
    $("add-curve").onclick = () => this.#trace(null);
    $("retrace").onclick = () => this.#trace(landmarks.curveOf(this.target));
    $("space").onclick = () => this.#spaceEvenly(landmarks.curveOf(this.target));
    $("absent").onclick = () => this.#markAbsent(landmarks.curveOf(this.target) ?? [this.target]);
    $("all-absent").onclick = () => this.#markAbsent([...this.row.keys()]);
    $("remove").onclick = () => this.#remove();
    $("set-scale").onclick = measureRuler;
    $("show-names").onchange = () => app.render();
    $("closeness").oninput = () => this.sheet.zoom();
    $("sheet-back").onclick = () => this.turnSheet(-1);
    $("sheet-on").onclick = () => this.turnSheet(1);
    $("as-picture").onclick = () => app.open(app.index);
    $("as-sheet").onclick = () => this.#openSheet();
  }

  apply(data, change) { landmarks.apply(data, change); }
  get row() { return landmarks.row(app.index); }
  get isStarting() { return this.adding; }
  isDone(picture) { return store.data.titles.length > 0 && store.data.cells[picture].every(isSettled); }
  hasProposals(picture) { return store.data.cells[picture].some(cell => cell.state === "proposed"); }

  /** The landmark that a click would place, or else the selected one. */
  get target() {
    const missing = this.row.findIndex(cell => cell.state === "missing");
    return this.aimed || missing < 0 ? this.selected : missing;
  }

  get summary() {
    const { miss, pixels } = store.data.summary;
    if (miss === undefined) return "";
    return `Expected miss of the rest: ${(100 * miss).toFixed(1)}% of the length, or ${pixels.toFixed(1)} pixels`;
  }

  get advice() {
    const { titles } = store.data, { row, target } = this;
    if (app.showsSheet) return `Landmark ${titles[this.sheet.k]}: where a ring is not as in the example, click the right place.`;
    if (row[target]?.state === "missing") {
      return landmarks.curveOf(target) ? "Click along the curve, from its start to its end." : `Click landmark ${titles[target]}.`;
    }
    if (this.adding && !row.length) return "Click each landmark of this picture in turn. Scroll or pinch to zoom, and drag to move.";
    if (this.adding) return "Click the next landmark, or drag one to correct it. Press Done after the last.";
    if (this.aimed) return `Click where ${titles[target]} belongs, drag it, or nudge it with the arrow keys.`;
    return this.isDone(app.index) ? null : "Drag each ring that is wrong to its place, and then accept the picture.";
  }

  /** Start on the picture that has just been opened, and return the box to show. */
  open() {
    landmarks.held.clear();
    Object.assign(this, { selected: null, aimed: false, adding: app.isFirst });
    const placed = this.row.filter(isPlaced), whole = pictures.box(app.index);
    const isComplete = !this.adding && placed.length > 1 && !this.row.some(cell => cell.state === "missing");
    const box = isComplete && boxAround(placed, 0.2, 100);
    return box && Math.max(box.width / whole.width, box.height / whole.height) < 1 ? box : whole;
  }

  /** Accept what is shown, and tell whether the picture is done. */
  accept() {
    if (!this.row.length) return false;
    store.change(landmarks.accepting(app.index, [...this.row.keys()]));
    if (this.adding) store.propose();
    this.adding = false;
    if (!this.isDone(app.index)) app.complain(new Error("Some landmarks are not placed yet. Click them, or mark them as missing"));
    return this.isDone(app.index);
  }

  select(k) {
    Object.assign(this, { selected: k, aimed: k !== null });
    if (app.showsSheet) this.sheet.open(k ?? 0);
    else if (isPlaced(this.row[k])) viewer.reveal(this.row[k]);
    app.render();
  }

  turnSheet(step) {
    this.sheet.turnTo(this.sheet.page + step);
    app.render();
  }

  key(key) {
    const count = this.row.length, step = { n: 1, p: -1 }[key];
    if (step && count) this.select(((this.selected ?? (step > 0 ? -1 : 0)) + step + count) % count);
    else if (key === "c") (app.showsSheet ? $("as-picture") : $("as-sheet")).click();
    else if (app.showsSheet) return false;
    else if (key === "escape") this.select(null);
    else if (key === "delete" || key === "backspace") $("absent").click();
    else return false;
    return true;
  }

  grab(place, reach) {
    const mark = this.#markNear(place, reach);
    if (!mark) return null;
    const drag = landmarks.drag(viewer, mark, app.index, mark.k, place);
    const drop = () => {
      Object.assign(this, { selected: mark.k, aimed: false });
      drag.drop();
    };
    return { ...drag, drop };
  }

  tap(place, reach, byKey) {
    const { target, row } = this, near = this.#markNear(place, reach);
    const isMissing = row[target]?.state === "missing";
    if (near && !isMissing && !(this.aimed && near.k === target)) return this.select(near.k);
    if (isMissing && landmarks.curveOf(target)) return this.#trace(landmarks.curveOf(target)).tap(place, reach);
    if (!pictures.holds(app.index, place, reach)) return;
    let placed = target;
    if (isMissing || this.aimed) store.change([landmarks.setting(app.index, target, "clicked", place)]);
    else placed = this.adding ? landmarks.add(app.index, [place], false) : null;
    // The arrow keys then nudge a clicked point, but go on moving the keyboard's own crosshair.
    Object.assign(this, { selected: byKey ? null : placed, aimed: false });
    app.render();
  }

  nudge(step) {
    if (!isPlaced(this.row[this.selected])) return false;
    landmarks.nudge(app.index, this.selected, step);
    viewer.reveal(this.row[this.selected]);
    return true;
  }

  /** Return the viewer's markers and lines. */
  get drawing() {
    const { row } = this, { titles } = store.data;
    const marks = row.map((cell, k) => {
      const small = Boolean(landmarks.curveOf(k)), selected = k === this.selected;
      const isNamed = ($("show-names").checked || selected) && titles[k] !== `${k + 1}`;
      const text = small && !selected ? "" : `${k + 1}${isNamed ? ` ${titles[k]}` : ""}`;
      return landmarks.mark(cell, { k, small, selected, text });
    });
    const lines = curveColumns(store.data).map(columns => {
      return { places: smoothLine(columns.map(k => row[k]).filter(isPlaced)), colour: "#fff8" };
    });
    return { marks: marks.filter(isPlaced), lines };
  }

  render() {
    const { titles } = store.data;
    if (this.selected >= titles.length) Object.assign(this, { selected: null, aimed: false });
    if (!titles.length && (app.showsSheet || !this.adding)) return app.open(app.index);
    if (app.showsSheet && this.sheet.k >= titles.length) this.sheet.open(0);
    if (app.showsSheet) this.sheet.render();
    const target = app.showsSheet ? this.sheet.k : this.target;
    renderList(this.row.map((cell, k) => ({
      badge: k + 1,
      name: titles[k],
      note: app.showsSheet ? this.#leftToCheck(k) : (STATE_WORDS[cell.state] ?? (cell.error ? `±${Number(cell.error.toPrecision(2))} px` : "proposed")),
      kind: app.showsSheet ? "" : cell.check ? "check" : cell.state,
      isCurrent: k === target,
      choose: () => this.select(k),
      rename: after => this.#rename(titles[k], after),
    })));
    for (const id of ["absent", "remove"]) $(id).disabled = target === null;
    $("retrace").hidden = $("space").hidden = !landmarks.curveOf(target);
    $("add-landmarks").ariaPressed = this.adding;
    $("as-sheet").disabled = $("all-absent").disabled = !titles.length;
    $("scale").textContent = describeScale();
    this.#showExample(target);
  }

  #leftToCheck(k) {
    const count = store.data.cells.filter(row => !isSettled(row[k])).length;
    return count ? `${count} left` : "done";
  }

  #showExample(k) {
    const picture = k === null ? undefined : landmarks.example(k, app.index), points = store.data.cells[picture];
    const key = JSON.stringify([picture, points?.[k], store.data.titles[k], pictures.window]);
    if (key === this.#shownExample) return;
    this.#shownExample = key;
    this.#example.update({ layers: [], marks: [] });
    $("example-name").textContent = points
      ? `Landmark ${store.data.titles[k]} on ${SETTING.names[picture]}`
      : "Choose a landmark to see it on a picture that is done.";
    if (!points) return;
    closeUp(this.#example, points, k, points);
    pictures.around(picture, points).then(layer => {
      if (key === this.#shownExample && layer) this.#example.update({ layers: [layer], marks: [landmarks.mark(points[k])] });
    }, app.complain);
  }

  #markNear(place, reach) {
    const near = viewer.marks.filter(mark => distance(mark, place) < reach);
    return near.sort((a, b) => distance(a, place) - distance(b, place))[0];
  }

  #openSheet() {
    Object.assign(app, { showsSheet: true, tracing: null, isWaiting: false });
    if (this.adding) store.propose();
    this.adding = false;
    app.render();
    this.select(this.selected ?? 0);
  }

  #startAdding() {
    Object.assign(this, { adding: true, selected: null, aimed: false });
    store.proposing = false;
    app.render();
  }

  #rename(before, after) {
    const isTaken = store.data.titles.some(own => own !== before && own.toLowerCase() === after.toLowerCase());
    if (isTaken) app.complain(new Error("Two landmarks cannot have the same name"));
    else store.change([{ kind: "title", before, after }]);
  }

  #markAbsent(columns) {
    store.change(columns.map(k => landmarks.setting(app.index, k, "absent")));
    this.aimed = false;
    app.render();
  }

  #remove() {
    const k = app.showsSheet ? this.sheet.k : this.target;
    Object.assign(this, { selected: null, aimed: false });
    landmarks.remove(k);
    if (app.showsSheet) this.select(0);
  }

  /** Trace the curve that has these `columns` again, or a new one. */
  #trace(columns) {
    const count = () => clamp(Math.round($("curve-count").value) || 10, 3, 200);
    const finish = clicks => {
      if (columns) this.#spaceEvenly(columns, clicks);
      else landmarks.add(app.index, evenlySpaced(clicks, count()), true);
    };
    Object.assign(this, { selected: null, aimed: false });
    const advice = "Click along the curve, from its start to its end, and then finish it.";
    return app.trace({ advice, action: "Finish the curve", least: 2, finish, line: smoothLine });
  }

  #spaceEvenly(columns, clicks = columns.map(k => this.row[k]).filter(isPlaced)) {
    const places = clicks.length > 1 ? evenlySpaced(clicks, columns.length) : [];
    store.change(places.map((place, step) => landmarks.setting(app.index, columns[step], "clicked", place)));
  }
}
