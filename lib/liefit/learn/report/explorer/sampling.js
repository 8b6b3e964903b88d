// Mirrors imaging/sampling.py and imaging/filters.py. A size is [height, width].

// A box is [left, top, right, bottom], in shares of a picture.
const WHOLE = [0, 0, 1, 1];
const within = (outer, box) => box.map((share, i) => outer[i % 2] + share * (outer[i % 2 + 2] - outer[i % 2]));
const inverse = box => WHOLE.map((share, i) => (share - box[i % 2]) / (box[i % 2 + 2] - box[i % 2]));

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

function resize(plane, from, to, [left, top, right, bottom] = WHOLE) {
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
