// Items as { height, width, planes }, with values from 0 to 1; or as { values }, for vectors.

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const scaled = (plane, factor) => plane.map(v => v * factor);
const dot = (a, b) => a.reduce((sum, v, i) => sum + v * b[i], 0);

function extent(values) {
  let low = Infinity, high = -Infinity;
  for (let i = 0; i < values.length; i++) {
    low = Math.min(low, values[i]);
    high = Math.max(high, values[i]);
  }
  return [low, high];
}

function bufferOf(text) {
  const characters = atob(text), bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes.buffer;
}

function unpack({ shape, scale, width, bytes }) {
  const stored = new { 1: Int8Array, 2: Int16Array, 4: Float32Array }[width](bufferOf(bytes));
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
  // A photo may cover only a part of its view.
  const { size: [height, width], corner } = item.view ?? { size: [item.height, item.width], corner: [0, 0] };
  [canvas.width, canvas.height] = [width, height];
  canvas.classList.toggle("coarse", Math.max(width, height) <= 20);
  pen.fillStyle = "#777";
  pen.fillRect(0, 0, width, height);
  pen.putImageData(pixelsOf(item), ...corner);
}

function pixelsOf(item) {
  const { height, width, planes } = item, image = new ImageData(width, height);
  image.data.fill(255);
  for (let shade = 0; shade < 3; shade++) {
    const plane = planes.length === 1 || planes.length === 3
      ? planes[shade % planes.length]
      : planes.reduce((sum, own, c) => addTo(sum, own, item.hues[c][shade]), new Float32Array(width * height));
    for (let i = 0; i < plane.length; i++) image.data[4 * i + shade] = 255 * plane[i];
  }
  return image;
}
