// The bits of `encoding`, which `encoding.rs` reads, and the shapes that families are indexed by.

// The opcode is the low byte. Above it come its map, and the prefix that selects it.
defvar M0F = 0x100;
defvar M38 = 0x200;
defvar M3A = 0x300;
defvar P66 = 0x400;
defvar PF3 = 0x800;
defvar PF2 = 0xc00;
defvar W1 = 0x1000;
defvar Vex = 0x2000;
// The vector's length has two bits, which leaves room for 512.
defvar L256 = 0x4000;
// An opcode that continues in the `reg` field.
class Digit<int digit> { int mark = !shl(digit, 16); }
defvar Lock = 0x80000;
// How many bytes of memory the row reads or writes, or how wide its operation is.
class Bytes<int bytes> { int mark = !shl(!logtwo(bytes), 20); }
// The next row is this one with an address for its last operand.
defvar HasMemoryForm = 0x800000;
// The second operand and the last may change places.
defvar Commutes = 0x1000000;
// Between registers, assemblers take the opcode whose `rm` field is the destination: always, or
// where it shortens the VEX prefix.
defvar Reverses = 0x2000000;
defvar ReversesForVex = 0x4000000;
// There is a shorter form for `rax` and a whole immediate.
defvar HasAccumulatorForm = 0x8000000;
defvar Fused = 0x10000000;
// Gives the form on registers that property.
defvar Repeated = 0x20000000;

// A family's members are numbered as `Shape` in `shape.rs` is.
class Shape<string name_, int member_, int bytes_, OperandKind register_, int mark_> {
  string name = name_;
  int member = member_;
  int bytes = bytes_;
  OperandKind register = register_;
  int mark = mark_;
  int laneBytes = bytes_;
}

// For the families that have one type of lane, or none.
def X : Shape<"X", 0, 16, Xmm, Vex>;
def Y : Shape<"Y", 1, 32, Ymm, !or(Vex, L256)>;
defvar Widths = [X, Y];

class Lanes<string lane, Shape width> : Shape<
    lane # width.name, !add(2, !mul(2, !find("BWDQ", lane)), width.member), width.bytes,
    width.register, width.mark> {
  let laneBytes = !shl(1, !find("BWDQ", lane));
}

class Size<string name_, string suffix_, int log2, OperandKind register_, int mark_>
    : Shape<name_, !add(10, log2), !shl(1, log2), register_, mark_> {
  string suffix = suffix_;
  // Added to the opcodes that have a form for bytes.
  int wide = !if(log2, 1, 0);
}

def B : Size<"B", "b", 0, R8, 0>;
def W : Size<"W", "w", 1, R16, P66>;
def D : Size<"D", "l", 2, R32, 0>;
def Q : Size<"Q", "q", 3, R64, W1>;
defvar Sizes = [B, W, D, Q];
defvar Words = [D, Q];

// One lane of an XMM register, with the opcodes that move it.
class LaneOf<Size s> : Shape<s.name, s.member, s.bytes, !if(!eq(s, Q), R64, R32),
                             !or(Vex, !if(!eq(s, Q), W1, 0))> {
  int extracts = !cond(!eq(s, B): 0x14, !eq(s, W): 0x15, true: 0x16);
  int inserts = !cond(!eq(s, B): !or(0x20, M3A), !eq(s, W): !or(0xc4, M0F), true: !or(0x22, M3A));
}

class Float<Shape shape, string suffix_, int prefix_, bit isDouble_>
    : Shape<shape.name, shape.member, shape.bytes, !if(!eq(shape.bytes, 32), Ymm, Xmm),
            !if(!eq(shape.bytes, 32), Y.mark, X.mark)> {
  string suffix = suffix_;
  int prefix = prefix_;
  bit isDouble = isDouble_;
  let laneBytes = shape.laneBytes;
}

defvar ScalarFloats = [Float<D, "ss", PF3, false>, Float<Q, "sd", PF2, true>];
defvar PackedFloats = [Float<Lanes<"D", X>, "ps", 0, false>, Float<Lanes<"D", Y>, "ps", 0, false>,
                       Float<Lanes<"Q", X>, "pd", P66, true>, Float<Lanes<"Q", Y>, "pd", P66, true>];
defvar Floats = !listconcat(ScalarFloats, PackedFloats);

// A row whose size follows from its operands.
class Encoded<string syntax_, int bits_, list<Operand> operands_, Timing timing_>
    : Instruction<syntax_, bits_, operands_, timing_> {
  let size = 0;
}

// A row of so many bytes: those of `bits_`, low first, and then those of a target or a symbol.
class Fixed<string syntax_, int bits_, int size_, list<Operand> operands_, Timing timing_>
    : Instruction<syntax_, bits_, operands_, timing_> {
  let size = size_;
}

class Row<string family_, Shape shape, string syntax_, int bits_, list<Operand> operands_,
          Timing timing_>
    : Encoded<syntax_, !or(bits_, shape.mark, Bytes<shape.bytes>.mark), operands_, timing_> {
  let family = family_;
  let member = shape.member;
}

// A row whose last operand is a register of kind `last`, and its twin that reads `bytes` of memory.
multiclass Forms<string family_, Shape shape, string syntax_, int bits_, list<Operand> leading,
                 OperandKind last, int bytes, Timing timing_, list<string> ops = []> {
  defvar all = !or(bits_, shape.mark, Bytes<bytes>.mark);
  let family = family_, member = shape.member, selects = ops, laneBits = !mul(8, shape.laneBytes),
      lanes = !div(shape.bytes, shape.laneBytes),
      properties = !if(!and(bits_, Repeated), ["REPEATED"], []<string>) in
  def "" : Encoded<syntax_, !or(all, HasMemoryForm), !listconcat(leading, [Foldable<last, InRm>]),
                   timing_>;
  let properties = ["LOADS"] in
  def _M : Encoded<syntax_, all, !listconcat(leading, Address),
                   Timing<!add(timing_.latency, 5), timing_.pipes, timing_.occupancy>>;
}

// The first source of a row with three operands. Either may be folded if they commute.
class Source<OperandKind kind_, int bits_> : First<kind_> {
  let mayFold = !ne(!and(bits_, Commutes), 0);
}

// `result = first op last`, on whole registers.
multiclass Binary<string family_, Shape shape, string mnemonic, int bits_, Timing timing_,
                  list<string> ops = []> {
  defm "" : Forms<family_, shape, mnemonic # " $2, $1, $0", bits_,
                  [Result<shape.register>, Source<shape.register, bits_>], shape.register,
                  shape.bytes, timing_, ops>;
}

// That for each width, with one type of lane.
multiclass ByWidth<string mnemonic, int bits_, Timing timing_> {
  foreach w = Widths in defm _#w.name : Binary<NAME, w, mnemonic, bits_, timing_>;
}

// `result = op last`, where `last` has a fraction of the result's bytes.
multiclass Unary<string mnemonic, int bits_, Timing timing_, int fraction = 1> {
  foreach w = Widths in
  defm _#w.name : Forms<NAME, w, mnemonic # " $1, $0", bits_, [Result<w.register>],
                        !if(!eq(fraction, 1), w.register, Xmm), !div(w.bytes, fraction), timing_>;
}
