"""CAM++ rebuilt from its weights for one utterance on a CPU, with 8-bit products.

Weights get 7 bits, so that no processor's 16-bit sums overflow and all give the same result.
"""

from pathlib import Path

import numpy as np

from spkrec._networks.graphs import Layer, Writer, read_layers

_BLOCKS, _GROWTH, _SEGMENT = (12, 24, 16), 32, np.int64(100)
_HEAD_RANGE = 36  # few of its activations go higher
_RUNTIME = "com.microsoft"
# A step and a zero point. Values below the zero point saturate, which is a ReLU.
_POSITIVE = np.float32(_HEAD_RANGE / 255), np.uint8(0)
_SIGNED = np.float32(_HEAD_RANGE / 144), np.uint8(128)


def _in_7_bits(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    steps = np.abs(weights).reshape(len(weights), -1).max(axis=1) / 63 + np.float32(1e-9)
    return np.rint(weights.T / steps).T.astype(np.int8), steps


class _Builder:
    def __init__(self, path: Path) -> None:
        self.layers, self.op = read_layers(path), Writer()

    def next(self, *shape: int) -> Layer:
        return self.layers[shape].popleft()

    def convolve(
        self, x: str, shape: tuple[int, ...], out: tuple, source: tuple = _POSITIVE
    ) -> str:
        weights, steps = _in_7_bits((layer := self.next(*shape)).weights)
        bias = np.rint(layer.bias / (steps * source[0])).clip(-(2**30), 2**30).astype(np.int32)
        inputs = x, *source, weights, steps, np.zeros(len(steps), np.int8), *out, bias
        return self.op("QLinearConv", *inputs, **layer.settings)

    def head(self, frames: str) -> str:
        """The residual blocks over bands and time. Gives (n_frames / 2, 128)."""
        op, square, bands = self.op, (32, 32, 3, 3), (np.float32(1 / 8), np.uint8(128))
        image = op("Unsqueeze", op("Transpose", frames, perm=[0, 2, 1]), [1])
        x = self.convolve(op("QuantizeLinear", image, *bands), (32, 1, 3, 3), _POSITIVE, bands)
        for block in range(4):
            path = self.convolve(self.convolve(x, square, _POSITIVE), square, _SIGNED)
            skip = x, *_POSITIVE
            if block % 2 == 0:
                skip = self.convolve(x, (32, 32, 1, 1), _SIGNED), *_SIGNED
            x = op("QLinearAdd", path, *_SIGNED, *skip, *_POSITIVE, domain=_RUNTIME)
        x = op("DequantizeLinear", self.convolve(x, square, _POSITIVE), *_POSITIVE)
        layer = self.next(128, 320, 5)
        x = op("Conv", op("Reshape", x, [1, 320, -1]), layer.weights, layer.bias, **layer.settings)
        return op("Transpose", op("Squeeze", op("Relu", x), [0]))

    def linear(self, x: str, layer: Layer, *, in_8_bits: bool = False) -> str:
        op, weights = self.op, layer.weights[:, :, 0]
        if norm := layer.before:
            # Large channels hand some of their range to their weights (Xiao et al., 2023).
            relative = weights / (np.abs(weights).max(axis=1, keepdims=True) + 1e-9)
            share = norm.reach**0.35 / (np.sqrt(np.mean(relative**2, axis=0)) + 1e-4) ** 0.65
            x = op("Relu", op("Add", op("Mul", x, norm.gain / share), norm.offset / share))
            weights = weights * share
        if not in_8_bits:
            return op("Gemm", x, weights, layer.bias, transB=1)
        rounded, steps = _in_7_bits(weights)
        return op("DynamicQuantizeMatMul", x, rounded.T, steps, "", layer.bias, domain=_RUNTIME)

    def local(self, x: str) -> str:
        """A dilated convolution of three taps, as one product whose parts are shifted."""
        op, layer = self.op, self.next(_GROWTH, 128, 3)
        gap, weights = layer.settings["dilations"][0], np.concatenate(layer.weights.T, axis=1).T
        taps = Layer(weights[..., None], np.tile(layer.bias / 3, 3), {}, None)
        all_taps = self.linear(op("Pad", x, [gap, 0, gap, 0]), taps, in_8_bits=True)
        starts = [[tap * gap, tap * _GROWTH] for tap in range(3)]
        ends = [[(tap - 2) * gap or 2**30, (tap + 1) * _GROWTH] for tap in range(3)]
        return op("Sum", *(op("Slice", all_taps, *span) for span in zip(starts, ends, strict=True)))

    def network(self, frames: str) -> str:
        op, zero, one = self.op, np.int64(0), np.int64(1)
        x, width = self.head(frames), 128
        length = op("Gather", op("Shape", x), zero)
        n_frames = op("Cast", length, to=1)
        # The context is the mean of all frames plus that of a segment: once for each segment.
        segment = op("Div", op("Range", zero, length, one), _SEGMENT)
        numbers = op("Range", zero, op("Div", op("Add", length, _SEGMENT - 1), _SEGMENT), one)
        members = op("Cast", op("Equal", op("Unsqueeze", numbers, [1]), segment), to=1)
        pool = op("Div", members, op("ReduceSum", members, [1]))
        pool = op("Add", pool, op("Reciprocal", n_frames))
        for n_layers in _BLOCKS:
            for _ in range(n_layers):
                hidden = op("Relu", self.linear(x, self.next(128, width, 1), in_8_bits=True))
                context = op("Relu", self.linear(op("MatMul", pool, hidden), self.next(64, 128, 1)))
                mask = op("Sigmoid", self.linear(context, self.next(_GROWTH, 64, 1)))
                new = op("Mul", self.local(hidden), op("Gather", mask, segment))
                x, width = op("Concat", x, new, axis=1), width + _GROWTH
            # Rounding the last of these would be most of the whole error.
            is_last, width = n_layers == _BLOCKS[-1], width // 2
            x = self.linear(x, self.next(width, 2 * width, 1), in_8_bits=not is_last)
        mean = op("ReduceMean", x := op("Relu", x), axes=[0])
        squares = op("ReduceSumSquare", op("Sub", x, mean), axes=[0])
        deviation = op("Sqrt", op("Div", squares, op("Sub", n_frames, np.float32(1))))
        return self.linear(op("Concat", mean, deviation, axis=1), self.next(192, 1024, 1))


def in_8_bits(path: Path) -> bytes:
    """The new model. It may be wrong for another architecture, so compare the two."""
    builder = _Builder(path)
    return builder.op.model("frames", [1, "n_frames", 80], builder.network("frames"))
