// A bit for each port that executes. Those that load and store count as two and one.
defvar Port0 = 1;
defvar Port1 = 2;
defvar Port5 = 4;
defvar Port6 = 8;
defvar LoadPorts = 48;
defvar StorePort = 64;

def Alu : Timing<1, !or(Port0, Port1, Port5, Port6)>;
def Shift : Timing<1, !or(Port0, Port6)>;
def Multiply : Timing<3, Port1>;
def Divide : Timing<18, Port0, 10>;
def Branch : Timing<1, !or(Port0, Port6)>;
def Load : Timing<5, LoadPorts>;
def Store : Timing<1, StorePort>;
def Locked : Timing<18, StorePort, 18>;

def Simd : Timing<1, !or(Port0, Port1, Port5)>;
def SimdShift : Timing<1, !or(Port0, Port1)>;
def SimdMultiply : Timing<5, !or(Port0, Port1)>;
def Blend : Timing<2, !or(Port0, Port1, Port5), 2>;
def InLane : Timing<1, Port5>;
def AcrossLanes : Timing<3, Port5>;
def Transfer : Timing<3, !or(Port0, Port5)>;
def Arithmetic : Timing<4, !or(Port0, Port1)>;
def Convert : Timing<6, !or(Port0, Port1), 2>;
def FloatDivide : Timing<13, Port0, 5>;
def Gather : Timing<20, LoadPorts, 4>;
