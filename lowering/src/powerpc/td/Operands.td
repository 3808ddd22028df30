// The kinds of operand. `assembler/` has a printer and an encoder for each.

// A general register; and one in a field where number 0 reads as zero.
def Gpr : OperandKind<"GENERAL">;
def Base : OperandKind<"BASE">;

// One that is encoded as both sources.
def Twice : OperandKind<"GENERAL">;

// Any of the 64 VSX registers, as a scalar and as a vector. The sixth bit is apart from the field.
def Scalar : OperandKind<"FLOAT">;
def Vsr : OperandKind<"VECTOR">;
// The same in `lxv` and `stxv`, which keep that bit elsewhere.
def MovedVsr : OperandKind<"VECTOR">;
// The low 32, which the classic float instructions reach, and the high 32, which VMX does.
def Fpr : OperandKind<"LOW_FLOAT">;
def Vr : OperandKind<"HIGH_VECTOR">;
// Encoded as `Fpr`, but allocated anywhere. The finishing pass picks the twin for a high register.
def MovedFpr : OperandKind<"FLOAT">;

// Numbers of so many bits.
foreach bits_ = [2, 3, 4, 5, 8, 16] in def U#bits_ : OperandKind;
foreach bits_ = [5, 16] in def S#bits_ : OperandKind;
// Six bits in two fields: a rotation, and the end of a mask.
def Rotation : OperandKind;
def MaskEnd : OperandKind;
// The offset of a word's bytes in a vector, which `xxinsertw` and `vinserth` must not overrun.
def BytePosition : OperandKind;

// Offsets in bytes, multiples of 1, 4 and 16. The first two may be the low half of an address.
foreach bytes = [1, 4, 16] in def Offset#bytes : OperandKind;

// A `Condition` of `fields.rs`, as the end of a branch's mnemonic.
def Condition : OperandKind;
// A block, or a number of bytes to skip, in so many bits.
foreach bits_ = [14, 24] in def Target#bits_ : OperandKind;

// Parts of an address, each with its relocation.
foreach name = ["Callee", "TocHigh", "TocLow", "GotHigh", "GotLow", "TlsHigh", "TlsLow", "TlsMark",
                "TlsCallee", "EntryHigh", "EntryLow"] in
  def name : OperandKind;

// The register fields, by the manual's names.
class T<OperandKind kind_> : Def<kind_, 21>;
class S<OperandKind kind_> : Use<kind_, 21>;
class A<OperandKind kind_> : Use<kind_, 16>;
class B<OperandKind kind_> : Use<kind_, 11>;
class C<OperandKind kind_> : Use<kind_, 6>;
// Bitwise instructions write the register in field A.
def ToA : Def<Gpr, 16>;

// The status registers: two fields of the condition register, the carry, and the count register.
defvar Cr0 = 1;
defvar Cr1 = 2;
defvar Carry = 4;
defvar Counter = 8;

// A row whose syntax lists its operands in order. The end of its name, if it has one, says which
// member of its family it is.
class Row<string mnemonic, int bits_, list<Operand> operands_, Timing timing_>
    : Instruction<mnemonic # " " # !interleave(!foreach(i, !range(operands_), "$" # i), ", "),
                  bits_, operands_, timing_> {
  defvar suffix = !substr(NAME, !sub(!size(NAME), 2));
  let member = !cond(!eq(suffix, "_H") : 1, !eq(suffix, "_W") : 2, !eq(suffix, "_D") : 3, true : 0);
  let family = !if(!eq(!substr(suffix, 0, 1), "_"), !substr(NAME, 0, !sub(!size(NAME), 2)), "");
  let laneBits = !shl(8, member);
  let lanes = !if(!eq(!head(operands_).kind, Vr), !srl(16, member), 1);
}
