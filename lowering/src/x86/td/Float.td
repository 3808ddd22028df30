// Floats, as scalars and as vectors. A scalar row takes its upper lanes from its first source.

multiclass OnFloats<string name, int bits_, list<string> ops = [], Timing timing_ = Arithmetic> {
  foreach f = Floats in
  defm _#f.name : Binary<NAME, f, "v" # name # f.suffix, !or(bits_, M0F, f.prefix), timing_, ops>;
}

defm FADD : OnFloats<"add", !or(0x58, Commutes), ["FAdd"]>;
defm FMUL : OnFloats<"mul", !or(0x59, Commutes), ["FMul"]>;
defm FSUB : OnFloats<"sub", 0x5c, ["FSub"]>;
defm FDIV : OnFloats<"div", 0x5e, ["FDiv"], FloatDivide>;
// `first < last ? first : last`, and the same with `>`. So a NaN or a tie gives the last.
defm FMIN : OnFloats<"min", 0x5d>;
defm FMAX : OnFloats<"max", 0x5f>;

defm FAND : ByWidth<"vandps", !or(0x54, M0F, Commutes), Simd>;
defm FANDN : ByWidth<"vandnps", !or(0x55, M0F), Simd>;
defm FOR : ByWidth<"vorps", !or(0x56, M0F, Commutes, Repeated), Simd>;
defm FXOR : ByWidth<"vxorps", !or(0x57, M0F, Commutes), Simd>;

// The digits say which of the three sources are the factors, and which the addend. The first is
// overwritten, so `finish/fused.rs` moves between the six rows of one shape.
multiclass Fuse<string name, int opcode> {
  foreach f = Floats in
  foreach form = [0, 1, 2] in {
    defvar digits = ["132", "213", "231"][form];
    defvar r = f.register;
    defm _#digits#_#f.name
        : Forms<NAME # "_" # digits, f, "v" # name # digits # f.suffix # " $3, $2, $0",
                !or(!add(opcode, !shl(form, 4), !lt(f.bytes, 16)), M38, P66, Fused,
                    !if(f.isDouble, W1, 0)),
                [HintedDef<r, InReg, 1>, Foldable<r, Implied>, Foldable<r, InVex>], r, f.bytes,
                Arithmetic>;
  }
}

defm FMADD : Fuse<"fmadd", 0x98>;
defm FMSUB : Fuse<"fmsub", 0x9a>;
// These negate the product, before it is rounded.
defm FNMADD : Fuse<"fnmadd", 0x9c>;
defm FNMSUB : Fuse<"fnmsub", 0x9e>;

foreach f = Floats in
defm FCMP_#f.name : Forms<"FCMP", f, "vcmp$2" # f.suffix # " $3, $1, $0", !or(0xc2, M0F, f.prefix, Repeated),
                          [Result<f.register>, First<f.register>, Imm<Predicate>], f.register,
                          f.bytes, Arithmetic>;

foreach f = PackedFloats in {
  defvar r = f.register;
  defm FSQRT_#f.name : Forms<"FSQRT", f, "vsqrt" # f.suffix # " $1, $0", !or(0x51, M0F, f.prefix),
                             [Result<r>], r, f.bytes, FloatDivide, ["Sqrt"]>;
  defm FROUND_#f.name : Forms<"FROUND", f, "vround" # f.suffix # " $1, $2, $0",
                              !or(0x08, f.isDouble, M3A, P66), [Result<r>, Imm<>], r, f.bytes,
                              Timing<8, !or(Port0, Port1), 2>>;
}

foreach f = ScalarFloats in {
  defm FSQRT_#f.name : Binary<"FSQRT", f, "vsqrt" # f.suffix, !or(0x51, M0F, f.prefix), FloatDivide>;
  defm FROUND_#f.name : Forms<"FROUND", f, "vround" # f.suffix # " $2, $3, $1, $0",
                              !or(0x0a, f.isDouble, M3A, P66), [Result<Xmm>, First<Xmm>, Imm<>], Xmm,
                              f.bytes, Timing<8, !or(Port0, Port1), 2>>;
  // Unordered operands set the zero, carry and parity flags.
  let statusWrites = Flags in
  defm UCOMI_#f.name : Forms<"UCOMI", f, "vucomi" # f.suffix # " $1, $0",
                             !or(0x2e, M0F, !if(f.isDouble, P66, 0)), [Use<Xmm, InReg>], Xmm,
                             f.bytes, Transfer>;
  // A member for each float that is converted.
  defm FRESIZE_#f.name : Binary<"FRESIZE", f, !if(f.isDouble, "vcvtsd2ss", "vcvtss2sd"),
                                !or(0x5a, M0F, f.prefix), Convert>;
  // A family for each size of integer. A result out of range is the lowest one.
  foreach s = Words in {
    defvar bits_ = !or(M0F, f.prefix, s.mark);
    defm FROM_#s.name#_#f.name
        : Forms<"FROM_" # s.name, f, "vcvtsi2" # f.suffix # s.suffix # " $2, $1, $0",
                !or(0x2a, bits_), [Result<Xmm>, First<Xmm>], s.register, s.bytes, Convert>;
    defm TO_#s.name#_#f.name : Forms<"TO_" # s.name, f, "vcvtt" # f.suffix # "2si $1, $0",
                                     !or(0x2c, bits_), [Result<s.register>], Xmm, f.bytes, Convert>;
  }
}

// A member's width is that of the wider of its source and its result.
defm CVTDQ2PS : Unary<"vcvtdq2ps", !or(0x5b, M0F), Arithmetic>;
defm CVTTPS2DQ : Unary<"vcvttps2dq", !or(0x5b, M0F, PF3), Arithmetic>;
defm CVTDQ2PD : Unary<"vcvtdq2pd", !or(0xe6, M0F, PF3), Convert, 2>;
defm CVTPS2PD : Unary<"vcvtps2pd", !or(0x5a, M0F), Convert, 2>;
defm CVTPH2PS : Unary<"vcvtph2ps", !or(0x13, M38, P66), Convert, 2>;

foreach w = Widths in {
  defvar operands_ = !tolower(w.name) # " $1, $0";
  defm CVTPD2PS_#w.name : Forms<"CVTPD2PS", w, "vcvtpd2ps" # operands_, !or(0x5a, M0F, P66),
                                [Result<Xmm>], w.register, w.bytes, Convert>;
  defm CVTTPD2DQ_#w.name : Forms<"CVTTPD2DQ", w, "vcvttpd2dq" # operands_, !or(0xe6, M0F, P66),
                                 [Result<Xmm>], w.register, w.bytes, Convert>;
  def CVTPS2PH_#w.name : Row<"CVTPS2PH", w, "vcvtps2ph $2, $1, $0", !or(0x1d, M3A, P66),
                             [Def<Xmm, InRm>, Use<w.register, InReg>, Imm<>], Convert>;
}
