// The plain, pale background around a thing, which keeps its own light. Mirrors warp/backdrop.py.

// The cells within `reach` of one, down and across.
function cellsAround(cell, [height, width], reach) {
  const side = 2 * reach + 1, row = Math.floor(cell / width), column = cell % width;
  return times(side * side, i => clamp(row + Math.floor(i / side) - reach, 0, height - 1) * width + clamp(column + i % side - reach, 0, width - 1));
}

// Marks the plain parts of the planes that lie around the thing.
function plainRegion(planes, grid, limits) {
  const [height, width] = grid, [top, left] = limits.outsideCore, region = new Float32Array(height * width);
  const unvisited = region.map((_, cell) => {
    const around = cellsAround(cell, grid, 1), ranges = planes.map(plane => extent(around.map(i => plane[i])));
    return ranges.every(([low, high]) => high - low < limits.plain) && planes.reduce((sum, plane) => sum + plane[cell], 0) / planes.length > limits.pale;
  });
  const inside = (cell, down, across) => cell >= down * width && cell < (height - down) * width && cell % width >= across && cell % width < width - across;
  for (let start = 0; start < region.length; start++) {
    if (!unvisited[start]) continue;
    const part = [start];
    unvisited[start] = 0;
    for (const cell of part)
      for (const next of cellsAround(cell, grid, 1).filter((_, i) => i % 2))  // those that share a side
        if (unvisited[next]) {
          unvisited[next] = 0;
          part.push(next);
        }
    const ofBorder = part.filter(cell => !inside(cell, 1, 1)).length / (2 * (height + width));
    const ofCorners = [0, width - 1, region.length - width, region.length - 1].filter(cell => part.includes(cell)).length / (2 * (height + width));
    const ofCore = part.filter(cell => inside(cell, top, left)).length / (height - 2 * top) / (width - 2 * left);
    if (ofBorder && part.length > limits.leastArea * region.length && ofCore <= (ofBorder + ofCorners > limits.surrounding ? 0.5 : 0))
      for (const cell of part) region[cell] = 1;
  }
  return region;
}

// How far each of the item's pixels is backdrop, or null. `spread` takes a plane from the grid to the item.
function backdropOf(item, model, spread) {
  const { lens, backdrop: limits } = model, grid = lens.size, planes = seenOf(item, lens, model), cells = plainRegion(planes, grid, limits);
  if (!cells.includes(1)) return null;
  const weights = smoothed(cells, grid, limits.rim / 2), difference = new Float32Array(item.height * item.width);
  inModelChannels(item.planes, model).forEach((own, c) => {
    const colour = smoothed(planes[c].map((v, i) => v * cells[i]), grid, limits.rim / 2).map((v, i) => v / (weights[i] + 1e-6));
    spread(colour).forEach((v, i) => difference[i] = Math.max(difference[i], Math.abs(v - own[i] / lens.peak)));
  });
  const near = cells.map((_, cell) => cellsAround(cell, grid, limits.rim).some(i => cells[i]));
  return spread(smoothed(near, grid, 1)).map((v, i) => clamp(v, 0, 1) * clamp((limits.unlike - difference[i]) / (limits.unlike - limits.alike), 0, 1));
}
