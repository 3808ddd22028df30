// The `amdgcn` dialect: AMDGPU's shader maths, with a meaning on every target.
#ifndef RUST_OPT_AMDGCN_TD
#define RUST_OPT_AMDGCN_TD

include "FloatOp.td"

def Amdgcn_Dialect : RuleDialect {
  let name = "amdgcn";
  let cppNamespace = "::rust_opt::amdgcn";
  let summary = "AMDGPU's shader maths, with a meaning on every target";
  let description = [{
    Each operation is one instruction on AMDGPU. Other targets compute it with ordinary
    arithmetic, so a shader can be tested without a GPU. The syntax is `arith`'s.
  }];
}

class Amdgcn_FloatOp<string mnemonic, string variant, list<string> names,
                     list<string> rocdlTwins = [], list<Trait> traits = []>
    : FloatOp<Amdgcn_Dialect, mnemonic, variant, names,
              ["llvm.amdgcn." # !subst("_", ".", mnemonic)] # rocdlTwins, traits>;

def Amdgcn_FMulLegacyOp
    : Amdgcn_FloatOp<"fmul_legacy", "FMulLegacy", ["lhs", "rhs"], [], [Commutative]> {
  let summary = "A product that is +0.0 when either factor is a zero";
  let description = [{
    The other factor may be an infinity or a NaN. Without a zero factor, this is `rarith.mulf`.
  }];
  let swapsOperands = true;
}

def Amdgcn_FmaLegacyOp : Amdgcn_FloatOp<"fma_legacy", "FmaLegacy", ["a", "b", "c"]> {
  let summary = "The legacy product of `a` and `b`, plus `c`, rounded once";
  let description = [{
    A zero factor makes the product +0.0, so the result is then +0.0 for an addend of -0.0.
  }];
  let swapsOperands = true;
}

def Amdgcn_RcpOp : Amdgcn_FloatOp<"rcp", "Rcp", ["operand"], ["rocdl.rcp"]> {
  let summary = "Approximate reciprocal";
  let description = [{ `1 / x` within the hardware's error bound, so targets may differ. }];
}

def Amdgcn_RsqOp : Amdgcn_FloatOp<"rsq", "Rsq", ["operand"], ["rocdl.rsq"]> {
  let summary = "Approximate reciprocal square root";
  let description = [{ `1 / sqrt(x)` within the hardware's error bound, so targets may differ. }];
}

def Amdgcn_FractOp : Amdgcn_FloatOp<"fract", "Fract", ["operand"]> {
  let summary = "`x - floor(x)`, kept below 1.0";
  let description = [{
    Where the difference rounds to 1.0, the result is the float just below. An infinity gives NaN.
  }];
}

def Amdgcn_FMed3Op : Amdgcn_FloatOp<"fmed3", "FMed3", ["a", "b", "c"], ["rocdl.fmed3"]> {
  let summary = "The median; the minimum of the others when an operand is NaN";
  let description = [{ -0.0 is ordered below +0.0. }];
  let swapsOperands = true;
}

def Amdgcn_LdexpOp
    : LanewiseOp<Amdgcn_Dialect, "ldexp", [AllTypesMatch<["value", "result"]>,
                                           DeclareOpInterfaceMethods<ArithFastMathInterface>]>,
      Opcode<"Ldexp", 2, ["llvm.intr.ldexp", "llvm.ldexp"]> {
  let summary = "`value * 2^exponent`, rounded once";
  let description = [{
    The exponent is signed, and has a lane for each lane of the value.

    ```mlir
    %r = amdgcn.ldexp %x, %n : vector<4xf32>, vector<4xi32>
    ```
  }];
  let libmFunction = "ldexp";
  let arguments = (ins FloatLanes:$value, LanesOf<[I32], "i32">:$exponent, FastMath:$fastmath);
  let results = (outs FloatLanes:$result);
  let assemblyFormat = [{
    $value `,` $exponent (`fastmath` `` $fastmath^)? attr-dict `:` type($value) `,` type($exponent)
  }];
  let hasVerifier = 1;
}

#endif
