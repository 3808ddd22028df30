; ROCm's maths library is not needed.
; skip llvm: it needs the library
target triple = "amdgcn-amd-amdhsa"

declare float @__ocml_fmax_f32(float, float)
declare double @__ocml_rsqrt_f64(double)

; run: @maths(f32[2, 3] => [3, 3], f64[16] => [0.25]) in 1 groups of 1
define amdgpu_kernel void @maths(ptr addrspace(1) %singles, ptr addrspace(1) %double) {
  %second = getelementptr float, ptr addrspace(1) %singles, i32 1
  %a = load float, ptr addrspace(1) %singles
  %b = load float, ptr addrspace(1) %second
  %larger = call float @__ocml_fmax_f32(float %a, float %b)
  store float %larger, ptr addrspace(1) %singles
  %square = load double, ptr addrspace(1) %double
  %root = call double @__ocml_rsqrt_f64(double %square)
  store double %root, ptr addrspace(1) %double
  ret void
}
