"""Runs an ONNX network with PyTorch on large batches in float32, and prints rows per second: deep_sets.py MODEL.

The first figure is for rows that are on the GPU. The second includes copies from and to pinned memory, on two streams.
"""
import sys, time
import onnx, torch
from onnx import numpy_helper

torch.backends.cuda.matmul.allow_tf32 = False
graph = onnx.load(sys.argv[1]).graph
constants = {t.name: torch.tensor(numpy_helper.to_array(t)).cuda() for t in graph.initializer}
OPERATORS = {
    "MatMul": torch.matmul,
    "Add": torch.Tensor.add_,
    "Mul": torch.Tensor.mul_,
    "Relu": torch.relu_,
    "ReduceSum": lambda x, _: x.sum(1),
    "Gemm": lambda x, weights, bias: torch.addmm(bias, x, weights),
    "BatchNormalization": lambda x, scale, shift, mean, variance: torch.nn.functional.batch_norm(x, mean, variance, scale, shift),
    "Softmax": lambda x: x.softmax(1),
}


def score(tracks, mask):
    values = {**constants, "tracks": tracks, "mask": mask}
    for node in graph.node:
        values[node.output[0]] = OPERATORS[node.op_type](*(values[name] for name in node.input))
    return values[graph.output[0].name]


def rate(rows, call, calls=20):
    call(0), call(1)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for i in range(calls):
        call(i)
    torch.cuda.synchronize()
    return rows * calls / (time.perf_counter() - start)


def measure(rows):
    host = torch.randn(rows, 40, 16).pin_memory(), torch.ones(rows, 40, 1).pin_memory()
    device, results = [x.cuda() for x in host], torch.empty(rows, 4).pin_memory()
    streams = torch.cuda.Stream(), torch.cuda.Stream()

    def with_copies(i):
        with torch.cuda.stream(streams[i % 2]):
            results.copy_(score(*(x.cuda(non_blocking=True) for x in host)), non_blocking=True)

    return rate(rows, lambda _: score(*device)), rate(rows, with_copies)


with torch.inference_mode():
    print(*(round(max(rates)) for rates in zip(*map(measure, (4096, 16384, 65536)))))
