// The library's `move`, for one item. Each maker returns (item, strengths, looks) => item.

// Mirrors warp/editor.py, warp/colour.py and warp/appearance.py.
function warpMover(model) {
  const { lens } = model, grid = lens.size, fields = new Fields(model.fields, grid, model);
  const fade = unpack(model.fade).values, looks = model.looks && unpack(model.looks);
  const findCoordinates = model.reference ? coordinateFinder(model) : () => fields.values.map(() => 0);

  function withinHeadroom(gain, item, displacement) {
    item.brightest ??= seenOf({ ...item, planes: [item.planes.reduce((most, plane) => most.map((v, i) => Math.max(v, plane[i])))] }, lens, model)[0];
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
    const way = compose(fields.motion(strengths), fields.motion(coordinates.map((v, k) => model.steered[k] ? 0 : v)), grid);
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

  return (item, strengths, withLooks) => {
    const size = [item.height, item.width], box = within(item.frame ?? WHOLE, lens.box), [left, top, right, bottom] = box;
    const spread = (plane, from = grid) => resize(plane, from, size, inverse(box));
    const zoom = [size[0] * (bottom - top) / grid[0], size[1] * (right - left) / grid[1]];
    const own = item.extent ??= extent(item.planes.flatMap(extent)), white = Math.max(own[1], 1, lens.peak);
    const displacement = fields.displacement(strengths, item.shape ??= shapeOf(item, lens, model));
    let planes = tinted(item.planes, strengths, white);
    const [lowest, highest] = planes === item.planes ? own : extent(planes.flatMap(extent));
    if (fields.acts(strengths, BLUR)) {
      const faded = spread(fade);
      planes = planes.map(plane => fields.blurred(plane, size, strengths, (zoom[0] + zoom[1]) / 2, faded));
    }
    const shifts = displacement.map((plane, axis) => spread(scaled(plane, zoom[axis])));
    const amounts = strengths.map((strength, k) => withLooks || model.steered[k] ? strength : 0);
    const isRelit = fields.acts(strengths, LIGHT), isAdding = looks && amounts.some(Boolean);
    let unlit = null;
    if (isRelit || isAdding) {
      if (item.backdrop === undefined) item.backdrop = extent(fade)[0] < 1 ? backdropOf(item, model, spread) : null;
      unlit = item.backdrop && resample([item.backdrop], size, shifts)[0];
    }
    const offBackdrop = logs => unlit ? logs.map((log, i) => log * (1 - clamp(unlit[i], 0, 1))) : logs;
    const gain = isRelit && offBackdrop(spread(withinHeadroom(fields.summed(strengths, LIGHT), item, displacement))).map(Math.exp);
    planes = resample(planes, size, shifts);
    for (const plane of planes)
      for (let i = 0; i < plane.length; i++) plane[i] = Math.min(clamp(plane[i], lowest, highest) * (gain ? gain[i] : 1), white);
    if (isAdding) {
      const [gains, from] = lookGains(strengths, amounts, item.coordinates ??= findCoordinates(item));
      planes = planes.map((plane, c) => offBackdrop(spread(gains[c % gains.length], from))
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
