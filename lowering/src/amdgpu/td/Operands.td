// Operand kinds, timings and status registers.

// Registers, in fields that hold nothing else.
def S32 : OperandKind<"S32">;
def S64 : OperandKind<"S64">;
def S128 : OperandKind<"S128">;
def S256 : OperandKind<"S256">;
def S512 : OperandKind<"S512">;
def Mask : OperandKind<"MASK">;
def V16 : OperandKind<"V32">;
def V32 : OperandKind<"V32">;
// The second result of a dual instruction, whose low bit is the opposite of the first's.
def DualResult : OperandKind<"V32">;
def V64 : OperandKind<"V64">;
def V96 : OperandKind<"V96">;
def V128 : OperandKind<"V128">;
def V256 : OperandKind<"V256">;
def V512 : OperandKind<"V512">;
def V1024 : OperandKind<"V1024">;
// One of CDNA's accumulator registers.
def Accumulator : OperandKind<"A32">;
// What a matrix product is added to: registers as many as the result's, or zero.
def Addend : OperandKind;

// A scalar register or a constant.
def SSrc32 : OperandKind;
def SSrc64 : OperandKind;

// Any register or a constant. The type decides which constants need no literal.
def Src32 : OperandKind;
def Src64 : OperandKind;
def SrcF16 : OperandKind;
def SrcF64 : OperandKind;
def SrcPackedI16 : OperandKind;
def SrcPackedF16 : OperandKind;
def SrcPackedF32 : OperandKind;

// The bits that negate sources, take their magnitudes, choose their halves and clamp the result.
def Modifiers : OperandKind;
def PackedModifiers : OperandKind;
def MixedModifiers : OperandKind;

// Printed, but implied by the opcode.
def Vcc : OperandKind<"MASK">;
// Neither printed nor encoded, so that related rows have the same operands.
def Hidden : OperandKind;
// The word after the instruction.
def Literal : OperandKind;
def Immediate16 : OperandKind;
def WaitCounts : OperandKind;
def Label : OperandKind;
// Halves of the distance to a symbol, or to its entry in the global offset table.
def NearLow : OperandKind;
def NearHigh : OperandKind;
def GotLow : OperandKind;
def GotHigh : OperandKind;
// Halves of the distance to a block.
def FarLow : OperandKind;
def FarHigh : OperandKind;

// Parts of an address. A number in place of a register leaves that part out.
def ScalarBase : OperandKind;
def ScalarOffset : OperandKind;
def GlobalLaneAddress : OperandKind;
def GlobalBase : OperandKind;
def PrivateLaneAddress : OperandKind;
def PrivateBase : OperandKind;
def FlatOffset : OperandKind;
def LocalOffset : OperandKind;
def FirstOffset : OperandKind;
def SecondOffset : OperandKind;
def Descriptor : OperandKind<"S128">;
def BufferLaneOffset : OperandKind;
def BufferOffset : OperandKind;
// Where in LDS a load puts its data. The hardware finds it in `m0`.
def LocalTarget : OperandKind<"S32">;
// The bits that say which caches to go past.
def CachePolicy : OperandKind;
def BufferPolicy : OperandKind;

// The constant operands of intrinsics.
def Zero : OperandKind;
def Bit : OperandKind;
def ByteIndex : OperandKind;
// A byte, chosen by two bits of `op_sel`.
def ByteChoice : OperandKind;
def Nibble : OperandKind;
def Clamp : OperandKind;
def DppControl : OperandKind;
def DppBound : OperandKind;
// For each of eight lanes, the one that it reads.
def LaneChoices : OperandKind;
def BroadcastSize : OperandKind;
def BroadcastBlock : OperandKind;
def LanePattern : OperandKind;

defvar Scc = 1;

// A wave issues one instruction a cycle, in order. `pipes` names the unit, as `Unit` numbers them.
def Salu : Timing<2, 1>;
def Valu : Timing<4, 2>;
def SlowValu : Timing<8, 2>;
def Transcendental : Timing<10, 4>;
def ScalarMemory : Timing<30, 8>;
def LocalMemory : Timing<40, 16>;
def VectorMemory : Timing<120, 32>;
def FlatMemory : Timing<120, 64>;
class Matrix<int passes> : Timing<!add(passes, 3), 128, passes>;
def Dot : Timing<4, 256>;
// Branches, waits and the like.
def Control : Timing<1, 512>;
