// Each operation of both dialects, with each form of its syntax.
func.func @floats(%a: f32, %b: f32, %c: f32) -> f32 {
  %0 = rarith.addf %a, %b : f32
  %1 = rarith.subf %0, %c fastmath<nnan> : f32
  %2 = rarith.mulf %1, %b fastmath<ninf,nsz> {note = "kept"} : f32
  %3 = rarith.divf %2, %c fastmath<arcp> : f32
  %4 = rarith.negf %3 fastmath<afn> : f32
  %5 = rarith.absf %4 fastmath<reassoc> : f32
  %6 = rarith.fma %5, %b, %c fastmath<contract> : f32
  %7 = rarith.fmuladd %6, %b, %c fastmath<fast> : f32
  return %7 : f32
}
func.func @integers(%a: vector<4xi16>, %b: vector<4xi16>) -> vector<4xi32> {
  %0 = rarith.mul_wide signed %a, %b : vector<4xi16> to vector<4xi32>
  %1 = rarith.mul_wide unsigned %a, %b : vector<4xi16> to vector<4xi32>
  %2 = rarith.muli %0, %1 overflow<nsw> : vector<4xi32>
  return %2 : vector<4xi32>
}
func.func @shader(%a: f32, %b: f32, %c: f32, %n: i32) -> f32 {
  %0 = amdgcn.fmul_legacy %a, %b : f32
  %1 = amdgcn.fma_legacy %0, %b, %c fastmath<nsz> : f32
  %2 = amdgcn.rcp %1 : f32
  %3 = amdgcn.rsq %2 : f32
  %4 = amdgcn.fract %3 : f32
  %5 = amdgcn.fmed3 %4, %b, %c fastmath<nnan> : f32
  %6 = amdgcn.ldexp %5, %n : f32, i32
  %7 = rarith.fmad %6, %b, %c : f32
  return %7 : f32
}
