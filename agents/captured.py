"""A training step replayed as one CUDA graph, in place of launching its many small kernels one by one."""

import gc
from collections.abc import Callable

import torch
from torch import Tensor

_WARM_UP_CALLS = 3


class Captured:
    """Every call takes one step. The first few are ordinary ones, in which libraries allocate what they need.

    `step` must see the same shapes each time, and its result lasts until the next call.
    """

    def __init__(self, step: Callable[..., Tensor]) -> None:
        self._step, self._calls = step, 0
        self._graph, self._stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()

    def __call__(self, *inputs: Tensor) -> Tensor:
        self._calls += 1
        if self._calls <= _WARM_UP_CALLS:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                result = self._step(*inputs)
            torch.cuda.current_stream().wait_stream(self._stream)
            return result
        if self._calls == _WARM_UP_CALLS + 1:
            self._inputs = [tensor.clone() for tensor in inputs]
            gc.collect()  # an earlier graph must not be freed during a capture
            # This records the step, and runs nothing.
            with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
                self._result = self._step(*self._inputs)
        for place, tensor in zip(self._inputs, inputs, strict=True):
            place.copy_(tensor)
        self._graph.replay()
        return self._result
