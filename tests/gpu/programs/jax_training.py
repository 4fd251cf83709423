"""A few steps of gradient descent. Prints a checksum of the weights."""

import hashlib
import os

# Autotuning picks by timing, so even runs alone would differ.
os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402


@jax.jit
def step(weights, x):
    return weights - 0.01 * jax.grad(lambda w: jnp.tanh(x @ w).var())(weights)


x = jnp.sin(jnp.arange(256 * 256.0)).reshape(256, 256)
weights = x / 10
for _ in range(5):
    weights = step(weights, x)
print(jax.default_backend(), hashlib.sha256(jax.device_get(weights).tobytes()).hexdigest())
