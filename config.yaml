results_dir: results  # where every output goes
data_dir: data  # where sources are kept; LIEFIT_DATA replaces this default
stand_ins: allow  # a labelled substitute for a source that cannot be had; or never
mirrors: null  # addresses laid out as data_dir is, in place of the built-in ones; [] is offline
device: auto  # cpu, gpu, or auto for a GPU if one works
seed: 0  # of every fit that gives no random_state, and of the studies
shards: 1  # jobs into which each dataset's decoding and neighbour search are split
n_measured: 1000  # the most held-out images on which a transformation's effects are measured

# Your own data. With `images` or `apply_to`, the workflow runs on that alone.
images: null  # a folder, a zip, or a .npy, .npz, IDX or CSV file
name: null  # of its folder under results/custom; by default, its own
out: null  # another folder for its results
overwrite: false  # replace files there that liefit did not write
estimator: transformation  # or warp; auto, as `liefit learn` has it, is warp for images
metadata: null  # a CSV with a row for each file; by default, the folder's metadata.csv
label_column: null  # the title of the labels in a table; with no header, first or last
pairs: null  # a CSV of the names before and after, in place of nearest neighbours
sequence: false  # pair the consecutive frames of each folder, GIF or TIFF
pages: null  # what a file's pages are, where it does not say: channels or frames
bit_depth: null  # that 16-bit images use; by default, the fewest bits that hold them all
crop: null  # where to learn: [left, top, right, bottom] as shares of the image
align: auto  # whether to align the images first; auto does so for a warp, if they need it
weights: facebook/dinov2-small  # of the network that aligns untidy photographs; or a folder
max_side: auto  # the working size, in pixels; auto is 48 for warp, and else 64
image_shape: null  # of each row, in a file with one item a row
background: 1.0  # the grey level behind transparent pixels
skip_unreadable: false  # leave damaged images out, with a warning
fit: {}  # arguments of the estimator, in place of those chosen from the data
findings: null  # stability and covariates; by default, with a warp or with `out`
group: null  # a column of the metadata, such as the subject, by which halves are split
classes: []  # columns whose numbers only name classes
names: {}  # your own, by a transformation's number or name; a change only redraws
show: []  # the transformations to draw, by number or name; by default all, the stable first
examples: []  # the names of the items to draw; by default, typical ones
named_columns: false  # in embedding.csv: the transformations' names, and pixels or degrees too
colour_by: null  # the column that colours the embedding; by default, the label
colours: []  # of its classes, in their sorted order
dictionary: false  # true, or arguments of DoubleSparseCoder, also learns atoms of its patches
apply_to: null  # images to move along a transformation
model: null  # a saved model to move them with, in place of a fit to `images`
transformation: 0  # along which
strength: 1.0  # and how far

datasets:  # a source or a path, and how it is prepared; null takes an entry out
  mnist: {source: mnist, n_samples: 20000}
  kannada: {source: kannada}
  celeba: {source: celeba, n_samples: 20000, crop: [48, 94, 130, 183], max_side: 48}
  mnist10k: {like: mnist, n_samples: 10000}
  celeba_small: {like: celeba, n_samples: 4000, n_held_out: 1000, max_side: 40}
  celeba_whole: {like: celeba, n_samples: 6000, crop: null, max_side: 218}

fits:  # a dataset and the estimator's arguments; a list in place of a value is a sweep
  warp_digits: {dataset: mnist10k, estimator: warp}
  warp_faces: {dataset: celeba_whole, estimator: warp, crop: [0.219, 0.321, 0.781, 0.872]}
  digits: {dataset: mnist, n_transformations: 5}
  digits_ten: {dataset: mnist, n_transformations: 10}
  digits_midpoint: {dataset: mnist, n_transformations: 10, step: midpoint}
  digits_dense: {dataset: mnist, n_transformations: 5, family: dense, n_components: 100}
  digits_paper: {dataset: mnist, n_transformations: 5, solver: adagrad, n_components: 100}
  faces: {dataset: celeba, n_transformations: 20, family: dense, n_components: 60, step: midpoint, disentangle: ica}
  faces_local: {dataset: celeba_small, n_transformations: 15, family: local, n_components: 60, step: midpoint, n_neighbors: 1, tol: 0.01}

figures:  # a fit, and how to show it; the kind is a traversal sheet unless one is given
  warp_digits: {fit: warp_digits, strength: 2.5, n_steps: 2, n_rows: 4, also: kannada}
  warp_three: {fit: warp_digits, strength: 2.5, n_rows: 4, also: kannada, show: [slant, width, thickness]}
  warp_normalised: {fit: warp_digits, kind: normalised, held_out: [5000, 8000]}
  warp_embedding: {fit: warp_digits, kind: thumbnails, show: [slant, thickness]}
  warp_faces: {fit: warp_faces, strength: 2.5, n_steps: 1, n_rows: 2}
  warp_smile: {fit: warp_faces, kind: smile, strength: 2.5, n_rows: 8}
  figure2: {fit: digits, strength: 6, n_steps: 2, also: kannada, show: [thickness, slant, blur], panels: {thickness: {fit: digits_ten}, blur: {scale: 0.5}}}
  figure3: {fit: digits_ten, kind: thumbnails, show: [thickness, loop size]}
  figure4: {fit: digits, kind: baselines, strength: 4.5, n_steps: 2}
  figure5: {fit: faces, strength: 3, n_steps: 2, n_rows: 5, show: [sharpness, smile], panels: {sharpness: {fit: faces_local, scale: 0.45}}}
  figure6: {fit: digits_ten, kind: embedding, show: [thickness, loop size]}
  figure7: {fit: digits, kind: infogan}
  usefulness: {fit: digits_midpoint, kind: usefulness}
  digits_ten: {fit: digits_ten, strength: 3, also: kannada}
  digits_dense: {fit: digits_dense, strength: 3, also: kannada}
  digits_paper: {fit: digits_paper, strength: 3, also: kannada}
  faces_all: {fit: faces, strength: 3, n_steps: 2, n_rows: 3}
  faces_local: {fit: faces_local, strength: 2, n_steps: 2, n_rows: 3}

variants: {}  # changes kept beside the baseline, as {low: {fits: {digits: {penalty: 0.5}}}}

recovery:  # Figure 1 and the figure of its ingredients
  dataset: celeba  # the faces
  n_subsets: 5  # each a seed of its own
  n_faces: 50  # in a subset
  size: 18  # pixels a side

infogan:  # Figures 4 and 7
  n_seeds: 3  # networks trained
  n_steps: 6000  # for each

usefulness:  # a nearest-neighbour classifier, with and without variations of its examples
  n_labelled: 500  # examples
  n_variations: 10  # of each
  n_seeds: 5  # draws of the examples

augmentation:  # the target `augmentation`: a small network, with each kind of variation
  fits: [warp_digits]  # warp fits, whose datasets have labels
  n_labelled: 500  # examples
  n_seeds: 5  # draws of the examples and of the network
  n_steps: 1500  # of training

alignment:  # the targets `leaves` and `alignment`
  n_leaves: 30  # drawn, for the picture and as a stand-in for the wings
  n_sources: 1  # of the first five pictures, which take turns as the only annotated one

sparse:  # the target `sparse`
  trials: 20  # for each benchmark and size
  slow_trials: 5  # of the methods that take seconds
  scale: 1.0  # of the numbers of samples

benchmark:  # the target `benchmark`
  fit: digits  # the fit to time, from images to model
  rival: digits_paper  # the fit whose score it races to
  warp: warp_digits  # the warp fit to time, also on ten times its images
  photos: warp_faces  # the fit that times `Augment` and `liefit edit`, and is placed in `placing`
  repeats: 3  # timings, after one that compiles
  scale: 1.0  # of the sizes of the scaling benchmark
