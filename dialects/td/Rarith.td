// The `rarith` dialect: arithmetic whose rewrites keep the floating-point contract.
#ifndef RUST_OPT_RARITH_TD
#define RUST_OPT_RARITH_TD

include "FloatOp.td"

def Rarith_Dialect : Dialect {
  let name = "rarith";
  let cppNamespace = "::rust_opt::rarith";
  let summary = "Arithmetic whose rewrites keep the floating-point contract";
}

class Rarith_FloatOp<string mnemonic, string variant, list<string> names, list<string> twins = []>
    : FloatOp<Rarith_Dialect, mnemonic, variant, names, twins>;

def Rarith_AddFOp : Rarith_FloatOp<"addf", "FAdd", ["lhs", "rhs"], ["arith.addf", "llvm.fadd"]> {
  let summary = "Float addition";
  let swapsOperands = true;
}

def Rarith_SubFOp : Rarith_FloatOp<"subf", "FSub", ["lhs", "rhs"], ["arith.subf", "llvm.fsub"]> {
  let summary = "Float subtraction";
}

def Rarith_MulFOp : Rarith_FloatOp<"mulf", "FMul", ["lhs", "rhs"], ["arith.mulf", "llvm.fmul"]> {
  let summary = "Float multiplication";
  let swapsOperands = true;
}

def Rarith_DivFOp : Rarith_FloatOp<"divf", "FDiv", ["lhs", "rhs"], ["arith.divf", "llvm.fdiv"]> {
  let summary = "Float division";
}

def Rarith_NegFOp : Rarith_FloatOp<"negf", "FNeg", ["operand"], ["arith.negf", "llvm.fneg"]> {
  let summary = "Flips the sign bit";
}

def Rarith_AbsFOp : Rarith_FloatOp<"absf", "FAbs", ["operand"], ["math.absf", "llvm.intr.fabs"]> {
  let summary = "Clears the sign bit";
}

let swapsOperands = true in {
  def Rarith_FmaOp : Rarith_FloatOp<"fma", "Fma", ["a", "b", "c"],
                                    ["math.fma", "vector.fma", "llvm.intr.fma"]> {
    let summary = "`a * b + c`, rounded once";
  }

  def Rarith_FMulAddOp : Rarith_FloatOp<"fmuladd", "FMulAdd", ["a", "b", "c"],
                                        ["llvm.intr.fmuladd"]> {
    let summary = "`a * b + c`, rounded once or twice";
  }

  def Rarith_FmadOp : Rarith_FloatOp<"fmad", "Fmad", ["a", "b", "c"], ["llvm.amdgcn.fmad.ftz"]> {
    let summary = "`a * b + c`, rounded twice, with subnormals flushed";
  }

  def Rarith_MulIOp : Op<Rarith_Dialect, "muli", [Pure, SameOperandsAndResultType]>,
                      Opcode<"Mul", 2, ["arith.muli", "llvm.mul"]> {
    let summary = "Wrapping multiplication";
    let arguments = (ins SignlessIntegerLike:$lhs, SignlessIntegerLike:$rhs);
    let results = (outs SignlessIntegerLike:$result);
  }

  def Rarith_MulWideOp : Op<Rarith_Dialect, "mul_wide", [Pure]>, Opcode<"MulWide", 2> {
    let summary = "The whole product, in lanes twice as wide as the factors'";
    let rustPayload = "Signedness";
    let arguments = (ins SignlessIntegerLike:$lhs, SignlessIntegerLike:$rhs);
    let results = (outs SignlessIntegerLike:$result);
  }
}

#endif
