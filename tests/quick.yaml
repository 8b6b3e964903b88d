# The whole workflow, offline and at tiny sizes.
mirrors: []
n_measured: 40
datasets:
  mnist: {n_samples: 300}
fits:
  digits: {n_transformations: 3}
  digits_ten: {n_transformations: 4}
  digits_dense: {n_transformations: 2, n_components: 12}
benchmark: {repeats: 1}
