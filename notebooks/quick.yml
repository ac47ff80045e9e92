# The `quick` profile: the same code on embedded data, with no network. A notebook's own defaults
# are the `paper` profile. Notebooks start two at a time in this order, so one that reuses another's
# networks comes well after it, and none of the longest comes last.
fig1_autoencoder:
  datasets: [mnist-sample]
  epochs: 8
# Six tenths of the sample are 6,000 images: the first point of the paper's Figure 2, in full.
fig2a_generalization: &first_point
  datasets: [mnist-sample]
  fractions: [0.2, 0.4, 0.6]
  seeds: [0]
# On grey pixels and with equal widths, the errata's two networks are one fit.
errata_checks:
  datasets: [mnist-sample]
  pixels: grey
  hidden: [32]
  taper: [32]
  epochs: 1
  grids: [255]
# The sample begins with the test images that Table 1 measures, so the published networks apply.
fig2c_good_set:
  datasets: [mnist-sample]
table1_cluster_margins:
  datasets: [mnist-sample]
kae_kernel_pca:
  datasets: [chembl-sample]
  n_points: 45
  max_iter: 64
  descent_epochs: 8
  step_sizes: [0.1, 0.3]
  seeds: [0]
  code_dim: 5
kae_circles:
  per_ring: 30
  seeds: [0]
  epochs: 30
  more_epochs: 70
  n_candidates: 1
  max_iter: 20
  steps: 300
kae_metabolites:
  datasets: [chembl-sample]
  max_molecules: 200
  n_bits: 256
  code_dims: [5]
  n_candidates: 1
  max_iter: 10
  steps: 100
kae_cancer:
  datasets: [chembl-sample]
  max_molecules: 200
  code_dims: [5, 50]
  seeds: [0, 1]
  n_candidates: 2
  n_trees: 20
  max_iter: 10
kae_generalization:
  datasets: [mnist-sample]
  sizes: [25, 50]
  lambdas: [0.01]
  control_lambda: 0.001
  seeds: [0, 1]
  n_test: 300
  max_iter: 10
kae_vs_neural:
  datasets: [mnist-sample]
  n_train: 500
  n_landmarks: 100
  max_iter: 5
  hidden: [64]
  epochs: 30
  n_candidates: 1
  seeds: [0]
kae_denoising:
  datasets: [mnist-sample]
  n_train: 200
  n_candidates: 1
  max_iter: 3
  epochs: 5
kae_words:
  max_iter: 3
certificates:
  datasets: [mnist-sample]
  hidden: [64]
  code_dim: 20
  steps: 200
  fractions: [1.0]
  sigmas: [0.003]
  margin_passes: 1
  squared_passes: 1
  spectral_limits: [2.0]
  seeds: [0]
data_free_bound:
  datasets: [mnist-sample]
  channels: [4]
  epochs: 1
  margin_epochs: 1
  batch_size: 128
  seeds: [0]
  search_rows: 200
  dense_epochs: 1
code_margin:
  datasets: [mnist-sample]
  hidden: [128]
  code_dims: [32]
  epochs: 8
  seeds: [0]
semi_supervised:
  datasets: [mnist-sample]
  labels_per_class: [10]
  draws: 2
  epochs: 3
  preparations: [none]
  filters: 2
  seeds: [0]
  loop_m: 4000
  loop_margin: 0.08
  loop_dim: 128
  m_values: [4000]
  n_values: [4]
  margin_values: [0.08]
  dim_values: [128]
  loop_steps: 250
your_autoencoder:
  datasets: [mnist-sample]
  hidden: [128]
  epochs: 8
  min_steps: 300
generalization_gap:
  datasets: [mnist-sample]
  sizes: [100, 1000]
  hidden: [64]
  steps: 300
  batch_size: 64
  learning_rate: 0.003
  seeds: [0, 1]
fig2b_l2_error: *first_point
fig2_protocols:
  datasets: [mnist-sample]
  vary: [budget]
  hidden: [64]
  epochs: 4
  fractions: [0.2, 1.0]
  seeds: [0]
  more_seeds: []
