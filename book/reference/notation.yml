# The book's symbols, by subject. A page names those that it uses, by their keys.
Reconstructions:
  m: ["$m$", the number of training examples]
  M: ["$M$", "the number of pixels in an image, also written $N$"]
  gamma:
    - $\gamma, \gamma_1, \gamma_2$
    - a margin, which is numbered where a page uses two. A pixel counts as missed if it is off by more than $\tfrac12 - \gamma$
  loss:
    - $L_\gamma, \hat L_\gamma$
    - the margin loss, which is the share of missed pixels, on new images and on the training images
  mu: ['$\mu$', "the typical $L_2$ error, which is the Euclidean distance from an image to its reconstruction"]
  R: ['$\sqrt R$', "the largest $L_2$ error that a given margin loss allows"]
  delta: ['$\delta$', the probability that a bound may fail]
  norm-term: ["$C$", "in Theorem 10, a term that grows with the sizes and norms of the weights"]
  network: ["$B, d, h$", "the largest norm of an input, and a network's depth and greatest width"]
  kl: [KL, "the Kullback–Leibler divergence of the posterior on the weights from the prior, in nats"]
  noise: ['$\sigma$', the standard deviation of the noise on a stochastic network's weights]
  bits: ["$b$", "the length of a model's file, in bits"]
Clusters:
  eta:
    - $\eta, \eta'$
    - the cluster margin, which is the least distance between two classes, among inputs and among codes
  good-set:
    - $G_\varepsilon, \varepsilon$
    - the good set, of the inputs whose error is below $\mu + \varepsilon$, and its allowance
  lipschitz: ["$C$", "the decoder's Lipschitz constant, which is the most that it stretches a distance"]
  labels: ["$n$", the number of labelled examples]
  dimension: ["$N$", the dimension of an input]
Kernel autoencoders:
  kae: [KAE, "a kernel autoencoder. Each layer compares its input with every training example, by a measure of similarity called a kernel, and returns a weighted sum of those similarities"]
  k2ae: [K²AE, "a kernel autoencoder that sees its data only through a kernel, which is a measure of similarity, so that they need not be vectors"]
  distortion: [distortion, the mean squared distance from an example to its reconstruction]
  n: ["$n$", the number of training examples]
  p: ["$p$", the size of the code]
  lambda: ['$\lambda, \lambda_1, \lambda_2$', "penalties on the norms of the layers: of both, of the encoder, and of the decoder"]
  width: ['$\gamma$', "the parameter of a Gaussian kernel, $\\exp(-\\gamma \\lVert x - x' \\rVert^2)$"]
  singular: ['$\sigma_j^2$', "the eigenvalues of the Gram matrix, which holds the kernel's value for every pair of examples"]
  krr: [KRR, kernel ridge regression]
  nmse: [NMSE, "the normalized mean squared error, which we read as the mean square of a prediction's relative error"]
Methods:
  pca: [PCA, "principal component analysis, the best linear autoencoder"]
  kpca: [kernel PCA, "PCA of the examples' similarities under a kernel, which gives a code without any gradient descent"]
  evidence: [evidence, "*weak* if an untrained model, a stronger competitor or another reasonable setting explains a result away, *strong* if none does, and *untested* if our checks could not tell"]
  profile: ["`paper` profile", "the full-size settings of this book and of its library, aelib, as opposed to the `quick` ones"]
