"""answers.py FOLDER [FILE]: prints correctionlib's answers, as JSON, at random points of each correction.

Without FILE it first writes FOLDER/all.json, whose corrections use every part of the schema
but lwtnn, which correctionlib 2.8 lacks.
Numbers are printed as strings, so that NaN and the infinities survive.
"""
import json, math, random, sys
import correctionlib

rng = random.Random(1)
INPUTS = {"a": "real", "b": "real", "n": "int", "s": "string"}
UNARY = "log log10 exp erf sqrt abs cos sin tan acos asin atan cosh sinh tanh acosh asinh atanh".split()
OPERATORS = "|| && == != < > <= >= + - * / ^".split()


def numbers(n):
    return [round(rng.uniform(-2, 2), 3) for _ in range(n)]


def formula(text, variables=("a", "b"), **more):
    return {"nodetype": "formula", "parser": "TFormula", "expression": text, "variables": list(variables), **more}


def nodes():
    for name in UNARY:
        yield formula(f"{name}(x)")
    for name in "atan2 pow max min".split():
        yield formula(f"{name}(x, sqrt(y))")
    for first in OPERATORS:
        for second in OPERATORS:
            yield formula(f"x{first}y {second} 2")
    for text in ["-x^2", "-2^2", "2^-x", "x--1", "x- -y", "-(x+y)*3.", "1.5e-2*x[1]+x[0]", "log10(1000)==3", "[1]*x+[0]", "z/t"]:
        yield formula(text, "abba", parameters=[0.25, -4.0])
    yield {"nodetype": "formularef", "index": 1, "parameters": [2.0, 5.0]}
    uniform, uneven = {"n": 3, "low": -1.0, "high": 2.0}, [-1.0, 0.0, 0.5, 2.0]
    for flow in ["error", "clamp", "wrap", 7.5, formula("y")]:
        for edges in [uniform, uneven]:
            for name in "an":
                yield {"nodetype": "binning", "input": name, "edges": edges, "content": numbers(2) + [formula("x*y")], "flow": flow}
        yield {"nodetype": "multibinning", "inputs": ["b", "n", "a"], "edges": [uniform, [-2.0, 1.0, 3.0], uneven], "content": numbers(18), "flow": flow}
    for edges in [["-inf", 0.0, "+inf"], [-math.inf, 1.0, math.inf]]:
        yield {"nodetype": "binning", "input": "a", "edges": edges, "content": [1, math.nan], "flow": "error"}
    for default in [None, formula("x")]:
        by_number = {"nodetype": "category", "input": "n", "content": [{"key": k, "value": k / 3} for k in (-1, 0, 2)], "default": default}
        yield {"nodetype": "category", "input": "s", "content": [{"key": "up", "value": by_number}, {"key": "NaN \" Infinity", "value": 2.0}], "default": default}
        yield {"nodetype": "transform", "input": "n", "rule": formula("abs(x)<9"), "content": by_number}
    inner = {"nodetype": "transform", "input": "a", "rule": formula("x*y"), "content": formula("x+1")}
    yield {"nodetype": "transform", "input": "b", "rule": inner, "content": formula("x-y")}
    for distribution in ["stdflat", "stdnormal", "normal"]:
        for inputs in ["a", "nba"]:
            yield {"nodetype": "hashprng", "inputs": list(inputs), "distribution": distribution}


def signature(name, inputs):
    return {"name": name, "inputs": [{"name": i, "type": INPUTS[i]} for i in inputs], "output": {"name": "w", "type": "real"}}


def write_all(path):
    generic = [formula("x"), formula("[0]*x+[1]", ["b"])]
    plain = [signature(f"{i} {node.get('expression', node['nodetype'])}", INPUTS) | {"version": 1, "data": node, "generic_formulas": generic}
             for i, node in enumerate(nodes())]
    plain += [signature(name, inputs) | {"version": 1, "data": formula("1+x*x/7", inputs[-1])} for name, inputs in [("f", "a"), ("g", "sab")]]
    compound = [signature(f"compound {inner} {outer}", "bsa") | {"inputs_update": ["a", "b"], "input_op": inner, "output_op": outer, "stack": list("fgf")}
                for inner in "+*/" for outer in ["+", "*", "/", "last"]]
    with open(path, "w") as file:
        json.dump({"schema_version": 2, "corrections": plain, "compound_corrections": compound}, file)


def draw(variable):
    name = variable.name.lower()
    if variable.type == "string":
        return rng.choice(["up", "down", "nom", "NaN \" Infinity"])
    if variable.type == "int":
        return rng.randrange(-3, 4)
    if "pt" in name:
        return math.exp(rng.uniform(1.5, 8.5))
    if name.endswith("eta") and name != "jeta":
        return rng.choice([rng.uniform(-5.5, 5.5), rng.uniform(-5.5, 5.5), rng.choice([0.0, 0.087, -1.305, 2.5, 5.191])])
    if name == "rho":
        return rng.uniform(0, 75)
    if name == "jeta":
        return rng.uniform(0.3, 0.7)
    return rng.choice([rng.uniform(-3, 3), rng.uniform(-1, 1), rng.randrange(-4, 6) / 2])


def answers(correction):
    for _ in range(60):
        args = [draw(variable) for variable in correction.inputs]
        try:
            value = repr(correction.evaluate(*args))
        except (RuntimeError, IndexError):
            value = "error"
        yield {"args": [str(arg) for arg in args], "value": value}


path = sys.argv[2] if len(sys.argv) > 2 else sys.argv[1] + "/all.json"
if len(sys.argv) == 2:
    write_all(path)
found = correctionlib.CorrectionSet.from_file(path)
json.dump({name: list(answers(c)) for name, c in sorted([*found.items(), *found.compound.items()])}, sys.stdout)
