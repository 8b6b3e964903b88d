// The library's `move`, for one item. Each maker returns (item, strengths, looks, coordinates) => item.

const scaled = (plane, factor) => plane.map(v => v * factor);

// Mirrors warp/editor.py, warp/fields.py, warp/colour.py and warp/appearance.py.
function warpMover(model) {
  const { lens } = model, grid = lens.size, [left, top, right, bottom] = lens.box;
  const outward = [-left / (right - left), -top / (bottom - top), (1 - left) / (right - left), (1 - top) / (bottom - top)];
  const [DOWN, ACROSS, LIGHT, THICKNESS, BLUR] = times(5, i => i);
  const fields = model.fields.map(field => field.map(plane => plane && unpack(plane).values));
  const fade = unpack(model.fade).values, looks = model.looks && unpack(model.looks);
  const blank = () => new Float32Array(grid[0] * grid[1]);
  const acts = (strengths, part) => fields.some((field, k) => field[part] && strengths[k]);
  const summed = (strengths, part) => fields.reduce((sum, field, k) => addTo(sum, field[part], field[part] && strengths[k]), blank());
  const motion = strengths => flow([DOWN, ACROSS].map(part => scaled(summed(strengths, part), -1)));

  function flow(velocity) {
    const step = velocity.map(plane => scaled(plane, 0.5 ** model.halvings)), half = step.map(plane => scaled(plane, 0.5));
    let displacement = compose(half, step, grid).map((plane, axis) => addTo(plane, half[axis], -1));
    for (let i = 0; i < model.halvings; i++) displacement = compose(displacement, displacement, grid);
    return displacement;
  }

  function seenOf({ height, width, planes }) {
    const small = planes.map(plane => resize(plane, [height, width], grid, lens.box).map(v => Math.max(v, 0) / lens.peak));
    const luma = () => small.reduce((sum, plane, c) => addTo(sum, plane, [0.299, 0.587, 0.114][c]), blank());
    return model.shape[2] === 1 && small.length === 3 ? [luma()] : small;
  }

  function shapeOf(seen) {
    if (lens.ground) return blank().map((_, i) => Math.hypot(...seen.map((plane, c) => plane[i] - lens.ground[c])));
    const brightness = seen.reduce((sum, plane) => addTo(sum, plane, 1 / seen.length), blank());
    const sigma = model.contrastRadius * Math.max(...grid), detail = addTo(brightness.slice(), smoothed(brightness, grid, sigma), -1);
    const deviation = smoothed(detail.map(v => v * v), grid, sigma).map(Math.sqrt);
    const floor = deviation.reduce((a, b) => a + b) / deviation.length / 2 + 1e-4;
    return detail.map((v, i) => v / (deviation[i] + floor));
  }

  function normals(shape) {
    const soft = smoothed(shape, grid, model.normalBlur), [same, slope] = [
      side => times(side, i => [[i, 1]]),
      side => times(side, i => [[Math.max(i - 1, 0), -0.5], [Math.min(i + 1, side - 1), 0.5]]),
    ];
    const slopes = [filtered(soft, grid, slope(grid[0]), same(grid[1])), filtered(soft, grid, same(grid[0]), slope(grid[1]))];
    const squares = soft.map((_, i) => slopes[0][i] ** 2 + slopes[1][i] ** 2), floor = model.faintEdge ** 2 * extent(squares)[1] + 1e-20;
    return slopes.map(plane => plane.map((v, i) => v / Math.sqrt(squares[i] + floor)));
  }

  function withinHeadroom(gain, item, displacement) {
    item.brightest ??= seenOf({ ...item, planes: [item.planes.reduce((most, plane) => most.map((v, i) => Math.max(v, plane[i])))] })[0];
    const squares = item.brightest.map(v => (v * Math.min(1, lens.peak)) ** 2);
    const [fourth, second] = [squares.map(v => v * v), squares].map(plane => smoothed(plane, grid, model.region * Math.max(...grid)));
    const [levels] = resample([fourth.map((v, i) => Math.sqrt(v / (second[i] + 1e-9)))], grid, displacement);
    return gain.map((log, i) => {
      const level = clamp(levels[i], 1e-3, 0.99), knee = Math.max(level, model.knee), excess = level * Math.exp(log) - knee;
      return excess > 0 && log > 0 ? Math.log((knee + excess / (1 + excess / (1 - knee))) / level) : log;
    });
  }

  function lookGains(strengths, amounts, coordinates) {
    const [, channels, ...size] = looks.shape, area = size[0] * size[1];
    const sum = amounts.reduce((sum, amount, k) => addTo(sum, looks.at(k), amount), new Float32Array(channels * area));
    const way = compose(motion(strengths), motion(coordinates.map((v, k) => model.steered[k] ? 0 : v)), grid);
    const carrying = way.map((plane, axis) => resize(scaled(plane, size[axis] / grid[axis]), grid, size));
    return [resample(times(channels, c => sum.subarray(c * area, (c + 1) * area)), size, carrying), size];
  }

  function tinted(planes, strengths, white) {
    if (model.tints?.[0][0].length !== planes.length) return planes;
    const [even, stain] = [0, 1].map(part => planes.map((_, c) => model.tints.reduce((sum, tint, k) => sum + strengths[k] * tint[part][c], 0)));
    if (![...even, ...stain].some(Boolean)) return planes;
    const level = i => planes.reduce((product, plane) => product * Math.max(plane[i], 0) / lens.peak, 1) ** (1 / planes.length);
    const darkness = planes[0].map((_, i) => 1 - Math.min(level(i), 1));
    return planes.map((plane, c) => plane.map((v, i) => Math.min(v * Math.exp(even[c] + stain[c] * darkness[i]), white)));
  }

  return (item, strengths, withLooks, coordinates) => {
    const size = [item.height, item.width], spread = (plane, from = grid) => resize(plane, from, size, outward);
    const zoom = [size[0] * (bottom - top) / grid[0], size[1] * (right - left) / grid[1]];
    const seen = item.seen ??= seenOf(item), own = item.extent ??= extent(item.planes.flatMap(extent));
    const white = Math.max(own[1], 1, lens.peak);
    let planes = tinted(item.planes, strengths, white), displacement = motion(strengths);
    const [lowest, highest] = planes === item.planes ? own : extent(planes.flatMap(extent));
    if (acts(strengths, THICKNESS)) {
      const radii = summed(strengths, THICKNESS);
      displacement = compose(displacement, flow(normals(shapeOf(seen)).map(plane => plane.map((v, i) => v * radii[i]))), grid);
    }
    if (acts(strengths, BLUR)) {
      const time = summed(strengths, BLUR)[(grid[0] >> 1) * grid[1] + (grid[1] >> 1)] * ((zoom[0] + zoom[1]) / 2) ** 2, within = spread(fade);
      planes = planes.map(plane => diffused(plane, size, Math.abs(time)).map((v, i) => plane[i] + within[i] * Math.sign(time) * (v - plane[i])));
    }
    const gain = acts(strengths, LIGHT) && spread(withinHeadroom(summed(strengths, LIGHT), item, displacement)).map(Math.exp);
    planes = resample(planes, size, displacement.map((plane, axis) => spread(scaled(plane, zoom[axis]))));
    for (const plane of planes)
      for (let i = 0; i < plane.length; i++) plane[i] = Math.min(clamp(plane[i], lowest, highest) * (gain ? gain[i] : 1), white);
    const amounts = strengths.map((strength, k) => withLooks || model.steered[k] ? strength : 0);
    if (looks && amounts.some(Boolean)) {
      const [gains, from] = lookGains(strengths, amounts, coordinates);
      planes = planes.map((plane, c) => spread(gains[c % gains.length], from)
        .map((log, i) => clamp(plane[i] + Math.expm1(log) * (plane[i] + model.lookFloor * lens.peak), 0, white)));
    }
    return { ...item, planes };
  };
}

// Mirrors families/flow.py, on an item's values in row-major order.
function linearMover(model) {
  const weights = unpack(model.weights), [basis, anchors] = [model.basis, model.anchors].map(own => own && unpack(own));
  const [height, width, channels] = model.shape;

  function product(matrix, x) {
    return new Float32Array(matrix.length / x.length).map((_, row) => {
      let sum = 0;
      for (let j = 0, at = row * x.length; j < x.length; j++) sum += matrix[at + j] * x[j];
      return sum;
    });
  }

  function stencil(combined, x) {
    const out = new Float32Array(x.length);
    for (let j = 0; j < 9; j++)
      for (let y = 0, at = 0; y < height; y++)
        for (let column = 0; column < width; column++) {
          const source = (clamp(y + (j / 3 | 0) - 1, 0, height - 1) * width + clamp(column + j % 3 - 1, 0, width - 1)) * channels;
          for (let c = 0; c < channels; c++, at++) out[at] += combined[j * x.length + at] * x[source + c];
        }
    return out;
  }

  function field(combined, x) {
    if (model.kind === "stencil") return stencil(combined, x);
    const point = basis ? product(basis.values, x) : x;
    const nearness = j => Math.exp(-anchors.at(j).reduce((sum, v, i) => sum + (v - point[i]) ** 2, 0) / (2 * model.width ** 2));
    const tangent = product(combined, anchors ? times(anchors.shape[0], nearness) : point);
    return basis ? tangent.reduce((sum, v, j) => addTo(sum, basis.at(j), v), new Float32Array(x.length)) : tangent;
  }

  function follow(x, strengths) {
    const combined = strengths.reduce((sum, strength, k) => addTo(sum, weights.at(k), strength), new Float32Array(weights.at(0).length));
    const steps = Math.ceil(strengths.reduce((sum, strength, k) => sum + Math.abs(strength) * model.rates[k], 0) / model.stride);
    const bounds = model.range && extent([...model.range, ...extent(x)]);
    for (let step = 0; step < steps; step++) {
      const slopes = [field(combined, x)];
      for (const share of [0.5, 0.5, 1]) slopes.push(field(combined, addTo(x.slice(), slopes.at(-1), share / steps)));
      x = slopes.reduce((sum, slope, i) => addTo(sum, slope, [1, 2, 2, 1][i] / 6 / steps), x.slice());
      if (bounds) x = x.map(v => clamp(v, bounds[0], bounds[1]));
    }
    return x;
  }

  return (item, strengths) => {
    if (item.values) return { values: follow(item.values, strengths) };
    const planes = item.planes.map(plane => resize(plane, [item.height, item.width], [height, width]));
    const moved = follow(new Float32Array(height * width * channels).map((_, i) => planes[i % channels][i / channels | 0]), strengths);
    return { ...item, height, width, planes: planes.map((plane, c) => plane.map((_, i) => moved[i * channels + c])) };
  };
}
