// The kinds of operand, and the fields that they go in. `assembler/` prints and encodes each.

foreach name = ["R8", "R16", "R32", "R64"] in def name : OperandKind<"GENERAL">;
def Xmm : OperandKind<"XMM">;
def Ymm : OperandKind<"YMM">;

// An address is four operands. The base and the index are a number where there is none, and an
// address that the linker knows is relative to the next instruction.
def Base : OperandKind;
def Index : OperandKind;
def XmmIndex : OperandKind<"XMM">;
def YmmIndex : OperandKind<"YMM">;
def ScaleLog2 : OperandKind;
def Displacement : OperandKind;
// A symbol whose address is read from the GOT, in the place of an address.
def GotEntry : OperandKind;

// A signed number as wide as the operation, up to 32 bits; the same with a form for one byte.
def Number : OperandKind;
def ShortNumber : OperandKind;
def Byte : OperandKind;
def Quad : OperandKind;
// A shift's amount, with a form for one.
def Amount : OperandKind;
def Condition : OperandKind;
def Predicate : OperandKind;

// What follows the bytes of a `Fixed` row.
foreach name = ["NearTarget", "FarTarget", "Callee", "ThreadLocal"] in def name : OperandKind;

// An operand's `shift` names its field, as `Field` in `encoding.rs` does.
defvar Implied = 0;
defvar InReg = 1;
defvar InRm = 2;
defvar InVex = 3;
defvar InImmediate = 4;
defvar InOpcode = 5;

class Result<OperandKind kind_> : Def<kind_, InReg>;
class First<OperandKind kind_> : Use<kind_, InVex>;
class Imm<OperandKind kind_ = Byte> : Use<kind_, InImmediate>;
class Hidden<OperandKind kind_> : Use<kind_, Implied>;
class Foldable<OperandKind kind_, int field_> : Use<kind_, field_> { let mayFold = true; }

defvar Address = [Use<Base, InRm>, Use<Index>, Use<ScaleLog2>, Use<Displacement>];

defvar Flags = 1;
