// A photo's coordinates of shape, which carry an appearance to where its own mouth or eyes lie.
// Mirrors `ReferenceSet.place` in warp/coordinates.py, and warp/registration.py.

const REWEIGHTINGS = 12;

// Gauss-Jordan elimination, for a positive definite matrix.
function solved(matrix, right) {
  const rows = matrix.map((row, i) => [...row, right[i]]);
  rows.forEach((pivot, i) => rows.forEach(row => row !== pivot && addTo(row, pivot, -row[i] / pivot[i])));
  return rows.map((row, i) => row.at(-1) / row[i]);
}

function coordinateFinder(model) {
  const { reference } = model, { lens } = reference, fields = new Fields(reference.fields, lens.size, model);
  const [prototypes, places, templates] = [reference.prototypes, reference.coordinates, reference.templates].map(unpack);

  function moved(shape, strengths, halvings) {
    const [plane] = resample([shape], lens.size, fields.displacement(strengths, shape, halvings));
    return fields.blurred(plane, lens.size, strengths);
  }

  function distance(first, second) {
    let sum = 0;
    for (let i = 0; i < first.length; i++) sum += (first[i] - second[i]) ** 2;
    return sum;
  }

  // The strengths under the unsquared loss, whose ridge is in proportion to what they leave.
  function regress(start, end) {
    const tangents = fields.tangents(start.map((v, i) => (v + end[i]) / 2)), difference = addTo(end.slice(), start, -1);
    const gram = tangents.map(first => tangents.map(second => dot(first, second))), pulls = tangents.map(tangent => dot(tangent, difference));
    const unit = gram.reduce((sum, row, k) => sum + row[k], 0) / gram.length + 1e-20, energy = dot(difference, difference);
    let strengths = pulls.map(() => 0);
    for (let round = 0; round < REWEIGHTINGS; round++) {
      const left = energy - 2 * dot(strengths, pulls) + dot(strengths, gram.map(row => dot(row, strengths)));
      const ridge = reference.ridge * Math.sqrt(unit * Math.max(left, 1e-12));
      strengths = solved(gram.map((row, k) => row.with(k, row[k] + ridge)), pulls);
    }
    return strengths;
  }

  function fromNearest(known, count, shape, placeOf) {
    const distances = times(known.shape[0], i => distance(known.at(i), shape));
    const nearest = [...distances.keys()].sort((a, b) => distances[a] - distances[b]).slice(0, count);
    const tries = nearest.map(i => {
      const step = regress(known.at(i), shape);
      const misfit = distance(moved(known.at(i), scaled(step, 0.5), 0), moved(shape, scaled(step, -0.5), 0));
      return { place: placeOf ? addTo(step, placeOf(i), 1) : step, weight: (misfit + 1e-12) ** -reference.sharpness };
    });
    const total = tries.reduce((sum, { weight }) => sum + weight, 0);
    return tries.reduce((sum, { place, weight }) => addTo(sum, place, weight / total), fields.values.map(() => 0));
  }

  return item => {
    const shape = shapeOf(item, lens, model), rough = fromNearest(prototypes, reference.tries[0], shape, places.at);
    const fitted = addTo(fromNearest(templates, reference.tries[1], moved(shape, scaled(rough, -1))), rough, 1);
    return reference.unmixing.map(weights => dot(weights, fitted) - dot(weights, reference.centre));
  };
}
