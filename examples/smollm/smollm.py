"""SmolLM2, a language model of Llama's design, in plain JAX. Weights have the publisher's names."""

import jax
import jax.numpy as jnp

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LAYERS, HEADS, KV_HEADS, HEAD_SIZE = 30, 9, 3, 64
ROPE_BASE, EPSILON = 100_000, 1e-5

Weights = dict[str, jax.Array]
# Each layer's keys and then its values, as [length, KV_HEADS, HEAD_SIZE]. The caller passes only
# as many rows of its buffers as the text has tokens, and the last of them are to be filled.
Cache = list[jax.Array]


def linear(weights: Weights, name: str, x: jax.Array) -> jax.Array:
    w = weights[f"{name}.weight"]
    if w.dtype != jnp.int8:
        return jnp.matmul(x.astype(w.dtype), w.T, preferred_element_type=jnp.float32)
    # Integer dot products. A few activations dwarf the others, so each takes two bytes.
    step = jnp.abs(x).max(-1, keepdims=True) / 127 + 1e-30
    high = jnp.round(x / step)
    low = jnp.round((x / step - high) * 254)
    both = jnp.stack([high, low]).astype(jnp.int8)
    sums = jnp.matmul(both, w.T, preferred_element_type=jnp.int32)
    return (sums[0] + sums[1] / 254) * step * weights[f"{name}.scale"]


def normalize(weights: Weights, name: str, x: jax.Array) -> jax.Array:
    return x * jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + EPSILON) * weights[f"{name}.weight"]


def rotate(x: jax.Array, positions: jax.Array) -> jax.Array:
    angles = positions[:, None, None] * ROPE_BASE ** -(jnp.arange(0, HEAD_SIZE, 2) / HEAD_SIZE)
    cos, sin = jnp.cos(angles), jnp.sin(angles)
    a, b = jnp.split(x, 2, axis=-1)
    return jnp.concatenate([a * cos - b * sin, b * cos + a * sin], axis=-1)


def attend(weights: Weights, name: str, x: jax.Array, cache: Cache) -> tuple[jax.Array, Cache]:
    keys, values = cache
    count, length = x.shape[0], keys.shape[0]
    positions = jnp.arange(count) + (length - count)
    q, k, v = (linear(weights, f"{name}.{p}_proj", x).reshape(count, -1, HEAD_SIZE) for p in "qkv")
    q, k, v = (y.astype(keys.dtype) for y in (rotate(q, positions), rotate(k, positions), v))
    keys = jax.lax.dynamic_update_slice_in_dim(keys, k, length - count, axis=0)
    values = jax.lax.dynamic_update_slice_in_dim(values, v, length - count, axis=0)

    q = q.reshape(count, KV_HEADS, HEADS // KV_HEADS, HEAD_SIZE)
    scores = jnp.einsum("thgd,shd->htgs", q, keys, preferred_element_type=jnp.float32)
    is_seen = jnp.arange(length) <= positions[:, None, None]
    shares = jax.nn.softmax(jnp.where(is_seen, scores / HEAD_SIZE**0.5, -jnp.inf)).astype(v.dtype)
    y = jnp.einsum("htgs,shd->thgd", shares, values, preferred_element_type=jnp.float32)
    return linear(weights, f"{name}.o_proj", y.reshape(count, -1)), [keys, values]


def transform(weights: Weights, tokens: jax.Array, cache: Cache) -> tuple[jax.Array, Cache]:
    """The features of each token, and the cache with their rows filled."""
    x = weights["model.embed_tokens.weight"][tokens].astype(jnp.float32)
    if "model.embed_tokens.scale" in weights:
        x *= weights["model.embed_tokens.scale"][tokens, None]
    filled: Cache = []
    for layer in range(LAYERS):
        name = f"model.layers.{layer}"
        y = normalize(weights, f"{name}.input_layernorm", x)
        y, pair = attend(weights, f"{name}.self_attn", y, cache[2 * layer : 2 * layer + 2])
        filled += pair
        x += y
        y = normalize(weights, f"{name}.post_attention_layernorm", x)
        gate, up = (linear(weights, f"{name}.mlp.{part}_proj", y) for part in ("gate", "up"))
        x += linear(weights, f"{name}.mlp.down_proj", jax.nn.silu(gate) * up)
    return x, filled


def logits(weights: Weights, x: jax.Array) -> jax.Array:
    return linear(weights, "model.embed_tokens", normalize(weights, "model.norm", x))


def prefill(weights: Weights, tokens: jax.Array, cache: Cache) -> tuple[jax.Array, Cache]:
    """The likeliest token to follow. To sample instead, return the logits."""
    x, cache = transform(weights, tokens, cache)
    return logits(weights, x[-1:]).argmax(-1), cache


def decode(weights: Weights, token: jax.Array, cache: Cache) -> tuple[jax.Array, Cache]:
    """The same, exported for exactly one token, so that it gets code for that size."""
    return prefill(weights, token, cache)
