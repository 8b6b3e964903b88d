// Mirrors warp/fields.py and warp/preprocessor.py, for one item.

const [DOWN, ACROSS, LIGHT, THICKNESS, BLUR] = times(5, i => i);

class Fields {
  constructor(packed, grid, model) {
    this.values = packed.map(field => field.map(plane => plane && unpack(plane).values));
    Object.assign(this, { grid, model });
  }

  acts(strengths, part) {
    return this.values.some((field, k) => field[part] && strengths[k]);
  }

  summed(strengths, part) {
    const blank = new Float32Array(this.grid[0] * this.grid[1]);
    return this.values.reduce((sum, field, k) => addTo(sum, field[part], field[part] && strengths[k]), blank);
  }

  flow(velocity, halvings) {
    const step = velocity.map(plane => scaled(plane, 0.5 ** halvings)), half = step.map(plane => scaled(plane, 0.5));
    let displacement = compose(half, step, this.grid).map((plane, axis) => addTo(plane, half[axis], -1));
    for (let i = 0; i < halvings; i++) displacement = compose(displacement, displacement, this.grid);
    return displacement;
  }

  motion(strengths, halvings = this.model.halvings) {
    return this.flow([DOWN, ACROSS].map(part => scaled(this.summed(strengths, part), -1)), halvings);
  }

  displacement(strengths, shape, halvings = this.model.halvings) {
    const moved = this.motion(strengths, halvings);
    if (!this.acts(strengths, THICKNESS)) return moved;
    const radii = this.summed(strengths, THICKNESS);
    return compose(moved, this.flow(this.normals(shape).map(plane => plane.map((v, i) => v * radii[i])), halvings), this.grid);
  }

  // `zoom` is how many of the plane's pixels one of the grid's covers.
  blurred(plane, size, strengths, zoom = 1, fade = null) {
    if (!this.acts(strengths, BLUR)) return plane;
    const [height, width] = this.grid, time = this.summed(strengths, BLUR)[(height >> 1) * width + (width >> 1)] * zoom ** 2;
    return diffused(plane, size, Math.abs(time)).map((v, i) => plane[i] + (fade ? fade[i] : 1) * Math.sign(time) * (v - plane[i]));
  }

  // The three weights applied down, and applied across.
  stencils(plane, weights) {
    const [height, width] = this.grid, same = side => times(side, i => [[i, 1]]);
    const taps = side => times(side, i => weights.map((weight, j) => [clamp(i + j - 1, 0, side - 1), weight]));
    return [filtered(plane, this.grid, taps(height), same(width)), filtered(plane, this.grid, same(height), taps(width))];
  }

  normals(shape) {
    const slopes = this.stencils(smoothed(shape, this.grid, this.model.normalBlur), [-0.5, 0, 0.5]);
    const squares = shape.map((_, i) => slopes[0][i] ** 2 + slopes[1][i] ** 2), floor = this.model.faintEdge ** 2 * extent(squares)[1] + 1e-20;
    return slopes.map(plane => plane.map((v, i) => v / Math.sqrt(squares[i] + floor)));
  }

  // How each field changes a shape. Light does not.
  tangents(shape) {
    const slopes = this.stencils(shape, [-0.5, 0, 0.5]), normals = this.normals(shape), bends = this.stencils(shape, [1, -2, 1]);
    const units = [
      [DOWN, scaled(slopes[0], -1)],
      [ACROSS, scaled(slopes[1], -1)],
      [THICKNESS, shape.map((_, i) => normals[0][i] * slopes[0][i] + normals[1][i] * slopes[1][i])],
      [BLUR, addTo(...bends, 1)],
    ];
    return this.values.map(field => {
      const used = units.filter(([part]) => field[part]);
      return shape.map((_, i) => used.reduce((sum, [part, unit]) => sum + field[part][i] * unit[i], 0));
    });
  }
}

function inModelChannels(planes, model) {
  if (model.shape[2] !== 1 || planes.length !== 3) return planes;
  return [planes.reduce((sum, plane, c) => addTo(sum, plane, [0.299, 0.587, 0.114][c]), new Float32Array(planes[0].length))];
}

// An item's planes on a lens's grid. Its `frame` is where a whole training image would lie.
function seenOf({ height, width, planes, frame = WHOLE }, lens, model) {
  return inModelChannels(planes, model).map(plane => resize(plane, [height, width], lens.size, within(frame, lens.box)).map(v => Math.max(v, 0) / lens.peak));
}

function shapeOf(item, lens, model) {
  const seen = seenOf(item, lens, model), grid = lens.size;
  if (lens.ground) {
    const ink = seen[0].map((_, i) => Math.hypot(...seen.map((plane, c) => plane[i] - lens.ground[c])));
    return scaled(ink, 1 / (extent(ink)[1] + 1e-6));
  }
  const brightness = seen.reduce((sum, plane) => addTo(sum, plane, 1 / seen.length), new Float32Array(seen[0].length));
  const sigma = model.contrastRadius * Math.max(...grid), detail = addTo(brightness.slice(), smoothed(brightness, grid, sigma), -1);
  const deviation = smoothed(detail.map(v => v * v), grid, sigma).map(Math.sqrt);
  const floor = deviation.reduce((a, b) => a + b) / deviation.length / 2 + 1e-4;
  return detail.map((v, i) => v / (deviation[i] + floor));
}
