// The `amdgcn` dialect: AMDGPU's shader maths, with a meaning on every target.
#ifndef RUST_OPT_AMDGCN_TD
#define RUST_OPT_AMDGCN_TD

include "FloatOp.td"

def Amdgcn_Dialect : Dialect {
  let name = "amdgcn";
  let cppNamespace = "::rust_opt::amdgcn";
  let summary = "AMDGPU's shader maths, with a meaning on every target";
}

class Amdgcn_FloatOp<string mnemonic, string variant, list<string> names>
    : FloatOp<Amdgcn_Dialect, mnemonic, variant, names,
              ["llvm.amdgcn." # !subst("_", ".", mnemonic)]>;

def Amdgcn_FMulLegacyOp : Amdgcn_FloatOp<"fmul_legacy", "FMulLegacy", ["lhs", "rhs"]> {
  let summary = "A product that is +0.0 when either factor is a zero";
  let swapsOperands = true;
}

def Amdgcn_FmaLegacyOp : Amdgcn_FloatOp<"fma_legacy", "FmaLegacy", ["a", "b", "c"]> {
  let summary = "The legacy product of `a` and `b`, plus `c`, rounded once";
  let swapsOperands = true;
}

def Amdgcn_RcpOp : Amdgcn_FloatOp<"rcp", "Rcp", ["operand"]> {
  let summary = "Approximate reciprocal";
}

def Amdgcn_RsqOp : Amdgcn_FloatOp<"rsq", "Rsq", ["operand"]> {
  let summary = "Approximate reciprocal square root";
}

def Amdgcn_FractOp : Amdgcn_FloatOp<"fract", "Fract", ["operand"]> {
  let summary = "`x - floor(x)`, kept below 1.0";
}

def Amdgcn_FMed3Op : Amdgcn_FloatOp<"fmed3", "FMed3", ["a", "b", "c"]> {
  let summary = "The median; the minimum of the others when an operand is NaN";
  let swapsOperands = true;
}

def Amdgcn_LdexpOp : Op<Amdgcn_Dialect, "ldexp", [Pure]>, Opcode<"Ldexp", 2, ["llvm.intr.ldexp"]> {
  let summary = "`value * 2^exponent`, rounded once";
  let libmFunction = "ldexp";
  let arguments = (ins FloatLike:$value, SignlessIntegerLike:$exponent);
  let results = (outs FloatLike:$result);
}

#endif
