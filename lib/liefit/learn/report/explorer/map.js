// The embedding: every item at two of its coordinates.

const RAMP = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];  // viridis

function ramp(share) {
  const place = share * (RAMP.length - 1), below = Math.min(place | 0, RAMP.length - 2);
  return `rgb(${RAMP[below].map((v, c) => Math.round(v + (place - below) * (RAMP[below + 1][c] - v)))})`;
}

function unpackColumn(column) {
  const codes = new (column.width === 1 ? Uint8Array : Uint32Array)(bufferOf(column.bytes));
  if (column.colours) return { ...column, codes };
  const [low, high] = extent(column.numbers.filter(v => v !== null));
  return { ...column, codes, low, high, colours: column.numbers.map(v => v === null ? "#bbbbbb" : ramp((v - low) / (high - low || 1))) };
}

class Scatter {
  constructor(canvas, coordinates) {
    Object.assign(this, { canvas, coordinates, dots: document.createElement("canvas") });
  }

  // `lit` is the code of the class to highlight, or -1.
  plot([across, up], titles, column, lit) {
    const { clientWidth: width, clientHeight: height } = this.canvas, [count, K] = this.coordinates.shape;
    const margin = { left: 46, bottom: 40, other: 10 }, pen = this.dots.getContext("2d");
    for (const canvas of [this.canvas, this.dots]) [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: "12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle", strokeStyle: "#eee", fillStyle: "#444" });
    const spans = [[margin.left, width - margin.other], [height - margin.bottom, margin.other]];
    [this.xs, this.ys] = [across, up].map((k, axis) => {
      const values = times(count, i => k < 0 ? i : this.coordinates.values[i * K + k]), [low, high] = extent(values);
      const [start, stop] = spans[axis], place = v => start + (stop - start) * (v - low) / (high - low || 1);
      const decade = 10 ** Math.floor(Math.log10(high - low || 1)), step = [0.2, 0.5, 1, 2].map(f => f * decade).find(s => (high - low) / s <= 7);
      for (let tick = Math.ceil(low / step); tick * step <= high; tick++) {
        const at = place(tick * step), label = String(+(tick * step).toPrecision(6));
        axis ? pen.strokeRect(margin.left, at, width, 0) : pen.strokeRect(at, 0, 0, height - margin.bottom);
        axis ? pen.fillText(label, margin.left - 14, at, 26) : pen.fillText(label, at, height - margin.bottom + 12);
      }
      return values.map(place);
    });
    pen.fillText(titles[0], (width + margin.left) / 2, height - 10, width - margin.left);
    pen.rotate(-Math.PI / 2);
    pen.fillText(titles[1], (margin.bottom - height) / 2, 10, height - margin.bottom);
    pen.rotate(Math.PI / 2);

    const side = clamp(260 / Math.sqrt(count), 2, 6), isLit = i => lit < 0 || column.codes[i] === lit;
    this.isLit = isLit;
    for (const bright of [false, true])
      for (let i = 0; i < count; i++) {
        if (isLit(i) !== bright) continue;
        pen.fillStyle = !bright ? "#ddd" : column ? column.colours[column.codes[i]] : "#0072B2";
        pen.fillRect(this.xs[i] - side / 2, this.ys[i] - side / 2, side, side);
      }
  }

  mark(index) {
    const pen = this.canvas.getContext("2d");
    pen.reset();
    pen.drawImage(this.dots, 0, 0);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.arc(this.xs[index], this.ys[index], 7, 0, 2 * Math.PI);
    for (const [strokeStyle, lineWidth] of [["white", 5], ["black", 2]]) Object.assign(pen, { strokeStyle, lineWidth }).stroke();
  }

  // With a direction, the nearest that lies that way; or -1. Only a highlighted one counts.
  nearest(x, y, [across, down] = [0, 0]) {
    let best = -1, least = Infinity;
    for (let i = 0; i < this.xs.length; i++) {
      const dx = this.xs[i] - x, dy = this.ys[i] - y, ahead = dx * across + dy * down;
      const cost = across || down ? (ahead > 0 ? ahead + 2 * Math.abs(dx * down + dy * across) : Infinity) : dx * dx + dy * dy;
      if (cost < least && this.isLit(i)) [best, least] = [i, cost];
    }
    return best;
  }
}
