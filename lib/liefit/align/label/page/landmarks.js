// The landmarks as the page holds them, and the changes that it makes to them.

const NO_POINT = { x: null, y: null, error: null, state: "missing", check: false };
const isSettled = ({ state }) => ["clicked", "checked", "absent"].includes(state);

const landmarks = {
  held: new Map(), // the proposals in sight, which stay as they are while newer ones arrive
  heldTitles: "",

  apply(data, { kind, picture, title, before, after }) {
    if (kind === "point" && data.titles.includes(title)) data.cells[picture][data.titles.indexOf(title)] = after;
    if (kind === "scale") data.scales[picture] = after;
    if (kind === "title") data.titles = data.titles.map(own => (own === before ? after : own));
    if (kind === "scheme") {
      data.cells = data.cells.map(row => after.titles.map(own => row[data.titles.indexOf(own)] ?? NO_POINT));
      Object.assign(data, after);
    }
  },

  /** Return a picture's points as they are shown. */
  row(picture) {
    const titles = store.data.titles.join("\n");
    if (titles !== this.heldTitles) Object.assign(this, { held: new Map(), heldTitles: titles });
    return store.data.cells[picture].map((cell, k) => {
      const key = `${picture} ${k}`;
      if (cell.state === "proposed" && !this.held.has(key)) this.held.set(key, cell);
      return isSettled(cell) ? cell : (this.held.get(key) ?? cell);
    });
  },

  /** Return an annotated picture that has this landmark; another than `picture` if there is one. */
  example(k, picture) {
    const { examples, cells } = store.data;
    const having = examples.filter(own => isSettled(cells[own][k]) && isPlaced(cells[own][k]));
    return having.find(own => own !== picture) ?? having[0];
  },

  curveOf(k) { return curveColumns(store.data).find(columns => columns.includes(k)); },

  mark(cell, more) { return { x: cell.x, y: cell.y, kind: cell.check ? "check" : cell.state, ...more }; },

  setting(picture, k, state, place = {}) {
    const after = { ...NO_POINT, state, ...(isPlaced(place) && pictures.within(picture, place)) };
    return { kind: "point", picture, title: store.data.titles[k], before: this.row(picture)[k], after };
  },

  /** Return the changes that accept the proposals among these points. */
  accepting(picture, columns) {
    const row = this.row(picture);
    return columns.filter(k => row[k].state === "proposed").map(k => this.setting(picture, k, "checked", row[k]));
  },

  /** Add one landmark after the others, or a curve after the other curves. */
  add(picture, places, isCurve) {
    const { titles, curves } = store.data;
    const named = number => places.map((_, k) => (isCurve ? `curve ${number}.${k + 1}` : `${number}`));
    const start = isCurve ? titles.length : (curveColumns(store.data)[0]?.[0] ?? titles.length);
    let number = 1 + (isCurve ? curves.length : start);
    while (named(number).some(title => titles.includes(title))) number++;
    const after = {
      titles: [...titles.slice(0, start), ...named(number), ...titles.slice(start)],
      curves: isCurve ? [...curves, places.length] : curves,
    };
    const clicks = named(number).map((title, k) => {
      const clicked = { ...NO_POINT, state: "clicked", ...pictures.within(picture, places[k]) };
      return { kind: "point", picture, title, before: NO_POINT, after: clicked };
    });
    store.change([{ kind: "scheme", before: { titles, curves }, after }, ...clicks]);
    return start;
  },

  /** Remove a landmark, or the whole curve that it lies on, from every picture. */
  remove(k) {
    const { titles, curves, cells } = store.data, columns = this.curveOf(k) ?? [k];
    const removals = cells.flatMap((row, picture) =>
      columns.filter(own => isSettled(row[own])).map(own => this.setting(picture, own, "missing")));
    const after = {
      titles: titles.filter((_, own) => !columns.includes(own)),
      curves: curveColumns(store.data).filter(own => !own.includes(k)).map(own => own.length),
    };
    store.change([...removals, { kind: "scheme", before: { titles, curves }, after }]);
  },

  /** Return a viewer's drag of one point, which keeps its distance from the pointer. */
  drag(viewer, mark, picture, k, start) {
    const [across, down] = [mark.x - start.x, mark.y - start.y];
    let place = mark;
    app.dragging = true;
    const end = () => {
      app.dragging = false;
      app.render();
    };
    return {
      move: ({ x, y }) => {
        place = Object.assign(mark, { x: x + across, y: y + down, kind: "clicked" });
        viewer.update();
      },
      drop: () => {
        store.change([this.setting(picture, k, "clicked", place)]);
        end();
      },
      cancel: end,
    };
  },

  nudge(picture, k, step) {
    const { x, y } = this.row(picture)[k];
    store.change([this.setting(picture, k, "clicked", { x: x + step.x, y: y + step.y })], `${picture} ${k}`);
  },
};
