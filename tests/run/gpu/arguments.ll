; Kernel arguments of every sort lie where LLVM puts them.
target triple = "amdgcn-amd-amdhsa"

; run: @narrow(-2, 1, -300, 7, 1.5, 0.25, -5000000000, i64[_ x 7] => [-2, 1, -300, 7, 3, 1, -5000000000]) in 1 groups of 1
define amdgpu_kernel void @narrow(i8 %a, i1 %b, i16 %c, i8 %d, half %e, double %f, i64 %g, ptr addrspace(1) %out) {
  %a1 = sext i8 %a to i64
  %b1 = zext i1 %b to i64
  %c1 = sext i16 %c to i64
  %d1 = zext i8 %d to i64
  %e0 = fadd half %e, %e
  %e1 = fptosi half %e0 to i64
  %f0 = fmul double %f, 4.0
  %f1 = fptosi double %f0 to i64
  %r0 = insertvalue [7 x i64] poison, i64 %a1, 0
  %r1 = insertvalue [7 x i64] %r0, i64 %b1, 1
  %r2 = insertvalue [7 x i64] %r1, i64 %c1, 2
  %r3 = insertvalue [7 x i64] %r2, i64 %d1, 3
  %r4 = insertvalue [7 x i64] %r3, i64 %e1, 4
  %r5 = insertvalue [7 x i64] %r4, i64 %f1, 5
  %r6 = insertvalue [7 x i64] %r5, i64 %g, 6
  store [7 x i64] %r6, ptr addrspace(1) %out
  ret void
}

; run: @vectors(9, <1, 2, 3>, <4, 5, 6>, 0x10000000000000002, 0x123456, 77,
;     i8[_ x 3] => [1, 2, 3], f32[_ x 3] => [4, 5, 6], i128[_] => [0x100000000001234a5]) in 1 groups of 1
define amdgpu_kernel void @vectors(i8 %unused, <3 x i8> %a, <3 x float> %b, i128 %c, i24 %d, i32 %e,
    ptr %bytes, ptr %floats, ptr %wide) {
  store <3 x i8> %a, ptr %bytes
  store <3 x float> %b, ptr %floats
  %d1 = zext i24 %d to i128
  %e1 = zext i32 %e to i128
  %de = add i128 %d1, %e1
  %sum = add i128 %c, %de
  store i128 %sum, ptr %wide
  ret void
}

; run: @structs(1, 20, 300, 4000, 5, 60000, i32[10, 20, 30, 40], i32[_ x 4] => [64336, 64346, 64356, 64366]) in 1 groups of 4
define amdgpu_kernel void @structs(i8 %a, {i8, i64, i16} %b, <{i8, i32}> %c,
    ptr addrspace(4) byref([4 x i32]) align 32 %table, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %b0 = extractvalue {i8, i64, i16} %b, 0
  %b1 = extractvalue {i8, i64, i16} %b, 1
  %b2 = extractvalue {i8, i64, i16} %b, 2
  %c0 = extractvalue <{i8, i32}> %c, 0
  %c1 = extractvalue <{i8, i32}> %c, 1
  %ab = add i8 %a, %b0
  %abc = add i8 %ab, %c0
  %x = zext i8 %abc to i32
  %y = trunc i64 %b1 to i32
  %z = zext i16 %b2 to i32
  %place = getelementptr i32, ptr addrspace(4) %table, i32 %id
  %entry = load i32, ptr addrspace(4) %place
  %s0 = add i32 %x, %y
  %s1 = add i32 %s0, %z
  %s2 = add i32 %s1, %c1
  %s3 = add i32 %s2, %entry
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %s3, ptr addrspace(1) %to
  ret void
}

; More than one scalar load can fetch, and the packet's sizes.
; run: @many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, i64[_ x 3] => [13, 6, 15]) in 3 groups of 5x6
define amdgpu_kernel void @many([12 x i64] %all, ptr addrspace(1) %out) {
  %first = extractvalue [12 x i64] %all, 0
  %last = extractvalue [12 x i64] %all, 11
  %sum = add i64 %first, %last
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %at_height = getelementptr i8, ptr addrspace(4) %packet, i64 6
  %at_threads = getelementptr i8, ptr addrspace(4) %packet, i64 12
  %height = load i16, ptr addrspace(4) %at_height
  %threads = load i32, ptr addrspace(4) %at_threads
  %h = zext i16 %height to i64
  %t = zext i32 %threads to i64
  %r0 = insertvalue [3 x i64] poison, i64 %sum, 0
  %r1 = insertvalue [3 x i64] %r0, i64 %h, 1
  %r2 = insertvalue [3 x i64] %r1, i64 %t, 2
  store [3 x i64] %r2, ptr addrspace(1) %out
  ret void
}

; run: @none() in 2 groups of 1024
define amdgpu_kernel void @none() {
  ret void
}
