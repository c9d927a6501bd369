"""The only package that imports Keras, TensorFlow or JAX."""
