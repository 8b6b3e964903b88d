# For `--sdm conda`. The package itself comes from the installation that runs Snakemake.
channels:
  - conda-forge
dependencies:
  - python >=3.11
  - array-api-compat >=1.12
  - faiss-cpu >=1.9
  - imagecodecs >=2026.3
  - jax >=0.5
  - jinja2 >=3.1
  - joblib >=1.4
  - matplotlib-base >=3.11
  - mlxtend >=0.23
  - numba >=0.61
  - numpy >=2.2
  - optax >=0.2.5
  - pandas >=2.2
  - pillow >=11
  - pip
  - psutil >=6
  - pydantic >=2.9
  - pywavelets >=1.7
  - scikit-image >=0.25
  - scikit-learn >=1.9
  - scipy >=1.14
  - threadpoolctl >=3.5
  - tifffile >=2026.3
  - tqdm >=4.66
  - pip: [gdown>=7]
