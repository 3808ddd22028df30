// Branches, calls and no-ops. A long branch says that it is, or an assembler might shorten it.

let properties = ["TERMINATOR"], statusReads = Flags in {
  let reachBits = 8 in
  def JCC : Fixed<"j$0 $1", 0x70, 2, [Use<Condition>, Use<NearTarget>], Branch>;
  def JCC_FAR : Fixed<"{disp32} j$0 $1", 0x800f, 6, [Use<Condition>, Use<FarTarget>], Branch>;
}

let properties = ["TERMINATOR", "NO_FALLTHROUGH"] in {
  let reachBits = 8 in
  def JMP : Fixed<"jmp $0", 0xeb, 2, [Use<NearTarget>], Branch>;
  def JMP_FAR : Fixed<"{disp32} jmp $0", 0xe9, 5, [Use<FarTarget>], Branch>;
  def JMP_TAIL : Fixed<"{disp32} jmp $0", 0xe9, 5, [Use<Callee>], Branch>;
  def JMP_INDIRECT : Encoded<"jmpq *$0", !or(0xff, Digit<4>.mark), [Use<R64, InRm>], Branch>;
  def RET : Fixed<"retq", 0xc3, 1, [], Branch>;
  def UNREACHABLE : Fixed<"ud2", 0x0b0f, 2, [], Branch>;
}

let properties = ["CALL"], statusWrites = Flags in {
  def CALL : Fixed<"callq $0", 0xe8, 5, [Use<Callee>], Branch>;
  def CALL_INDIRECT : Encoded<"callq *$0", !or(0xff, Digit<2>.mark), [Use<R64, InRm>], Branch>;
}

let properties = ["BARRIER"] in {
  def TRAP : Fixed<"ud2", 0x0b0f, 2, [], Branch>;
  def VZEROUPPER : Fixed<"vzeroupper", 0x77f8c5, 3, [], Simd>;
  def PUSH : Encoded<"pushq $0", 0x50, [Use<R64, InOpcode>], Store>;
  def POP : Encoded<"popq $0", 0x58, [Def<R64, InOpcode>], Load>;
}

let properties = ["BARRIER"] in {
  def ENDBR : Fixed<"endbr64", 0xfa1e0ff3, 4, [], Alu>;
  // The stack protector's value, in the thread's control block. Its result is an operand past these.
  def LOAD_GUARD : Fixed<"movq %fs:40, %rax", 0x2825048b4864, 9, [], Load>;
  // Ends a loop whose first seven bytes step `r11`.
  let statusWrites = Flags in
  def PROBE : Fixed<"testb %al, (%r11)\n\tdecl %r10d\n\tjne .-13", 0xf175caff41038441, 8, [], Load>;
}

// The general dynamic model. Linkers rewrite these 16 bytes, so the prefixes are only padding.
def TLS_ARGUMENT : Fixed<".byte 0x66\n\tleaq $0, %rdi", 0x3d8d4866, 8, [Use<ThreadLocal>], Alu>;
def TLS_CALL : Fixed<".byte 0x66, 0x66, 0x48\n\tcallq $0", 0xe8486666, 8, [Use<Callee>], Branch>;

// A displacement of zero would be assembled shorter.
class Nop<string syntax_, int bits_, int size_> : Fixed<syntax_, bits_, size_, [], Free> {
  let family = "NOP";
  let member = size_;
}

def NOP_1 : Nop<"nop", 0x90, 1>;
def NOP_2 : Nop<"xchgw %ax, %ax", 0x9066, 2>;
def NOP_3 : Nop<"nopl (%rax)", 0x001f0f, 3>;
def NOP_4 : Nop<"nopl 8(%rax)", 0x08401f0f, 4>;
def NOP_5 : Nop<"nopl 8(%rax,%rax)", 0x0800441f0f, 5>;
def NOP_6 : Nop<"nopw 8(%rax,%rax)", 0x0800441f0f66, 6>;
def NOP_7 : Nop<"nopl 512(%rax)", 0x00000200801f0f, 7>;
def NOP_8 : Nop<"nopl 512(%rax,%rax)", 0x0000020000841f0f, 8>;
