// Tools that collect several clicks before they change anything: a curve, a ruler, an outline.

class Tracing {
  clicks = [];

  /** `finish(clicks)` is called with at least `least` clicks, and by itself at `most`. */
  constructor({ advice, action, least, most = Infinity, finish, line = places => places, closes = false }) {
    Object.assign(this, { advice, action, least, most, finish, line, closes });
  }

  get marks() { return this.clicks.map(place => ({ ...place, kind: "clicked", small: true })); }
  get lines() { return [{ places: this.line(this.clicks), colour: "white" }]; }

  tap(place, reach) {
    const isBack = this.closes && this.clicks.length >= this.least && distance(place, this.clicks[0]) < reach;
    if (!isBack) this.clicks.push(place);
    if (isBack || this.clicks.length === this.most) this.end();
    app.render();
  }

  end() {
    if (this.clicks.length < this.least) return;
    app.tracing = null;
    this.finish(this.clicks);
  }
}

function measureRuler() {
  const finish = ([from, to]) => {
    const pixels = Math.hypot(to.x - from.x, (to.y - from.y) * SETTING.aspects[app.index]);
    if (!pixels) return;
    $("ruler-pixels").textContent = pixels.toFixed(1);
    $("ruler-form").onsubmit = ({ submitter }) => {
      const after = (Number($("ruler-length").value.replace(",", ".")) * $("ruler-unit").value) / pixels;
      const chosen = { all: [...SETTING.names.keys()], one: [app.index] }[submitter.value] ?? [];
      const { scales } = store.data;
      if (after > 0) store.change(chosen.map(picture => ({ kind: "scale", picture, before: scales[picture], after })));
    };
    $("ruler").showModal();
  };
  app.trace({ advice: "Click two marks of the ruler, as far apart as you can.", least: 2, most: 2, finish });
}

function describeScale() {
  const { scales } = store.data, scale = scales[app.index], lacking = scales.filter(own => !own).length;
  const own = scale ? `A pixel is ${scale.toPrecision(4)} mm wide.` : "No scale yet.";
  const isMixed = lacking && lacking < scales.length;
  return isMixed ? `${own} ${lacking} of ${scales.length} pictures still need one.` : own;
}
