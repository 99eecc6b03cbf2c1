-- The rules for complex numbers, bfloat16, fp8 and the mathematical constants, in the notation of port/rules.lua.

---@type port.Rule[]
return {
   {
      header = "cuComplex.h", cuda = "cu%s", hip = "hip%s",
      names = [[
         Cabs Cabsf Cadd Caddf Cdiv Cdivf Cfma Cfmaf Cimag Cimagf Cmul Cmulf Complex{- DoubleToFloat FloatToDouble}
         Conj Conjf Creal Crealf Csub Csubf DoubleComplex FloatComplex]],
   },
   {
      header = "cuComplex.h", cuda = "make_cu%s", hip = "make_hip%s",
      names = "Complex DoubleComplex FloatComplex",
   },
   {
      header = "cuda_bf16.h", cuda = "__nv_%s", hip = "__hip_%s",
      names = "bfloat16{- _raw} bfloat162{- _raw}",
   },
   {
      header = "cuda_bf16.h", cuda = "nv_%s", hip = "__hip_%s",
      names = "bfloat16 bfloat162",
   },
   {
      header = "cuda_fp8.h", cuda = "__nv_%s", hip = "__hip_%s",
      names = [[
         cvt{_bfloat16raw_to_fp8 _bfloat16raw2_to_fp8x2 _double_to_fp8 _double2_to_fp8x2 _float_to_fp8
         _float2_to_fp8x2 _fp8_to_halfraw _fp8x2_to_halfraw2 _halfraw_to_fp8 _halfraw2_to_fp8x2} fp8{_e4m3 _e5m2
         _interpretation_t _storage_t} fp8x2{_e4m3 _e5m2 _storage_t} fp8x4{_e4m3 _e5m2 _storage_t}]],
   },
   {
      header = "cuda_fp8.h", cuda = "__NV_%s", hip = "__HIP_%s",
      names = "E4M3 E5M2 NOSAT SATFINITE",
   },
   {
      header = "math_constants.h", cuda = "CUDART_%s", hip = "HIP_%s",
      names = [[
         INF INF_F L2E L2E_{F HI LO} L2T L2T_F LN2 LN2_{F HI LO X_1024 X_1025 X_1075} LNPI LNPI_F LNT LNT_{F HI LO}
         MAX_NORMAL_F MIN_DENORM MIN_DENORM_F NAN NAN_F PI PIO2 PIO2_{F HI LO} PIO4 PIO4_{F HI LO} PI_F PI_HI PI_LO
         SQRT_{2_OVER_PI_F 2OPI 2PI 2PI_HI 2PI_LO HALF HALF_{F HI HI_F LO LO_F} PIO2 PIO2_HI PIO2_LO TWO TWO_F}]],
   },
}
