// A mask as a number for each pixel: painting on it, showing it, and its runs for the server.

const FILL_OPACITY = 70; // of 255

class Raster {
  constructor([width, height], runs) {
    Object.assign(this, { width, height, pixels: new Uint8Array(width * height) });
    let start = 0;
    for (const [number, count] of runs) this.pixels.fill(number, start, (start += count));
  }

  get runs() {
    const { pixels } = this, runs = [];
    for (let start = 0, end = 1; start < pixels.length; end++) {
      if (pixels[end] === pixels[start]) continue;
      runs.push([pixels[start], end - start]);
      start = end;
    }
    return runs;
  }

  /** Paint the pixels whose centres lie inside an outline. */
  fillPolygon(corners, number) {
    const { top, height } = boxAround(corners);
    for (let y = Math.ceil(top); y <= top + height; y++) {
      const crossings = corners.flatMap((a, k) => {
        const b = corners.at(k - 1);
        return a.y <= y === b.y <= y ? [] : [a.x + ((y - a.y) / (b.y - a.y)) * (b.x - a.x)];
      });
      crossings.sort((a, b) => a - b);
      for (let k = 0; k < crossings.length; k += 2) this.#fillRow(y, crossings[k], crossings[k + 1], number);
    }
  }

  /** Paint what a round brush covers on its way between two places. */
  stroke(from, to, radius, number) {
    for (const { x, y } of [from, to]) {
      for (let row = Math.ceil(y - radius); row <= y + radius; row++) {
        const half = Math.sqrt(Math.max(0, radius ** 2 - (row - y) ** 2));
        this.#fillRow(row, x - half, x + half, number);
      }
    }
    const share = radius / (distance(from, to) || 1), across = share * (to.y - from.y), down = share * (from.x - to.x);
    const beside = ({ x, y }, way) => ({ x: x + way * across, y: y + way * down });
    this.fillPolygon([beside(from, 1), beside(to, 1), beside(to, -1), beside(from, -1)], number);
  }

  /** Return a canvas with what a viewer shows of the mask: faint regions, with strong outlines. */
  picture(viewer, colours) {
    const [width, height] = [Math.ceil(viewer.size.width), Math.ceil(viewer.size.height)];
    const { a: zoom, e: left, f: top } = viewer.matrix;
    const sources = (count, start) => Int32Array.from({ length: count }, (_, k) => Math.round((k + 0.5 - start) / zoom));
    const [columns, rows] = [sources(width, left), sources(height, top)], shown = new Uint8Array(width * height);
    for (let y = 0; y < height; y++) {
      if (rows[y] < 0 || rows[y] >= this.height) continue;
      const row = this.pixels.subarray(rows[y] * this.width, (rows[y] + 1) * this.width);
      for (let x = 0; x < width; x++) {
        if (columns[x] >= 0 && columns[x] < this.width) shown[y * width + x] = row[columns[x]];
      }
    }
    const image = new ImageData(width, height), { data } = image;
    for (let k = 0; k < shown.length; k++) {
      const own = shown[k];
      if (!own) continue;
      const isInside = shown[k - 1] === own && shown[k + 1] === own && shown[k - width] === own && shown[k + width] === own;
      for (let channel = 0; channel < 3; channel++) data[4 * k + channel] = colours[own][channel];
      data[4 * k + 3] = isInside ? FILL_OPACITY : 255;
    }
    const canvas = element("canvas", { width, height });
    canvas.getContext("2d").putImageData(image, 0, 0);
    return canvas;
  }

  #fillRow(y, from, to, number) {
    if (y < 0 || y >= this.height) return;
    const [start, end] = [Math.ceil(from), Math.ceil(to)].map(x => y * this.width + clamp(x, 0, this.width));
    this.pixels.fill(number, start, end);
  }
}
