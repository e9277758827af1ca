"""What the sprite network does between its matrix products, each with its gradient."""

from typing import Any

import numpy as np

from deceiver.agents.compiled import compiled, compiled_sums
from deceiver.agents.sprites.features import Floats, Indices

_ZERO = np.float32(0)


@compiled
def activate(hidden: Floats, by_colour: Floats, by_state: Floats, colours: Indices, starts: Indices) -> None:
    """relu(hidden + by_colour + by_state), in place, for each sprite."""
    for state in range(len(by_state)):
        for sprite in range(starts[state], starts[state + 1]):
            for unit in range(hidden.shape[1]):
                total = hidden[sprite, unit] + by_colour[colours[sprite], unit] + by_state[state, unit]
                hidden[sprite, unit] = total if total > _ZERO else _ZERO


@compiled
def activate_back(
    slopes: Floats, hidden: Floats, of_colour: Floats, colours: Indices, starts: Indices
) -> Floats:
    """`slopes` become those of its input. It adds to `of_colour`, and returns the states' own."""
    of_state = np.zeros((len(starts) - 1, hidden.shape[1]), np.float32)
    for state in range(len(of_state)):
        for sprite in range(starts[state], starts[state + 1]):
            colour = colours[sprite]
            for unit in range(hidden.shape[1]):
                slopes[sprite, unit] *= np.float32(hidden[sprite, unit] > _ZERO)
            for unit in range(hidden.shape[1]):
                of_colour[colour, unit] += slopes[sprite, unit]
                of_state[state, unit] += slopes[sprite, unit]
    return of_state


@compiled
def greatest(each: Floats, bias: Floats, starts: Indices) -> tuple[Floats, Any]:
    """For each state and unit, the most of 0 and of its sprites' `each + bias`. And that sprite, or -1."""
    shape = len(starts) - 1, each.shape[1]
    pooled, winners = np.zeros(shape, np.float32), np.full(shape, -1, np.int32)
    for state in range(len(pooled)):
        for sprite in range(starts[state], starts[state + 1]):
            for unit in range(len(bias)):
                value, best, winner = (
                    each[sprite, unit] + bias[unit],
                    pooled[state, unit],
                    winners[state, unit],
                )
                winners[state, unit] = np.int32(sprite) if value > best else winner
                pooled[state, unit] = value if value > best else best
    return pooled, winners


@compiled
def greatest_back(slopes: Floats, winners: Any, sprites: int) -> Floats:
    """With a last row that is no sprite's."""
    of_each = np.zeros((sprites + 1, slopes.shape[1]), np.float32)
    for state in range(len(slopes)):
        for unit in range(slopes.shape[1]):
            of_each[winners[state, unit], unit] = slopes[state, unit]
    return of_each


@compiled_sums
def normalise(inputs: Floats, gains: Floats, bias: Floats) -> tuple[Floats, Floats]:
    """relu of layer normalisation. `inputs` become standard scores. Also returns 1 / each row's spread."""
    outputs, scales, width = np.empty_like(inputs), np.empty(len(inputs), np.float32), np.float32(len(bias))
    for row in range(len(inputs)):
        total, squares = _ZERO, _ZERO
        for unit in range(len(bias)):
            total += inputs[row, unit]
        mean = total / width
        for unit in range(len(bias)):
            squares += (inputs[row, unit] - mean) ** 2
        scale = scales[row] = np.float32(1 / np.sqrt(squares / width + 1e-5))
        for unit in range(len(bias)):
            inputs[row, unit] = score = (inputs[row, unit] - mean) * scale
            outputs[row, unit] = max(score * gains[unit] + bias[unit], _ZERO)
    return outputs, scales


@compiled_sums
def normalise_back(
    slopes: Floats,
    outputs: Floats,
    scores: Floats,
    scales: Floats,
    gains: Floats,
    of_gains: Floats,
    of_bias: Floats,
) -> None:
    """`slopes` become those of its inputs. It adds to `of_gains` and `of_bias`."""
    width = np.float32(len(gains))
    for row in range(len(slopes)):
        total, along = _ZERO, _ZERO
        for unit in range(len(gains)):
            slopes[row, unit] *= np.float32(outputs[row, unit] > _ZERO)
        for unit in range(len(gains)):
            of_bias[unit] += slopes[row, unit]
            of_gains[unit] += slopes[row, unit] * scores[row, unit]
        for unit in range(len(gains)):
            total += slopes[row, unit] * gains[unit]
            along += slopes[row, unit] * gains[unit] * scores[row, unit]
        total, along, scale = total / width, along / width, scales[row]
        for unit in range(len(gains)):
            slopes[row, unit] = (slopes[row, unit] * gains[unit] - total - along * scores[row, unit]) * scale


@compiled
def rectify(values: Floats, bias: Floats) -> Floats:
    """relu(values + bias), in place."""
    for row in range(len(values)):
        for unit in range(len(bias)):
            total = values[row, unit] + bias[unit]
            values[row, unit] = total if total > _ZERO else _ZERO
    return values


@compiled
def rectify_back(slopes: Floats, outputs: Floats, of_bias: Floats) -> Floats:
    """`slopes` become those of its input. It adds to `of_bias`."""
    for row in range(len(slopes)):
        for unit in range(len(of_bias)):
            slopes[row, unit] *= np.float32(outputs[row, unit] > _ZERO)
        for unit in range(len(of_bias)):
            of_bias[unit] += slopes[row, unit]
    return slopes
