// POWER9's pipes, and what each group of instructions costs on them.

// A scalar takes one of four slices, and a vector a pair of them.
defvar Slices = 0x000f;
defvar SlicePairs = 0x0030;
defvar PermutePipes = 0x00c0;
defvar MemoryPipes = 0x0f00;
defvar BranchPipe = 0x1000;
defvar DividePipes = 0x6000;

def Branch : Timing<2, BranchPipe>;
def Alu : Timing<2, Slices>;
def Rotate : Timing<2, SlicePairs>;
def SlowAlu : Timing<3, Slices>;
def Multiply : Timing<5, SlicePairs>;
class Divide<int latency_> : Timing<latency_, DividePipes, 8>;
def Store : Timing<1, MemoryPipes, 2>;
class Load<int latency_> : Timing<latency_, MemoryPipes>;
def FloatMath : Timing<7, Slices>;
def Simd : Timing<2, SlicePairs>;
def SlowSimd : Timing<3, SlicePairs>;
def SimdMath : Timing<7, SlicePairs>;
def Permute : Timing<3, PermutePipes>;
