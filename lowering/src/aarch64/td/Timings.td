// Neoverse N1's pipes, and what each group of instructions costs on them.

defvar BranchPipe = 0x01;
defvar MultiplyPipe = 0x08;
defvar IntegerPipes = 0x0e;
defvar MemoryPipes = 0x30;
defvar VectorPipe0 = 0x40;
defvar VectorPipe1 = 0x80;
defvar VectorPipes = 0xc0;

def Branch : Timing<1, BranchPipe>;
def Alu : Timing<1, IntegerPipes>;
def SlowAlu : Timing<2, MultiplyPipe>;
def Store : Timing<1, MemoryPipes>;
class Load<int latency_> : Timing<latency_, MemoryPipes>;

def Simd : Timing<2, VectorPipes>;
def SimdShift : Timing<2, VectorPipe1>;
def SlowSimd : Timing<4, VectorPipe1>;
def WideningMultiply : Timing<4, VectorPipe0>;
def FloatMultiply : Timing<3, VectorPipes>;
def FusedMultiply : Timing<4, VectorPipes>;
def FloatCompare : Timing<2, VectorPipe0>;
def FromGeneral : Timing<3, MultiplyPipe>;
def ToGeneral : Timing<2, VectorPipe1>;
