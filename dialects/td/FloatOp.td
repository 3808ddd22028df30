// The shape that the float operations of both dialects share.
#ifndef RUST_OPT_FLOAT_OP_TD
#define RUST_OPT_FLOAT_OP_TD

include "mlir/Dialect/Arith/IR/ArithBase.td"
include "mlir/Dialect/Arith/IR/ArithOpsInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "Opcode.td"

class FloatOp<Dialect dialect, string mnemonic, string variant, list<string> names,
              list<string> twins>
    : Op<dialect, mnemonic, [Pure, SameOperandsAndResultType]>,
      Opcode<variant, !size(names), twins> {
  let arguments = !con(
      !dag(ins, !listsplat(FloatLike, !size(names)), names),
      (ins DefaultValuedAttr<Arith_FastMathAttr, "::mlir::arith::FastMathFlags::none">:$fastmath));
  let results = (outs FloatLike:$result);
  let assemblyFormat = !interleave(!foreach(name, names, "$" # name), " `,` ")
      # " (`fastmath` `` $fastmath^)? attr-dict `:` type($result)";
}

#endif
