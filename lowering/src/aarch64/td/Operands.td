// The kinds of operand. `assembler/` has a printer and an encoder for each.

// General registers. Number 31 is the zero register, or the stack pointer in the `Sp` kinds.
foreach name = ["W", "X", "WSp", "XSp"] in def name : OperandKind<"GENERAL">;

// SIMD and float registers: as scalars, as vectors, and before a lane's index.
foreach name = ["B", "H", "S", "D", "V8B", "V4H", "V2S"] in def name : OperandKind<"SHORT">;
foreach name = ["Q", "V16B", "V8H", "V4S", "V2D"] in def name : OperandKind<"LONG">;
foreach name = ["LaneB", "LaneH", "LaneS", "LaneD"] in def name : OperandKind<"LONG">;
// A word of bytes or halves, before its index.
foreach name = ["Lane4B", "Lane2H"] in def name : OperandKind<"LONG">;
// So many whole registers in a row, by their lanes.
foreach count = [2, 3, 4] in
  foreach lane = ["B", "D", "H", "S"] in def List#count#lane : OperandKind<"LIST" # count>;
// A whole register that is encoded as both sources.
def Twice : OperandKind<"LONG">;
// A multiplication by element has four bits for a register of 16-bit lanes.
def LowLaneH : OperandKind<"LOW_LONG">;

// Unsigned numbers of so many bits.
foreach bits_ = [1, 2, 3, 4, 5, 6] in def U#bits_ : OperandKind;
// A bit's number from 32 to 63.
def HighBit : OperandKind;

// Twelve bits, shifted by 0 or 12.
def Arithmetic : OperandKind;
// A repeated, rotated run of ones.
def Bitmask32 : OperandKind;
def Bitmask64 : OperandKind;
// The types of `fields.rs`, at each register width.
foreach name = ["Halfword", "Shift", "Extracted", "Inserted"] in {
  def name#32 : OperandKind;
  def name#64 : OperandKind;
}
def Extend : OperandKind;
def Condition : OperandKind;
// Printed as it is, and encoded as its inverse.
def InverseCondition : OperandKind;

// Shift amounts that are encoded by their distance from the lane's width.
def Left32 : OperandKind;
def Left64 : OperandKind;
foreach bits_ = [8, 16, 32, 64] in def Right#bits_ : OperandKind;

// Eight bits: a float in a scalar instruction, then a float, a byte and a bit for each byte of a
// mask in a vector one.
def Float : OperandKind;
def VectorFloat : OperandKind;
def VectorByte : OperandKind;
def VectorMask : OperandKind;
// How many whole bytes a `VectorByte` is shifted by, in lanes of 16 or 32 bits.
def ByteShift16 : OperandKind;
def ByteShift32 : OperandKind;

// A lane's index, in a multiplication by element and in a load or store.
foreach lane = ["H", "S", "D"] in def Factor#lane : OperandKind;
foreach lane = ["B", "H", "S", "D"] in def Moved#lane : OperandKind;

// Offsets in bytes: twelve bits scaled by the size, or the low bits of an address; seven signed
// bits, scaled; nine signed bits.
foreach bytes = [1, 2, 4, 8, 16] in def Offset#bytes : OperandKind;
foreach bytes = [4, 8, 16] in def PairOffset#bytes : OperandKind;
def Unscaled : OperandKind;

// A mnemonic's suffix: bit 1 acquires, and bit 0 releases.
def UpdateOrder : OperandKind;
def SwapOrder : OperandKind;

// A block, or a number of bytes to skip, in so many bits.
foreach bits_ = [14, 19, 26] in def Target#bits_ : OperandKind;
def NearTable : OperandKind;

// Parts of an address, each with its relocation.
foreach name = ["Callee", "TailCallee", "Page", "Low12", "GotPage", "GotLow12", "TlsPage",
                "TlsLoadLow12", "TlsLow12", "TlsCallee"] in
  def name : OperandKind;
