// Pure operations that our dialects have no need to repeat, but rules and the back end read.
#ifndef RUST_OPT_UPSTREAM_TD
#define RUST_OPT_UPSTREAM_TD

include "Opcode.td"

class Upstream<int arity, string text, list<string> twins = []> : Opcode<NAME, arity, twins> {
  string summary = text;
}

class Symmetric<string text, list<string> twins = []> : Upstream<2, text, twins> {
  let swapsOperands = true;
}

// Integers.

def Add : Symmetric<"Wrapping addition", ["arith.addi", "llvm.add"]>;
def Sub : Upstream<2, "Wrapping subtraction", ["arith.subi", "llvm.sub"]>;
def SMulHigh : Symmetric<"The high half of the signed product">;
def UMulHigh : Symmetric<"The high half of the unsigned product">;
let mayTrap = true in {
  def SDiv : Upstream<2, "Signed division", ["arith.divsi", "llvm.sdiv"]>;
  def UDiv : Upstream<2, "Unsigned division", ["arith.divui", "llvm.udiv"]>;
  def SRem : Upstream<2, "Signed remainder", ["arith.remsi", "llvm.srem"]>;
  def URem : Upstream<2, "Unsigned remainder", ["arith.remui", "llvm.urem"]>;
}
def And : Symmetric<"Bitwise and", ["arith.andi", "llvm.and"]>;
def Or : Symmetric<"Bitwise or", ["arith.ori", "llvm.or"]>;
def Xor : Symmetric<"Bitwise exclusive or", ["arith.xori", "llvm.xor"]>;
def Shl : Upstream<2, "Shift left, by less than the width", ["arith.shli", "llvm.shl"]>;
def LShr : Upstream<2, "Logical shift right", ["arith.shrui", "llvm.lshr"]>;
def AShr : Upstream<2, "Arithmetic shift right", ["arith.shrsi", "llvm.ashr"]>;
def FunnelShl : Upstream<3, "The high half of `a:b << (c mod width)`", ["llvm.intr.fshl"]>;
def FunnelShr : Upstream<3, "The low half of `a:b >> (c mod width)`", ["llvm.intr.fshr"]>;
def SMin : Symmetric<"Signed minimum", ["arith.minsi", "llvm.intr.smin"]>;
def SMax : Symmetric<"Signed maximum", ["arith.maxsi", "llvm.intr.smax"]>;
def UMin : Symmetric<"Unsigned minimum", ["arith.minui", "llvm.intr.umin"]>;
def UMax : Symmetric<"Unsigned maximum", ["arith.maxui", "llvm.intr.umax"]>;
def SAddSat : Symmetric<"Signed saturating addition", ["llvm.intr.sadd.sat"]>;
def UAddSat : Symmetric<"Unsigned saturating addition", ["llvm.intr.uadd.sat"]>;
def SSubSat : Upstream<2, "Signed saturating subtraction", ["llvm.intr.ssub.sat"]>;
def USubSat : Upstream<2, "Unsigned saturating subtraction", ["llvm.intr.usub.sat"]>;
def Abs : Upstream<1, "Wrapping absolute value", ["math.absi", "llvm.intr.abs"]>;
def Ctlz : Upstream<1, "Leading zeros; the width for zero", ["math.ctlz", "llvm.intr.ctlz"]>;
def Cttz : Upstream<1, "Trailing zeros; the width for zero", ["math.cttz", "llvm.intr.cttz"]>;
def Ctpop : Upstream<1, "The number of set bits", ["math.ctpop", "llvm.intr.ctpop"]>;
def ByteSwap : Upstream<1, "The bytes in reverse order", ["llvm.intr.bswap"]>;
def BitReverse : Upstream<1, "The bits in reverse order", ["llvm.intr.bitreverse"]>;

let rustPayload = "Factors" in
def Dot : Upstream<3, "The `i32` `a`, plus the products of the factors that `b` and `c` hold">;

// Pointers are integers; these two say which object one points into.

def PtrAdd : Upstream<2, "A pointer plus bytes, into the same object">;
def IntToPtr : Upstream<1, "The same bits, as a pointer into any object">;

// Conditions. True is all ones in the result's lanes, which legalization may widen from `i1`.

let rustPayload = "IntCondition" in
def ICmp : Upstream<2, "Integer comparison", ["arith.cmpi", "llvm.icmp"]>;
let rustPayload = "FloatCondition" in
def FCmp : Upstream<2, "Float comparison", ["arith.cmpf", "llvm.fcmp"]>;
let rustPayload = "FloatClasses" in
def IsClass : Upstream<1, "Whether a float is in one of the classes", ["llvm.intr.is.fpclass"]>;
def Select : Upstream<3, "`a ? b : c`, where `a` is one `i1` or a mask",
                      ["arith.select", "llvm.select"]>;
def Freeze : Upstream<1, "The operand, or a fixed value if that is poison", ["llvm.freeze"]>;

// Floats, exact.

def Sqrt : Upstream<1, "Square root", ["math.sqrt", "llvm.intr.sqrt"]>;
def CopySign : Upstream<2, "`a` with the sign of `b`", ["math.copysign", "llvm.intr.copysign"]>;
def MinNum : Symmetric<"Minimum that ignores a NaN", ["arith.minnumf", "llvm.intr.minnum"]>;
def MaxNum : Symmetric<"Maximum that ignores a NaN", ["arith.maxnumf", "llvm.intr.maxnum"]>;
def Minimum : Symmetric<"Minimum that keeps a NaN", ["arith.minimumf", "llvm.intr.minimum"]>;
def Maximum : Symmetric<"Maximum that keeps a NaN", ["arith.maximumf", "llvm.intr.maximum"]>;
def Floor : Upstream<1, "Rounds down", ["math.floor", "llvm.intr.floor"]>;
def Ceil : Upstream<1, "Rounds up", ["math.ceil", "llvm.intr.ceil"]>;
def RoundToZero : Upstream<1, "Rounds towards zero", ["math.trunc", "llvm.intr.trunc"]>;
def RoundAway : Upstream<1, "Rounds ties away from zero", ["math.round", "llvm.intr.round"]>;
def RoundEven : Upstream<1, "Rounds ties to even", ["math.roundeven", "llvm.intr.roundeven",
                                                    "llvm.intr.rint", "llvm.intr.nearbyint"]>;
let libmFunction = "fmod" in
def FRem : Upstream<2, "Remainder with the sign of `a`", ["arith.remf", "llvm.frem"]>;

// Floats, within a library's error bound.

class Libm<int arity, string function> : Upstream<arity, "C's `" # function # "`",
                                                  ["math." # function, "llvm.intr." # function]> {
  let libmFunction = function;
}

def Exp : Libm<1, "exp">;
def Exp2 : Libm<1, "exp2">;
def Exp10 : Libm<1, "exp10"> { let upstreamTwins = ["llvm.intr.exp10"]; }
def Log : Libm<1, "log">;
def Log2 : Libm<1, "log2">;
def Log10 : Libm<1, "log10">;
def Sin : Libm<1, "sin">;
def Cos : Libm<1, "cos">;
def Tan : Libm<1, "tan">;
def Asin : Libm<1, "asin">;
def Acos : Libm<1, "acos">;
def Atan : Libm<1, "atan">;
def Atan2 : Libm<2, "atan2">;
def Sinh : Libm<1, "sinh">;
def Cosh : Libm<1, "cosh">;
def Tanh : Libm<1, "tanh">;
def Pow : Libm<2, "pow"> { let upstreamTwins = ["math.powf", "llvm.intr.pow"]; }
foreach function = ["expm1", "log1p", "erf", "erfc", "cbrt", "asinh", "acosh", "atanh"] in {
  defvar variant = !toupper(!substr(function, 0, 1)) # !substr(function, 1);
  def variant : Libm<1, function> { let upstreamTwins = ["math." # function]; }
}

// Conversions.

def SExt : Upstream<1, "Sign extension", ["arith.extsi", "llvm.sext"]>;
def ZExt : Upstream<1, "Zero extension", ["arith.extui", "llvm.zext"]>;
def Trunc : Upstream<1, "The low bits", ["arith.trunci", "llvm.trunc"]>;
def FExt : Upstream<1, "To a wider float", ["arith.extf", "llvm.fpext"]>;
def FTrunc : Upstream<1, "To a narrower float, rounded once", ["arith.truncf", "llvm.fptrunc"]>;
def SIToFP : Upstream<1, "Signed integer to float", ["arith.sitofp", "llvm.sitofp"]>;
def UIToFP : Upstream<1, "Unsigned integer to float", ["arith.uitofp", "llvm.uitofp"]>;
def FPToSI : Upstream<1, "Float to a signed integer that holds it", ["arith.fptosi", "llvm.fptosi"]>;
def FPToUI : Upstream<1, "Float to an unsigned integer that holds it",
                      ["arith.fptoui", "llvm.fptoui"]>;
def FPToSISat : Upstream<1, "Float to signed integer, saturating", ["llvm.fptosi.sat"]>;
def FPToUISat : Upstream<1, "Float to unsigned integer, saturating", ["llvm.fptoui.sat"]>;

// Lanes, numbered from the low bits.

class Reduction<string combiner, string twin>
    : Upstream<1, "All lanes, combined by `" # combiner # "` in any order",
               !if(!empty(twin), []<string>, ["llvm.intr.vector.reduce." # twin])> {
  let laneCombiner = combiner;
}

let isLanewise = false in {
  def Bitcast : Upstream<1, "The same bits as another type", ["arith.bitcast", "llvm.bitcast"]>;
  def Splat : Upstream<1, "A scalar in every lane">;
  def ExtractLane : Upstream<2, "Lane `b` of `a`", ["llvm.extractelement"]>;
  def InsertLane : Upstream<3, "`a` with `b` in lane `c`", ["llvm.insertelement"]>;
  def Shuffle : Upstream<3, "The lanes of `a` and `b` that the constant `c` lists">;
  def Slice : Upstream<2, "Consecutive lanes of `a`, from the constant `b` on">;
  def Concat : Upstream<2, "The lanes of `a`, then those of `b`, which has the same type">;
  def Lookup : Upstream<2, "For each of the 16 bytes of `b`, that byte of `a`, or zero past its end">;
  let rustPayload = "Factors" in
  def MatrixDot : Upstream<3, "The 2x2 `i32` of `a`, plus the `Dot`s of the rows of `b` and of `c`">;
  def SignBits : Upstream<1, "The top bit of each of up to 32 integer lanes, packed into an `i32`">;

  def ReduceAdd : Reduction<"Add", "add">;
  def ReduceMul : Reduction<"Mul", "mul">;
  def ReduceAnd : Reduction<"And", "and">;
  def ReduceOr : Reduction<"Or", "or">;
  def ReduceXor : Reduction<"Xor", "xor">;
  def ReduceSMin : Reduction<"SMin", "smin">;
  def ReduceSMax : Reduction<"SMax", "smax">;
  def ReduceUMin : Reduction<"UMin", "umin">;
  def ReduceUMax : Reduction<"UMax", "umax">;
  def ReduceMinNum : Reduction<"MinNum", "fmin">;
  def ReduceMaxNum : Reduction<"MaxNum", "fmax">;
  def ReduceMinimum : Reduction<"Minimum", "fminimum">;
  def ReduceMaximum : Reduction<"Maximum", "fmaximum">;
  // Upstream's take a start value, and keep their order unless they have `reassoc`.
  def ReduceFAdd : Reduction<"FAdd", "">;
  def ReduceFMul : Reduction<"FMul", "">;
}

#endif
