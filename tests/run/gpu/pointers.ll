; Flat pointers, calls, the stack and globals.
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [4 x i32] poison
@seed = addrspace(1) global i32 7
@names = addrspace(4) constant [2 x ptr] [ptr @double, ptr @negate]
@to_seed = addrspace(1) global ptr addrspacecast (ptr addrspace(1) @seed to ptr)

define internal void @add_to(ptr %place, i32 %amount) noinline {
  %old = load i32, ptr %place
  %new = add i32 %old, %amount
  store i32 %new, ptr %place
  ret void
}

; The lanes of one access reach three kinds of memory.
; run: @flat(i32[1, 1, 1] => [101, 1, 1], i32[_ x 3] => [30, 132, 232]) in 1 groups of 3
define amdgpu_kernel void @flat(ptr addrspace(1) %data, ptr addrspace(1) %out) {
  %own = alloca i32, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %local = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 10, ptr addrspace(3) %local
  store i32 20, ptr addrspace(5) %own
  %a = addrspacecast ptr addrspace(1) %data to ptr
  %b = addrspacecast ptr addrspace(3) %local to ptr
  %c = addrspacecast ptr addrspace(5) %own to ptr
  %is0 = icmp eq i32 %id, 0
  %is1 = icmp eq i32 %id, 1
  %bc = select i1 %is1, ptr %b, ptr %c
  %any = select i1 %is0, ptr %a, ptr %bc
  call void @add_to(ptr %any, i32 100)
  %x = load i32, ptr addrspace(3) %local
  %y = load i32, ptr addrspace(5) %own
  %is_shared = call i1 @llvm.amdgcn.is.shared(ptr %any)
  %is_private = call i1 @llvm.amdgcn.is.private(ptr %any)
  %s = select i1 %is_shared, i32 2, i32 0
  %p = select i1 %is_private, i32 102, i32 %s
  %xy = add i32 %x, %y
  %sum = add i32 %xy, %p
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %to
  ret void
}

; Null stays null, and is -1 in the narrow spaces.
; run: @nulls(0, i32[_] => [-1], i64[_] => [0]) in 1 groups of 1
define amdgpu_kernel void @nulls(i64 %zero, ptr addrspace(1) %narrow, ptr addrspace(1) %wide) {
  %flat = inttoptr i64 %zero to ptr
  %local = addrspacecast ptr %flat to ptr addrspace(3)
  store volatile ptr addrspace(3) %local, ptr addrspace(1) %narrow
  %again = load volatile ptr addrspace(5), ptr addrspace(1) %narrow
  %back = addrspacecast ptr addrspace(5) %again to ptr
  store ptr %back, ptr addrspace(1) %wide
  ret void
}

; A variable that is cast at once, as clang does, still ends up in registers.
; run: @promoted(i32[5] => [6]) in 1 groups of 1
; asm amdgpu @promoted: no flat_*, no scratch_*, no buffer_*
define amdgpu_kernel void @promoted(ptr %data) {
  %pair = alloca [2 x i32], addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %pair to ptr
  %second = getelementptr i32, ptr %flat, i64 1
  %x = load i32, ptr %data
  store i32 %x, ptr %second
  store i32 1, ptr %flat
  %a = load i32, ptr %flat
  %b = load i32, ptr %second
  %sum = add i32 %a, %b
  store i32 %sum, ptr %data
  ret void
}

define internal i32 @fibonacci(i32 %n) {
  %is_small = icmp ult i32 %n, 2
  br i1 %is_small, label %done, label %deeper
deeper:
  %n1 = sub i32 %n, 1
  %n2 = sub i32 %n, 2
  %a = call i32 @fibonacci(i32 %n1)
  %b = call i32 @fibonacci(i32 %n2)
  %sum = add i32 %a, %b
  ret i32 %sum
done:
  ret i32 %n
}

; Each lane recurses to its own depth.
; run: @recursion(i32[_ x 8] => [0, 1, 1, 2, 3, 5, 8, 13]) in 1 groups of 8
define amdgpu_kernel void @recursion(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %number = call i32 @fibonacci(i32 %id)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %number, ptr addrspace(1) %to
  ret void
}

define i32 @double(i32 %x) {
  %r = add i32 %x, %x
  ret i32 %r
}

define i32 @negate(i32 %x) {
  %r = sub i32 0, %x
  ret i32 %r
}

; run: @indirect(0, i32[_] => [14]) in 1 groups of 2
; run: @indirect(1, i32[_] => [-7]) in 1 groups of 2
define amdgpu_kernel void @indirect(i32 %which, ptr addrspace(1) %out) {
  %entry = getelementptr ptr, ptr addrspace(4) @names, i32 %which
  %function = load ptr, ptr addrspace(4) %entry
  %place = load ptr, ptr addrspace(1) @to_seed
  %x = load i32, ptr %place
  %r = call i32 %function(i32 %x)
  store i32 %r, ptr addrspace(1) %out
  ret void
}

; Copies between every two spaces.
; run: @copies(i32[1..5], i32[_ x 4] => [1..5], 16) in 1 groups of 1
define amdgpu_kernel void @copies(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %bytes) {
  %own = alloca [4 x i32], addrspace(5)
  call void @llvm.memcpy(ptr addrspace(5) align 4 %own, ptr addrspace(1) align 4 %in, i64 16, i1 false)
  call void @llvm.memset(ptr addrspace(3) @tile, i8 0, i32 %bytes, i1 false)
  call void @llvm.memcpy(ptr addrspace(3) @tile, ptr addrspace(5) %own, i32 %bytes, i1 false)
  call void @llvm.memmove(ptr addrspace(1) align 4 %out, ptr addrspace(3) align 4 @tile, i64 16, i1 false)
  ret void
}
