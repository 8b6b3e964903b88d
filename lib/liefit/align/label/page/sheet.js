// One landmark on every picture, side by side, with the likeliest strays first.

const CELL = { width: 140, height: 170 }; // the least CSS pixels of a close-up, with its caption

class Sheet {
  k = 0;
  page = 0;
  #order = [];
  #cells = [];

  get pages() { return Math.max(1, Math.ceil(this.#order.length / this.#perPage)); }

  get #perPage() {
    const { width, height } = $("sheet").getBoundingClientRect();
    const columns = Math.max(2, Math.floor(width / CELL.width));
    const rows = Math.max(2, Math.floor(height / CELL.height));
    $("sheet").style.gridTemplate = `repeat(${rows}, 1fr) / repeat(${columns}, 1fr)`;
    return columns * rows - 1; // the first cell is the example
  }

  open(k) {
    const { cells } = store.data;
    const doubt = picture => (isSettled(cells[picture][k]) ? -1 : cells[picture][k].error / this.#length(picture));
    const doubts = cells.map((row, picture) => (isPlaced(row[k]) ? doubt(picture) : null));
    this.k = k;
    this.#order = [...cells.keys()].filter(own => doubts[own] !== null).sort((a, b) => doubts[b] - doubts[a]);
    this.turnTo(0);
  }

  turnTo(page) {
    landmarks.held.clear();
    this.page = clamp(page, 0, this.pages - 1);
    const example = landmarks.example(this.k), count = this.#perPage;
    const shown = this.#order.slice(this.page * count, (this.page + 1) * count);
    const reference = store.data.cells[example ?? shown[0]];
    const chosen = example === undefined ? shown : [example, ...shown.filter(own => own !== example)];
    this.#cells = chosen.map(picture => this.#cell(picture, reference, picture === example));
    $("sheet").replaceChildren(...this.#cells.map(cell => cell.figure));
    this.zoom();
  }

  zoom() {
    for (const { viewer, points, reference } of this.#cells) {
      closeUp(viewer, points, this.k, reference, CLOSE_UP / 2 ** $("closeness").value);
    }
  }

  render() {
    const haveArrived = store.data.cells.filter(row => isPlaced(row[this.k])).length > this.#order.length;
    if (haveArrived && this.pages === 1) this.open(this.k);
    for (const { viewer, picture } of this.#cells) {
      const cell = landmarks.row(picture)[this.k];
      viewer.update({ marks: isPlaced(cell) ? [landmarks.mark(cell)] : [] });
    }
    $("sheet").ariaBusy = this.#cells.some(cell => !cell.isLoaded);
    $("sheet-page").textContent = `Sheet ${this.page + 1} of ${this.pages}`;
  }

  /** Accept all that can be seen, and go to the next sheet that has any proposal. */
  accept() {
    if (this.#cells.some(cell => !cell.isLoaded)) return;
    const seen = this.#cells.filter(cell => cell.viewer.layers.length);
    store.change(seen.flatMap(({ picture }) => landmarks.accepting(picture, [this.k])));
    const { titles, cells } = store.data;
    const later = titles.map((_, step) => (this.k + step) % titles.length);
    const next = later.find(k => cells.some(row => row[k].state === "proposed"));
    if (next !== undefined) app.editor.select(next);
  }

  #length(picture) {
    const { width, height } = boxAround(store.data.cells[picture].filter(isPlaced), 0, 1);
    return Math.max(width, height);
  }

  #cell(picture, reference, isExample) {
    const { k } = this, name = SETTING.names[picture], points = landmarks.row(picture);
    const canvas = element("canvas", { tabIndex: 0, role: "application", ariaLabel: `Close-up of ${name}` });
    const caption = element("button", { title: name, onclick: () => app.open(picture) }, isExample ? `Example: ${name}` : name);
    const figure = element("figure", { className: isExample ? "example" : "" }, canvas, caption);
    const viewer = new Viewer(canvas, true), cell = { picture, figure, viewer, points, reference, isLoaded: false };
    viewer.tool = {
      grab: start => viewer.marks[0] && landmarks.drag(viewer, viewer.marks[0], picture, k, start),
      tap: (place, reach) => {
        if (pictures.holds(picture, place, reach)) store.change([landmarks.setting(picture, k, "clicked", place)]);
      },
      nudge: step => viewer.marks[0] && landmarks.nudge(picture, k, step),
    };
    canvas.addEventListener("keydown", ({ key }) => {
      if (key === "Delete" || key === "Backspace") store.change([landmarks.setting(picture, k, "absent")]);
    });
    pictures.around(picture, points).then(layer => viewer.update({ layers: layer ? [layer] : [] }), app.complain).then(() => {
      cell.isLoaded = true;
      app.render();
    });
    return cell;
  }
}
