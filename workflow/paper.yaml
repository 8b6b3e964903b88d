# The paper's own model, algorithm and sizes: Eq. 6 by Adagrad, then gradient descent on Eq. 3.
stand_ins: never

datasets:
  celeba: {n_samples: null, crop: null, max_side: 218}  # every image, at 116,412 values

fits:
  digits: {family: sampled, solver: adagrad, n_neighbors: 1}
  faces: {family: sampled, solver: adagrad, n_components: 1000, n_neighbors: 1, step: forward, disentangle: svd, search: exact}
  warp_digits: null
  warp_faces: null
  digits_ten: null
  digits_midpoint: null
  digits_dense: null
  digits_paper: null
  faces_local: null

figures:
  figure3: {fit: digits}
  figure6: {fit: digits}
  usefulness: {fit: digits}
  digits_ten: null
  digits_dense: null
  digits_paper: null
  faces_local: null

benchmark: null
