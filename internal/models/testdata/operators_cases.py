"""A small graph for each operator of the kernels, and for each reason to leave a model to ONNX Runtime."""
import re
import numpy as np, onnx
from answers import answer_onnx, rng

X = "float[N,3,4] x"
V = "float[N,6] x"


def save(path, inputs, body, version=21, outputs="float y", **facts):
    """The body is in ONNX's text format. In it #1,-2 is a list of int64, #3. one int64, $0.5 a float, and @3x4 random weights."""
    constants = []

    def constant(match):
        sign, text = match[1], match[2]
        if sign == "@":
            value = rng.uniform(0.2, 1, [int(n) for n in text.split("x")]).astype("f4")
            value *= rng.choice([-1, 1], value.shape) if value.ndim > 1 else 1
        elif sign == "$":
            value = np.float32(text)
        else:
            value = np.int64(text[:-1]) if text.endswith(".") else np.array([int(n) for n in text.split(",")])
        constants.append(onnx.numpy_helper.from_array(np.asarray(value), f"c{len(constants)}"))
        return constants[-1].name

    body = re.sub(r"([#$@])((?:[-\d.x]|,(?! ))+)", constant, body).replace(";", "\n")
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {version}, "ai.onnx.ml": 3]> g ({inputs}) => ({outputs}) {{ {body} }}')
    model.graph.initializer.extend(constants)
    for output in model.graph.output:
        if not output.type.tensor_type.shape.dim:
            output.type.tensor_type.ClearField("shape")
    onnx.save(model, path)
    answer_onnx(path, **facts)


def write(folder):
    def case(name, inputs, body, **facts):
        save(folder / f"{name}.onnx", inputs, body, **facts)

    for op in ("Abs Ceil Celu<alpha=0.7> Dropout Elu<alpha=0.5> Erf Exp Floor Gelu HardSigmoid HardSwish Identity LeakyRelu Log LogSoftmax "
               "LpNormalization<p=1> Mish Neg Reciprocal Relu Selu Sigmoid Sign Softmax<axis=1> Softplus Softsign Sqrt Tanh "
               "ThresholdedRelu<alpha=0.5> GlobalAveragePool Flatten<axis=2>").split():
        tail = "; y = Reshape(z, #-1,12)" if op.startswith("Flatten") else "; y = Identity(z)"
        case(op.split("<")[0], X, f"z = {op}(x){tail}", missing=op != "Erf")  # ONNX Runtime's Erf of NaN is 1
    for op in "Add Sub Mul Div Max Min Sum Mean".split():
        case(op, X + ", float[N,3,1] z", f"a = {op}(x, z); b = {op}(@4, a); y = {op}(b, @3x4)")
    for op in "Equal Less Greater LessOrEqual GreaterOrEqual".split():
        case(op, X + ", float[N,1,4] z", f"y = {op}(x, z)", outputs="bool y")
    for op in "And Or Xor".split():
        case(op, "bool[N,4] a, bool[N,4] b", f"n = Not(b); y = {op}(a, n)", outputs="bool y")
    for op in "Sum Mean Max Min Prod SumSquare L1 L2 LogSum LogSumExp".split():
        case("Reduce" + op, X, f"a = Reduce{op}<keepdims=0>(x, #1); b = Reduce{op}(x, #-1,1); c = Flatten(b); y = Concat<axis=1>(a, c)",
             missing=op not in ("Max", "Min", "LogSumExp"))
    for name, (inputs, body, *facts) in {
        "tanh_gelu": (X, 'y = Gelu<approximate="tanh">(x)'),
        "extremes": (X, "b = Mul(x, $40); s = Sigmoid(b); t = Tanh(b); p = Softplus(b); y = Concat<axis=1>(s, t, p)"),
        "prelu": (X, "y = PRelu(x, @4)"),
        "powers": (X, "a = Pow(x, $3); b = Pow(x, $0.5); c = Pow(x, $-2); d = Pow(x, $1.3); y = Concat<axis=2>(a, b, c, d)"),
        "clip": (X, "a = Clip(x, $-1, $0.5); b = Clip(x, , $0.5); y = Add(a, b)"),
        "old_clip": (X, "y = Clip<min=-1.0>(x)", dict(version=9)),
        "fill_missing": (X, "r = Reciprocal(x); n = IsNaN(r); i = IsInf(r); bad = Or(n, i); y = Where(bad, $-9, r)"),
        "integers": (X + ", int64[N,3,4] k", "i = Cast<to=7>(x); s = Mul(i, k); y = Div(s, #3.)", dict(outputs="int64 y", missing=False)),
        "flags": (X, "b = Cast<to=9>(x); y = CastLike(b, x)"),
        "arg_max": (X, "y = ArgMax<axis=2, keepdims=0>(x); z = ArgMin<axis=1>(x)", dict(outputs="int64 y, int64 z", missing=False)),
        "max_pool": (X, "y = GlobalMaxPool(x)", dict(missing=False)),
        "old_softmax": (X, "y = Softmax(x)", dict(version=11)),
        "old_axes": (X, "m = ReduceMean<axes=[2]>(x); s = Squeeze<axes=[2]>(m); u = Unsqueeze<axes=[1]>(s); y = Slice<starts=[1], ends=[3], axes=[2]>(u)", dict(version=9)),
        "gemm": (V, "a = Gemm<transB=1, alpha=0.5, beta=2.0>(x, @37x6, @37); r = Relu(a); y = Gemm(r, @37x5)"),
        "shared_layer": (V, "a = MatMul(x, @6x6); r = Relu(a); y = Add(a, r)"),
        "matrix_by_vector": (X, "y = MatMul(x, @4)"),
        "weights_first": (X, "y = MatMul(@5x3, x)"),
        "weighted_sum": (X + ", float[N,3,2] w", "t = Transpose<perm=[0,2,1]>(w); y = MatMul(t, x)"),
        "wide": (V, "a = MatMul(x, @6x7000); t = Tanh(a); y = ReduceMax(t, #1)", dict(missing=False)),
        "pointwise": (X, "c = Conv<kernel_shape=[1]>(x, @5x3x1, @5); y = BatchNormalization(c, @5, @5, @5, @5)"),
        "layer_norm": (X, "a = LayerNormalization(x, @4, @4); y = LayerNormalization<axis=1>(a, @3x4)"),
        "rms_norm": (X, "y = RMSNormalization(x, @4)", dict(version=23)),
        "instance_norm": (X, "y = InstanceNormalization(x, @3, @3)"),
        "far_apart": ("float[N,2,3,2,3] x", "a = Mul(x, @2x1x2x1); y = Sub(@3x1x3, a)"),
        "slices": (X, "a = Slice(x, #-1,0, #-9,9223372036854775807, #2,0, #-2,1); y = Gather<axis=1>(a, #2,-3,2)"),
        "split": (V, "a, b = Split<axis=1>(x, #2,4); c, d = Split<axis=1, num_outputs=2>(b); s = Mul(a, d); y = Sub(s, c)"),
        "repeat": (V, "u = Unsqueeze(x, #1,-1); e = Expand(u, #2,1,3); y = Tile(e, #1,2,1,2)"),
        "merged_rows": (X, "f = Reshape(x, #-1,4); p = Gemm(f, @4x2); s = Softmax(p); y = Reshape(s, #-1,6)"),
        "tensordot": (X, "s = Shape(x); lead = Gather(s, #0,1); n = ReduceProd(lead); flat = Concat<axis=0>(n, #4); f = Reshape(x, flat);"
                         "p = MatMul(f, @4x5); back = Concat<axis=0>(lead, #5); y = Reshape(p, back)"),
        "token": (X, "s = Shape<end=1>(x); want = Concat<axis=0>(s, #-1,-1); free = Equal(want, #-1.); to = Where(free, #1., want);"
                     "t = Expand(@1x1x4, to); y = Concat<axis=1>(t, x)"),
        "zeros_like": (X, "s = Shape(x); z = ConstantOfShape<value=float[1]{2.0}>(s); y = Mul(z, x)"),
        "count_to_mask": ("int64[N,1] n", "r = Range(#-1., #4., #1.); y = Less(r, n)", dict(outputs="bool y")),
        "look_up": ("bool[N,2] b", "i = Cast<to=7>(b); n = Neg(i); y = Gather(@5, n)"),
        "scaled": (V, 's = ai.onnx.ml.Scaler<offset=[1.0], scale=[2.0]>(x); y = ai.onnx.ml.Normalizer<norm="L2">(s)'),
        "chosen": (V, "y = ai.onnx.ml.ArrayFeatureExtractor(x, #4,1)"),
        "given_length": ("float[N,T,4] x, float[N,T,1] mask", "m = Mul(x, mask); y = ReduceSum(m, #1)", dict(Lengths={"x": 7})),
        "one_row": ("float[1,3,4] x", "t = Transpose<perm=[1,0,2]>(x); y = ReduceSum(t, #0)", dict(batch=1)),
        "no_rows_axis": ("float[6] x", "y = MatMul(x, @6x2)", dict(batch=1)),
        "fixed_batch": ("float[5,6] x", "y = MatMul(x, @6x2)", dict(batch=5, outputs="float[5,2] y")),
        "unknown_operator": (X, "y = Sin(x)", dict(RuledOut="the operator Sin")),
        "unknown_attribute": (X, "y = ArgMax<axis=1, select_last_index=1>(x)", dict(outputs="int64 y", RuledOut="the last of equal")),
        "doubles": ("double[N,4] x", "y = Mul(x, x)", dict(outputs="double y", RuledOut="float64")),
        "mixed_rows": (V, "y = Softmax<axis=0>(x)", dict(RuledOut="mixes the rows", missing=False)),
        "centred_rows": (V, "m = ReduceMean(x, #0); y = Sub(x, m)", dict(RuledOut="mixes the rows", missing=False)),
        "all_pairs": (V, "t = Transpose(x); p = MatMul(x, t); y = ReduceSum(p, #1)", dict(RuledOut="mixes the rows", missing=False)),
        "counted_rows": (V, "s = Shape<end=1>(x); n = Cast<to=1>(s); y = Div(x, n)", dict(RuledOut="the number of rows")),
        "open_length": ("float[N,T,4] x", "y = ReduceSum(x, #1)", dict(RuledOut="Lengths")),
        "open_single": ("float[1,2] j, float[T,2] x", "s = ReduceSum(x, #0); y = Add(s, j)", dict(batch=1, RuledOut="Lengths")),
        "fixed_reshape": ("float[9,6] x", "y = Reshape(x, #9,2,3)", dict(batch=9, outputs="float[9,2,3] y", RuledOut="the rows")),
        "other_types": ("bool[N,2] b, int64[N,2] k", "y = Not(b); m = Mod(k, #2.); z = Cast<to=3>(m)", dict(outputs="bool y, int8 z", RuledOut="Mod")),
        "scalars": ("float[3] x", "s = Sin(x); y = ReduceSum<keepdims=0>(s)", dict(batch=1, RuledOut="Sin")),
        "squeezed": (V, "s = Sin(x); r = ReduceSum<axes=[1]>(s); y = Squeeze(r)", dict(version=11, RuledOut="Sin")),
        "window": (X, "y = Conv(x, @5x3x2)", dict(RuledOut="a window of one point")),
    }.items():
        case(name, inputs, body, **(facts[0] if facts else {}))
