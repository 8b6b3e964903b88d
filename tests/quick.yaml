# The whole workflow, offline and at tiny sizes.
mirrors: []
device: cpu  # or each job would wait for CuPy's import
n_measured: 40
datasets:
  mnist: {n_samples: 300, n_held_out: 150}
fits:
  digits: {n_transformations: 3}
  warp_digits: {n_transformations: 4}
  warp_faces: {n_transformations: 3}
  digits_dense: {n_transformations: 2, n_components: 12, penalty: [0.7, 0.9]}
  digits_paper: {n_transformations: 2, n_components: 12, n_anchors: 100, n_epochs: [3, 3]}
  faces: {n_transformations: 3, n_components: 10}
  digits_ten: null
  digits_midpoint: null
  faces_local: null
figures:
  figure3: {fit: digits}
  figure6: {fit: digits}
  usefulness: {fit: digits}
  digits_dense: {also: null}
  digits_paper: null
  faces_all: null
  warp_three: null
  warp_faces: null
recovery: {n_subsets: 1, n_faces: 4, size: 8}
infogan: {n_seeds: 1, n_steps: 10}
usefulness: {n_labelled: 50, n_variations: 2, n_seeds: 2}
augmentation: {n_labelled: 30, n_seeds: 1, n_steps: 3}
alignment: {n_leaves: 5, n_sources: 1}
sparse: {trials: 1, slow_trials: 1, scale: 0.02}
benchmark: {repeats: 1, scale: 0.01}
