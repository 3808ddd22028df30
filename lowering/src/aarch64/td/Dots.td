// Dot products, and products of small matrices. Each reads its sums late.

defvar DotProduct = Timing<3, VectorPipes>;

// `NAME_LANE` takes one word of its last source for every lane.
multiclass Dot<string mnemonic, int bits_, int byElement, string factors, bit isBFloat = false> {
  foreach a = [A2S, A4S] in {
    defvar packed = !if(isBFloat, !if(a.q, V8H, V4H), !if(a.q, V16B, V8B));
    defvar first = Updated<a.register, 2>.operands # [Rn<packed>];
    let selects = ["Dot(dialects::Factors::" # factors # ")"] in
    def _#a.name : Row<NAME, a, mnemonic # " $0, $2, $3", !or(bits_, a.qMark), first # [Rm<packed>],
                       DotProduct>;
    def _LANE_#a.name : Row<NAME # "_LANE", a, mnemonic # " $0, $2, $3[$4]", !or(byElement, a.qMark),
                            first # [Rm<!if(isBFloat, Lane2H, Lane4B)>, Use<FactorS>], DotProduct>;
  }
}

class Matrix<string mnemonic, int bits_, string factors, OperandKind packed = V16B>
    : Row<"", A4S, mnemonic # " $0, $2, $3", bits_,
          Updated<V4S, 2>.operands # [Rn<packed>, Rm<packed>], DotProduct> {
  let selects = ["MatrixDot(dialects::Factors::" # factors # ")"];
}

let requires = ["DOTPROD"] in {
  defm SDOT : Dot<"sdot", 0x0e809400, 0x0f80e000, "SignedBytes">;
  defm UDOT : Dot<"udot", 0x2e809400, 0x2f80e000, "UnsignedBytes">;
}

let requires = ["I8MM"] in {
  defm USDOT : Dot<"usdot", 0x0e809c00, 0x0f80f000, "MixedBytes">;
  def SMMLA : Matrix<"smmla", 0x4e80a400, "SignedBytes">;
  def UMMLA : Matrix<"ummla", 0x6e80a400, "UnsignedBytes">;
  def USMMLA : Matrix<"usmmla", 0x4e80ac00, "MixedBytes">;
}

let requires = ["BF16"] in {
  defm BFDOT : Dot<"bfdot", 0x2e40fc00, 0x0f40f000, "BFloats", true>;
  def BFMMLA : Matrix<"bfmmla", 0x6e40ec00, "BFloats", V8H>;
}
