results_dir: results  # where every output goes
data_dir: data  # where sources are kept; LIEFIT_DATA replaces this default
stand_ins: allow  # a labelled substitute for a source that cannot be had; or never
mirrors: null  # addresses laid out as data_dir is, in place of the built-in ones; [] is offline
device: auto  # cpu, gpu, or auto for a GPU if one works
seed: 0  # of every fit that gives no random_state
n_measured: 2000  # held-out images on which a transformation's effects are measured

datasets:  # a source, and how many of its training images to take
  mnist: {source: mnist, n_samples: 20000}
  kannada: {source: kannada}

fits:  # a dataset and the arguments of TransformationLearner
  digits: {dataset: mnist, n_transformations: 5}
  digits_ten: {dataset: mnist, n_transformations: 10}
  digits_dense: {dataset: mnist, n_transformations: 5, family: dense, n_components: 100}

figures:  # a fit, the strength at the sheet's edge, and a further dataset to show it on
  figure2: {fit: digits, strength: 3, also: kannada}
  digits_ten: {fit: digits_ten, strength: 3, also: kannada}
  digits_dense: {fit: digits_dense, strength: 3, also: kannada}

benchmark:  # the target `benchmark`
  fit: digits  # the fit to time, from images to model
  repeats: 3  # timings, after one that compiles
