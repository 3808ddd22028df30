func.func private @shade(%x: f32) -> f32 {
  %0 = amdgcn.fract %x : f32
  %1 = rarith.addf %0, %x : f32
  return %1 : f32
}
func.func @loop(%x: f32, %n: index, %out: memref<?xf32>) {
  affine.for %i = 0 to %n {
    %0 = func.call @shade(%x) : (f32) -> f32
    %1 = func.call @shade(%x) : (f32) -> f32
    %2 = rarith.divf %0, %1 : f32
    affine.store %2, %out[%i] : memref<?xf32>
  }
  return
}
