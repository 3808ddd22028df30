// Instructions that move lanes about, or combine them.

defm UZP1 : VectorBinary<"uzp1", 0x0e001800, Vectors>;
defm TRN1 : VectorBinary<"trn1", 0x0e002800, Vectors>;
defm ZIP1 : VectorBinary<"zip1", 0x0e003800, Vectors>;
defm UZP2 : VectorBinary<"uzp2", 0x0e005800, Vectors>;
defm TRN2 : VectorBinary<"trn2", 0x0e006800, Vectors>;
defm ZIP2 : VectorBinary<"zip2", 0x0e007800, Vectors>;
defm REV16 : VectorUnary<"rev16", 0x0e201800, ByteVectors>;
defm REV32 : VectorUnary<"rev32", 0x2e200800, [A8B, A16B, A4H, A8H]>;
defm REV64 : VectorUnary<"rev64", 0x0e200800, NarrowVectors>;

foreach a = ByteVectors in {
  def EXT_#a.name : Row<"EXT", a, "ext $0, $1, $2, #$3", !or(0x2e000000, a.qMark),
                        [Rd<a.register>, Rn<a.register>, Rm<a.register>, Use<!if(a.q, U4, U3), 11>],
                        Simd>;
  let selects = !if(a.q, ["Lookup"], []<string>) in
  def TBL_#a.name : Row<"TBL", a, "tbl $0, { $1 }, $2", !or(0x0e000000, a.qMark),
                        [Rd<a.register>, Rn<V16B>, Rm<a.register>], Simd>;
  def TBX_#a.name : Row<"TBX", a, "tbx $0, { $2 }, $3", !or(0x0e001000, a.qMark),
                        Updated<a.register>.operands # [Rn<V16B>, Rm<a.register>], Simd>;
}

// A lane's size is the lowest set bit of one field, and its index is the bits above.
class Copied<Arrangement a> {
  int mark = !shl(0x10000, a.size);
  Operand index = Use<a.laneIndex, !add(17, a.size)>;
}

foreach a = Vectors in {
  defvar bits_ = !or(a.qMark, Copied<a>.mark);
  def DUP_#a.name : Row<"DUP", a, "dup $0, $1", !or(0x0e000c00, bits_),
                        [Rd<a.register>, Rn<a.general>], FromGeneral>;
  def DUP_LANE_#a.name : Row<"DUP_LANE", a, "dup $0, $1[$2]", !or(0x0e000400, bits_),
                             [Rd<a.register>, Rn<a.lane>, Copied<a>.index], Simd>;
}

// Instructions on one lane are numbered by the whole register of such lanes.
foreach a = WholeVectors in {
  defvar copied = Copied<a>;
  defvar source = [Rn<a.lane>, copied.index];
  defvar target = Updated<a.lane>.operands # [copied.index];
  def INS_#a.name : Row<"INS", a, "mov $0[$2], $3", !or(0x4e001c00, copied.mark),
                        target # [Rn<a.general>], Timing<5, MultiplyPipe>>;
  def INS_LANE_#a.name : Row<"INS_LANE", a, "mov $0[$2], $3[$4]", !or(0x6e000400, copied.mark),
                             target # [Rn<a.lane>, Use<a.laneIndex, !add(11, a.size)>], Simd>;
  def MOV_LANE_#a.name : Row<"MOV_LANE", a, "mov $0, $1[$2]", !or(0x5e000400, copied.mark),
                             [Rd<a.scalar>] # source, Simd>;
  def UMOV_#a.name : Row<"UMOV", a, "umov $0, $1[$2]",
                         !or(0x0e003c00, copied.mark, !if(!eq(a.size, 3), a.qMark, 0)),
                         [Rd<a.general>] # source, ToGeneral>;
  foreach w = Widths in
  if !lt(a.size, w.size) then
  def SMOV_TO_#w.name#_#a.name : Row<"SMOV_TO_" # w.name, a, "smov $0, $1[$2]",
                                     !or(0x0e002c00, copied.mark, !shl(w.is64, 30)),
                                     [Rd<w.register>] # source, ToGeneral>;
}

// Reductions. Some that have two lanes are spelled as a pairwise instruction.

multiclass Across<string mnemonic, int bits_, int growth = 0> {
  foreach a = [A8B, A16B, A4H, A8H, A4S] in
  def _#a.name : Row<NAME, a, mnemonic # " $0, $1", !or(bits_, a.mark),
                     [Rd<Scalars[!add(a.size, growth)]>, Rn<a.register>],
                     Timing<!sub(!add(5, a.q), a.size), VectorPipe1>>;
}

defm ADDV : Across<"addv", 0x0e31b800>;
defm SMAXV : Across<"smaxv", 0x0e30a800>;
defm UMAXV : Across<"umaxv", 0x2e30a800>;
defm SMINV : Across<"sminv", 0x0e31a800>;
defm UMINV : Across<"uminv", 0x2e31a800>;
defm SADDLV : Across<"saddlv", 0x0e303800, 1>;
defm UADDLV : Across<"uaddlv", 0x2e303800, 1>;
def ADDV_2D : Row<"ADDV", A2D, "addp $0, $1", 0x5ef1b800, [Rd<D>, Rn<V2D>], Simd>;

multiclass FloatPair<string stem, int bits_> {
  foreach a = [A2S, A2D] in
  def _#a.name : Row<NAME, a, stem # "p $0, $1", !or(bits_, 0x70000000, !shl(a.q, 22)),
                     [Rd<a.scalar>, Rn<a.register>], Simd>;
}

multiclass FloatAcross<string stem, int bits_> : FloatPair<stem, bits_> {
  foreach a = [A4H, A8H, A4S] in
  def _#a.name : FloatRow<NAME, a, stem # "v $0, $1",
                          !or(bits_, a.qMark, !shl(!sub(a.size, 1), 29)),
                          [Rd<a.scalar>, Rn<a.register>], Timing<5, VectorPipes>>;
}

defm FADDV : FloatPair<"fadd", 0x0e30d800>;
defm FMAXNMV : FloatAcross<"fmaxnm", 0x0e30c800>;
defm FMINNMV : FloatAcross<"fminnm", 0x0eb0c800>;
defm FMAXV : FloatAcross<"fmax", 0x0e30f800>;
defm FMINV : FloatAcross<"fmin", 0x0eb0f800>;
