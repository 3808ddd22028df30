// The `rarith` dialect: arithmetic whose rewrites keep the floating-point contract.
#ifndef RUST_OPT_RARITH_TD
#define RUST_OPT_RARITH_TD

include "FloatOp.td"

def Rarith_Dialect : RuleDialect {
  let name = "rarith";
  let cppNamespace = "::rust_opt::rarith";
  let summary = "Arithmetic whose rewrites keep the floating-point contract";
  let description = [{
    Without fast-math flags a result is IEEE 754's, bit for bit, but for the sign and payload of a
    NaN. A rewrite needs its flag on every operation whose rounding or order it changes.

    ```mlir
    %r = rarith.fma %a, %b, %c fastmath<contract> : vector<4xf32>
    ```
  }];
}

class Rarith_FloatOp<string mnemonic, string variant, list<string> names, list<string> twins,
                     list<Trait> traits = []>
    : FloatOp<Rarith_Dialect, mnemonic, variant, names, twins, traits>;

def Rarith_AddFOp
    : Rarith_FloatOp<"addf", "FAdd", ["lhs", "rhs"], ["arith.addf", "llvm.fadd"], [Commutative]> {
  let summary = "Float addition";
  let swapsOperands = true;
}

def Rarith_SubFOp : Rarith_FloatOp<"subf", "FSub", ["lhs", "rhs"], ["arith.subf", "llvm.fsub"]> {
  let summary = "Float subtraction";
}

def Rarith_MulFOp
    : Rarith_FloatOp<"mulf", "FMul", ["lhs", "rhs"], ["arith.mulf", "llvm.fmul"], [Commutative]> {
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
    let description = [{ A constant product is folded only where that adds no rounding. }];
  }

  def Rarith_FMulAddOp : Rarith_FloatOp<"fmuladd", "FMulAdd", ["a", "b", "c"],
                                        ["llvm.intr.fmuladd"]> {
    let summary = "`a * b + c`, rounded once or twice";
    let description = [{ The target chooses. The CPU targets round once. }];
  }

  def Rarith_FmadOp : Rarith_FloatOp<"fmad", "Fmad", ["a", "b", "c"], ["llvm.amdgcn.fmad.ftz"]> {
    let summary = "`a * b + c`, rounded twice, with subnormals flushed";
    let description = [{
      AMDGPU's unfused form. Rules make it only where the function flushes subnormals and the
      chip has the instruction.
    }];
  }

  def Rarith_MulIOp
      : LanewiseOp<Rarith_Dialect, "muli",
                   [Commutative, SameOperandsAndResultType,
                    DeclareOpInterfaceMethods<ArithIntegerOverflowFlagsInterface>]>,
        Opcode<"Mul", 2, ["arith.muli", "llvm.mul"]> {
    let summary = "Wrapping multiplication";
    let description = [{
      With `overflow<nsw>` or `overflow<nuw>`, a signed or unsigned wrap gives poison.
    }];
    let arguments = (ins IntegerLanes:$lhs, IntegerLanes:$rhs,
        DefaultValuedAttr<Arith_IntegerOverflowAttr,
                          "::mlir::arith::IntegerOverflowFlags::none">:$overflowFlags);
    let results = (outs IntegerLanes:$result);
    let assemblyFormat =
        "$lhs `,` $rhs (`overflow` `` $overflowFlags^)? attr-dict `:` type($result)";
  }

  def Rarith_MulWideOp : LanewiseOp<Rarith_Dialect, "mul_wide", [Commutative, SameTypeOperands]>,
                         Opcode<"MulWide", 2> {
    let summary = "The whole product, in lanes twice as wide as the factors'";
    let description = [{
      Both factors are read as `signed`, or both as `unsigned`. The product cannot wrap.

      ```mlir
      %r = rarith.mul_wide signed %a, %b : vector<4xi16> to vector<4xi32>
      ```
    }];
    let rustPayload = "Signedness";
    let arguments = (ins IntegerLanes:$lhs, IntegerLanes:$rhs, UnitAttr:$isUnsigned);
    let results = (outs IntegerLanes:$result);
    let assemblyFormat = [{
      (`unsigned` $isUnsigned^):(`signed`)? $lhs `,` $rhs attr-dict
      `:` type($lhs) `to` type($result)
    }];
    let hasVerifier = 1;
  }
}

#endif
