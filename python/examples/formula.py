"""A front end on xDSL: it turns a formula in Python's syntax into a function on arrays."""

import ast

import numpy as np
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith, builtin, func, math
from xdsl.ir import SSAValue

import rust_opt

VECTOR = builtin.TensorType(builtin.f64, [builtin.DYNAMIC_INDEX])


def build(node: ast.expr, variables: dict[str, SSAValue]) -> SSAValue:
    match node:
        case ast.Name(name):
            return variables[name]
        case ast.BinOp(left, ast.Add(), right):
            return arith.AddfOp(build(left, variables), build(right, variables)).result
        case ast.BinOp(left, ast.Mult(), right):
            return arith.MulfOp(build(left, variables), build(right, variables)).result
        case ast.Call(ast.Name("sqrt"), [operand]):
            return math.SqrtOp(build(operand, variables)).result
    raise SyntaxError(f"cannot compile {ast.unparse(node)}")


def formula(text: str, *names: str) -> rust_opt.Function:
    function = func.FuncOp("formula", ([VECTOR] * len(names), [VECTOR]))
    with ImplicitBuilder(function.body) as arguments:
        variables: dict[str, SSAValue] = dict(zip(names, arguments, strict=True))
        func.ReturnOp(build(ast.parse(text, mode="eval").body, variables))
    return rust_opt.jit(builtin.ModuleOp([function])).formula


if __name__ == "__main__":
    length = formula("sqrt(x*x + y*y)", "x", "y")
    print(length(np.array([3.0, 5.0]), np.array([4.0, 12.0])))
