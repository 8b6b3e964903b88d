// Items as { height, width, planes }, with values from 0 to 1; or as { values }, for vectors.

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const extent = values => values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

function bufferOf(text) {
  const characters = atob(text), bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes.buffer;
}

function unpack({ shape, scale, width, bytes }) {
  const stored = new (width === 4 ? Float32Array : Int16Array)(bufferOf(bytes));
  const values = new Float32Array(stored).map(v => v * scale), size = values.length / shape[0];
  return { shape, values, at: i => values.subarray(i * size, (i + 1) * size) };
}

function addTo(sum, values, weight) {
  for (let i = 0; weight && i < sum.length; i++) sum[i] += weight * values[i];
  return sum;
}

// The part of a picture at (left, top), as planes. Transparent pixels lie on white.
function planesOf(picture, left, top, width, height, channels, size = [height, width]) {
  const pen = new OffscreenCanvas(size[1], size[0]).getContext("2d", { willReadFrequently: true });
  Object.assign(pen, { fillStyle: "white", imageSmoothingQuality: "high" });
  pen.fillRect(0, 0, size[1], size[0]);
  pen.drawImage(picture, left, top, width, height, 0, 0, size[1], size[0]);
  const bytes = pen.getImageData(0, 0, size[1], size[0]).data;
  return times(channels, c => new Float32Array(bytes.length / 4).map((_, i) => bytes[4 * i + c] / 255));
}

// A function from an index to a promise of that item. Sheets are decoded when first needed.
function itemSource(packed) {
  if (!packed.sheets) {
    const [mean, spread, codes, axes] = ["mean", "spread", "codes", "axes"].map(key => packed[key] && unpack(packed[key]));
    return async index => {
      const own = codes.at(index);
      const row = axes ? own.reduce((sum, code, j) => addTo(sum, axes.at(j), code), new Float32Array(packed.shape[0])) : own;
      return { values: row.map((v, j) => mean.values[j] + spread.values[j] * v) };
    };
  }
  const [height, width, channels] = packed.shape, { across } = packed, decoded = [];
  return async index => {
    const number = Math.floor(index / across ** 2), top = Math.floor(index / across) % across * height;
    decoded[number] ??= createImageBitmap(new Blob([bufferOf(packed.sheets[number].split(",")[1])]));
    const sheet = await decoded[number], column = index % across;
    const planes = channels === 3
      ? planesOf(sheet, column * width, top, width, height, 3)
      : times(channels, c => planesOf(sheet, (column * channels + c) * width, top, width, height, 1)[0]);
    return { height, width, planes, hues: packed.hues };
  };
}

// `range` is that of a vector's line.
function draw(canvas, item, range) {
  const pen = canvas.getContext("2d");
  if (item.values) {
    const [low, high] = range ?? extent(item.values), last = Math.max(1, item.values.length - 1);
    [canvas.width, canvas.height] = [480, 360];
    Object.assign(pen, { fillStyle: "#f6f6f6", strokeStyle: "#0072B2", lineWidth: canvas.matches(".thumb") ? 12 : 3 });
    pen.fillRect(0, 0, 480, 360);
    item.values.forEach((v, i) => pen.lineTo(16 + 448 * i / last, 344 - 328 * (v - low) / (high - low || 1)));
    return pen.stroke();
  }
  const { height, width, planes } = item, image = new ImageData(width, height);
  image.data.fill(255);
  for (let shade = 0; shade < 3; shade++) {
    const plane = planes.length === 1 || planes.length === 3
      ? planes[shade % planes.length]
      : planes.reduce((sum, own, c) => addTo(sum, own, item.hues[c][shade]), new Float32Array(width * height));
    for (let i = 0; i < plane.length; i++) image.data[4 * i + shade] = 255 * plane[i];
  }
  [canvas.width, canvas.height] = [width, height];
  canvas.classList.toggle("coarse", Math.max(width, height) <= 20);
  pen.putImageData(image, 0, 0);
}

// What follows mirrors warp/sampling.py and warp/filters.py. A size is [height, width].

function cubic(distance) {
  if (distance < 1) return (1.5 * distance - 2.5) * distance * distance + 1;
  return distance < 2 ? ((-0.5 * distance + 2.5) * distance - 4) * distance + 2 : 0;
}

// For each pixel of a line, the [source, weight] pairs that make it.
function resizing(nOut, nIn, start, stop) {
  const step = (stop - start) * nIn / nOut, width = Math.max(1, step), reach = Math.ceil(2 * width);
  return times(nOut, i => {
    const place = start * nIn + (i + 0.5) * step - 0.5;
    const taps = times(2 * reach + 1, j => Math.floor(place) + j - reach).map(tap => [clamp(tap, 0, nIn - 1), cubic(Math.abs(tap - place) / width)]);
    const total = taps.reduce((sum, [, weight]) => sum + weight, 0);
    return taps.filter(([, weight]) => weight).map(([tap, weight]) => [tap, weight / total]);
  });
}

function convolving(side, weights) {
  const reflected = i => (i = (i % (2 * side) + 2 * side) % (2 * side)) < side ? i : 2 * side - 1 - i;
  const total = weights.reduce((a, b) => a + b), reach = weights.length >> 1;
  return times(side, i => weights.map((weight, j) => [reflected(i + j - reach), weight / total]));
}

function filtered(plane, [height, width], down, across) {
  const wide = new Float32Array(height * across.length), out = new Float32Array(down.length * across.length);
  across.forEach((taps, x) => {
    for (const [tap, weight] of taps)
      for (let y = 0; y < height; y++) wide[y * across.length + x] += weight * plane[y * width + tap];
  });
  const row = (values, y) => values.subarray(y * across.length, (y + 1) * across.length);
  down.forEach((taps, y) => taps.forEach(([tap, weight]) => addTo(row(out, y), row(wide, tap), weight)));
  return out;
}

function resize(plane, from, to, [left, top, right, bottom] = [0, 0, 1, 1]) {
  return filtered(plane, from, resizing(to[0], from[0], top, bottom), resizing(to[1], from[1], left, right));
}

const convolved = (plane, size, weights) => filtered(plane, size, ...size.map(side => convolving(side, weights)));

function smoothed(plane, size, sigma) {
  const reach = Math.floor(4 * sigma + 0.5);
  return convolved(plane, size, times(2 * reach + 1, j => Math.exp(-0.5 * ((j - reach) / sigma) ** 2)));
}

// The heat kernel on a grid, from its cosine transform.
function diffused(plane, size, time) {
  const reach = Math.ceil(4 * Math.sqrt(2 * time)) + 1, angles = times(4 * reach, i => Math.PI * (i + 0.5) / (4 * reach));
  const weight = lag => angles.reduce((sum, w) => sum + Math.exp(-time * (2 - 2 * Math.cos(w))) * Math.cos(lag * w), 0);
  return convolved(plane, size, times(2 * reach + 1, j => weight(j - reach)));
}

function resample(planes, [height, width], [down, across]) {
  const moved = planes.map(plane => new Float32Array(plane.length));
  const columns = new Int32Array(4), rows = new Int32Array(4), byColumn = new Float32Array(4), byRow = new Float32Array(4);
  for (let y = 0, at = 0; y < height; y++)
    for (let x = 0; x < width; x++, at++) {
      const row = clamp(y + down[at], 0, height - 1), column = clamp(x + across[at], 0, width - 1);
      for (let j = 0; j < 4; j++) {
        const above = (row | 0) + j - 1, before = (column | 0) + j - 1;
        byRow[j] = cubic(Math.abs(above - row));
        byColumn[j] = cubic(Math.abs(before - column));
        rows[j] = clamp(above, 0, height - 1) * width;
        columns[j] = clamp(before, 0, width - 1);
      }
      for (let c = 0; c < planes.length; c++) {
        const plane = planes[c];
        let value = 0;
        for (let i = 0; i < 4; i++)
          for (let j = 0; j < 4; j++) value += byRow[i] * byColumn[j] * plane[rows[i] + columns[j]];
        moved[c][at] = value;
      }
    }
  return moved;
}

function compose(first, second, [height, width]) {
  const both = first.map(plane => plane.slice());
  for (let y = 0, at = 0; y < height; y++)
    for (let x = 0; x < width; x++, at++) {
      const row = clamp(y + first[0][at], 0, height - 1), column = clamp(x + first[1][at], 0, width - 1);
      const down = row - (row | 0), across = column - (column | 0), corner = (row | 0) * width + (column | 0);
      const right = across ? 1 : 0, below = down ? width : 0;
      for (let axis = 0; axis < 2; axis++) {
        const plane = second[axis];
        const upper = plane[corner] + across * (plane[corner + right] - plane[corner]);
        const lower = plane[corner + below] + across * (plane[corner + below + right] - plane[corner + below]);
        both[axis][at] += upper + down * (lower - upper);
      }
    }
  return both;
}
