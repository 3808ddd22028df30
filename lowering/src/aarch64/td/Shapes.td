// The types that a family's rows are numbered by, in the order of `shape.rs`.

// Indexed by the log2 of a lane's bytes.
defvar Scalars = [B, H, S, D];
defvar Widened = [V8H, V4S, V2D, V2D];

// `size_` is the log2 of a lane's bytes, and `q_` whether the register is used whole.
class Shape<int index_, string name_, OperandKind register_, int size_, int q_> {
  int index = index_;
  string name = name_;
  OperandKind register = register_;
  int size = size_;
  int q = q_;
  bit isVector = false;
  int lanePairs = 1;
  int laneBits = !shl(8, size_);
  OperandKind scalar = Scalars[size_];
  OperandKind lane = !cast<OperandKind>("Lane" # scalar);
  OperandKind laneIndex = !cast<OperandKind>("U" # !sub(4, size_));
  OperandKind general = !if(!eq(size_, 3), X, W);
  // The bits that most instructions state this type with.
  int mark = 0;
}

class Arrangement<int size_, int q_, string name_>
    : Shape<!add(!mul(2, size_), q_), name_, !cast<OperandKind>("V" # name_), size_, q_> {
  let isVector = true;
  let lanePairs = !srl(!shl(4, q_), size_);
  int qMark = !shl(q_, 30);
  let mark = !or(qMark, !shl(size_, 22));
  // A whole register of lanes twice as wide, and the suffix for taking this one's high half.
  OperandKind wide = Widened[size_];
  string half = !if(q_, "2", "");
}

def A8B : Arrangement<0, 0, "8B">;
def A16B : Arrangement<0, 1, "16B">;
def A4H : Arrangement<1, 0, "4H">;
def A8H : Arrangement<1, 1, "8H">;
def A2S : Arrangement<2, 0, "2S">;
def A4S : Arrangement<2, 1, "4S">;
def A2D : Arrangement<3, 1, "2D">;

class FloatShape<int size_, string name_, int type>
    : Shape<!add(7, size_), name_, !cast<OperandKind>(name_), size_, 0> {
  let mark = !shl(type, 22);
}

def Half : FloatShape<1, "H", 3>;
def Single : FloatShape<2, "S", 0>;
def Double : FloatShape<3, "D", 1>;

class Width<int is64_, string name_>
    : Shape<!add(11, is64_), name_, !cast<OperandKind>(name_), !add(2, is64_), 0> {
  int is64 = is64_;
  let mark = !shl(is64_, 31);
  // Bitfield instructions repeat the width in their `N` bit.
  int bitfieldMark = !or(mark, !shl(is64_, 22));
  OperandKind orSp = !cast<OperandKind>(name_ # "Sp");
  OperandKind bitNumber = !if(is64_, U6, U5);
}

def Word : Width<0, "W">;
def Doubleword : Width<1, "X">;

defvar Widths = [Word, Doubleword];
defvar FloatScalars = [Half, Single, Double];
defvar ByteVectors = [A8B, A16B];
defvar NarrowVectors = [A8B, A16B, A4H, A8H, A2S, A4S];
defvar Vectors = [A8B, A16B, A4H, A8H, A2S, A4S, A2D];
defvar FloatVectors = [A4H, A8H, A2S, A4S, A2D];
defvar FloatShapes = [Half, Single, Double, A4H, A8H, A2S, A4S, A2D]<Shape>;
defvar WholeVectors = [A16B, A8H, A4S, A2D];

// A list of numbers cannot be indexed in place.
class Pick<list<int> numbers, int index> { int number = numbers[index]; }

// The kind named `stem`, then the shape's lane width.
class Sized<string stem, Shape shape> {
  OperandKind kind = !cast<OperandKind>(stem # shape.laneBits);
}

// One member of a family.
class Row<string family_, Shape shape, string syntax_, int bits_, list<Operand> operands_,
          Timing timing_> : Instruction<syntax_, bits_, operands_, timing_> {
  let family = family_;
  let member = shape.index;
  let laneBits = shape.laneBits;
  let lanes = !if(shape.isVector, !mul(2, shape.lanePairs), 1);
}

// One that works on floats, of which halves are an extension.
class FloatRow<string family_, Shape shape, string syntax_, int bits_, list<Operand> operands_,
               Timing timing_> : Row<family_, shape, syntax_, bits_, operands_, timing_> {
  let requires = !if(!eq(shape.size, 1), ["FP16"], []<string>);
}

// The usual fields for registers.
class Rd<OperandKind kind_> : Def<kind_, 0>;
class Rn<OperandKind kind_> : Use<kind_, 5>;
class Rm<OperandKind kind_> : Use<kind_, 16>;

// A register that is read and then overwritten: the first two operands, which print as one.
class Updated<OperandKind kind, int delay = 0> {
  list<Operand> operands = [TiedDef<kind, 0, 1>, Use<kind, 0, delay>];
}

// The one status register: N, Z, C and V.
defvar Flags = 1;
