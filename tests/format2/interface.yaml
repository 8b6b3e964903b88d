calls:
  Augment: [model, strength=1.0, p=1.0, random_state=None]
  DoubleSparseCoder: [n_atoms=64, code_sparsity=6, atom_sparsity=2, method='refined', basis=None, random_state=0,
    image_shape=None, noise=0.0]
  DoubleSparseCoder.fit: [self, X, y=None]
  DoubleSparseCoder.inverse_transform: [self, X]
  DoubleSparseCoder.save: [self, path]
  DoubleSparseCoder.score: [self, X, y=None]
  DoubleSparseCoder.transform: [self, X]
  TransformationLearner: [n_transformations=5, family='auto', step='forward', loss='norm', solver='factored',
    penalty='auto', disentangle='svd', n_components=None, n_neighbors='auto', image_shape=None, device='auto',
    random_state=0, tol=None, max_iter=500, max_rank=64, polish=True, n_anchors=None, 'n_epochs=(15, 40)',
    'step_sizes=(1.0, 0.3)', search='auto', n_reference=5000, checkpoint=None, verbose=False, polish_penalty=0.1]
  TransformationLearner.apply: [self, x, k, strength, clip=True]
  TransformationLearner.augment: [self, x, strength=1.0, random_state=None]
  TransformationLearner.embed: [self, x, method='graph']
  TransformationLearner.fit: [self, X, y=None]
  TransformationLearner.fit_pairs: [self, x, y]
  TransformationLearner.matrices: [self]
  TransformationLearner.move: [self, x, strengths, clip=True]
  TransformationLearner.save: [self, path]
  TransformationLearner.score: [self, X, y=None]
  TransformationLearner.strengths: [self, x, y]
  TransformationLearner.tangents: [self, x]
  TransformationLearner.transform: [self, X]
  WarpLearner: [n_transformations=12, kinds='auto', max_side=48, crop=None, device='auto', random_state=0,
    image_shape=None, penalty='auto', tol=None, max_iter=500, max_rank=64, search='auto', n_reference=1000,
    checkpoint=None, verbose=False]
  WarpLearner.apply: [self, x, k, strength, look=None, clip=True]
  WarpLearner.augment: [self, x, strength=1.0, random_state=None]
  WarpLearner.embed: [self, x, method='graph']
  WarpLearner.fit: [self, X, y=None]
  WarpLearner.fit_pairs: [self, before, after]
  WarpLearner.move: [self, x, strengths, look=None, clip=True]
  WarpLearner.move_mask: [self, masks, strengths]
  WarpLearner.move_points: [self, points, strengths, size=None]
  WarpLearner.normalize: [self, x, only=None]
  WarpLearner.rename: [self, names]
  WarpLearner.save: [self, path]
  WarpLearner.score: [self, X, y=None]
  WarpLearner.steer: [self, x, labels, name='steered']
  WarpLearner.strengths: [self, x, y]
  WarpLearner.tangents: [self, x]
  WarpLearner.transform: [self, X]
  covariates: [model, x, metadata=None, classes=(), held_out=None, coordinates=None]
  load: [path]
  plot_covariates: [table, names=None, stability=None]
  plot_embedding: [model, images, 'axes=(0, 1)', colour=None, names=None, stability=None, colours=(),
    coordinates=None]
  plot_fields: [model, images, strength=2.5, names=None, stability=None]
  plot_stability: [table, names=None]
  plot_traversals: [model, images, strength=2.5, n_steps=2, names=None, stability=None, only=None]
  read_dataset: [path, like=None, max_side=None, image_shape=None, background=1.0, metadata=None, skip_unreadable=False,
    crop=None, label_column=None, bit_depth=None, pages=None, pairs=None, sequence=False]
  read_images: [path]
  stability: [model, x, groups=None, random_state=0]
flags:
  learn: [--cores, --crop, --dry-run, --group, --metadata, --name, --out, --pairs, --profile, --sequence,
    --set, -k, -n]
  edit: [--by, --look, --no-look, --out, --skip-unreadable]
  normalize: [--only, --out, --skip-unreadable]
  steer: [--column, --labels, --name, --out]
  figures: [--as, --configfile, --cores, --dry-run, --profile, --set, -n]
config:
  results_dir: results
  data_dir: data
  stand_ins: allow
  mirrors: null
  device: auto
  seed: 0
  shards: 1
  n_measured: 1000
  images: null
  name: null
  out: null
  estimator: transformation
  metadata: null
  label_column: null
  pairs: null
  sequence: false
  pages: null
  bit_depth: null
  crop: null
  max_side: auto
  image_shape: null
  background: 1.0
  skip_unreadable: false
  fit: {}
  findings: null
  group: null
  classes: []
  names: {}
  colour_by: null
  colours: []
  dictionary: false
  apply_to: null
  model: null
  transformation: 0
  strength: 1.0
  variants: {}
targets: [all, digits, recovery, sparse, variants, augmentation, regimes, benchmark, scaling, download,
  tuning, scores, manifolds, speed, warp_speed, editing_speed, race, figure1, recovery_ingredients, kernel_fields,
  warp_digits, warp_three, warp_normalised, warp_embedding, warp_faces, warp_smile, figure2, figure3,
  figure4, figure5, figure6, figure7, usefulness, digits_ten, digits_dense, digits_paper, faces_all, faces_local,
  sparse_recovery, sparse_atoms, sparse_denoising, sparse_missing, sparse_autoencoder]
