-- The rules for cuRAND, in the notation of port/rules.lua.

---@type port.Rule[]
return {
   {
      header = "curand.h", cuda = "curand%s", hip = "hiprand%s",
      names = [[
         Create{Generator{- Host} PoissonDistribution} DestroyDistribution DestroyGenerator DirectionVectors32_t
         DiscreteDistribution_t Generate{- LogNormal{- Double} Normal NormalDouble Poisson Seeds Uniform
         UniformDouble} Generator_t GetVersion RngType_t Set{GeneratorOffset PseudoRandomGeneratorSeed
         QuasiRandomGeneratorDimensions Stream} Status Status_t]],
      newer = [[
         Direction{VectorSet_t Vectors64_t} GenerateLongLong Get{Direction{Vectors32 Vectors64} Scramble{Constants32
         Constants64}} Ordering{- _t} SetGeneratorOrdering]],
   },
   {
      header = "curand.h", cuda = "CURAND_%s", hip = "HIPRAND_%s",
      names = [[
         H_ RNG_{PSEUDO_{DEFAULT MRG32K3A MT19937 MTGP32 PHILOX4_32_10 XORWOW} QUASI_{DEFAULT SCRAMBLED_SOBOL32
         SCRAMBLED_SOBOL64 SOBOL32 SOBOL64} TEST} STATUS_{ALLOCATION_FAILED ARCH_MISMATCH DOUBLE_PRECISION_REQUIRED
         INITIALIZATION_FAILED INTERNAL_ERROR LAUNCH_FAILURE LENGTH_NOT_MULTIPLE NOT_INITIALIZED OUT_OF_RANGE
         PREEXISTING_FAILURE SUCCESS TYPE_ERROR VERSION_MISMATCH}]],
      newer = [[
         DIRECTION_VECTORS_{32_JOEKUO6 64_JOEKUO6} ORDERING_{PSEUDO_{BEST DEFAULT DYNAMIC LEGACY SEEDED}
         QUASI_DEFAULT} SCRAMBLED_DIRECTION_VECTORS_{32_JOEKUO6 64_JOEKUO6}]],
   },
   {
      header = "curand_kernel.h", cuda = "curand%s", hip = "hiprand%s",
      names = [[
         - State{- MRG32k3a{- _t} Mtgp32 Mtgp32_t Philox4_32_10{- _t} Sobol32 Sobol32_t XORWOW XORWOW_t _t}
         _discrete _discrete4 _init _log{_normal _normal_double _normal2{- _double} _normal4{- _double}} _normal
         _normal_double _normal2{- _double} _normal4{- _double} _poisson _poisson4 _uniform{- _double}
         _uniform2_double _uniform4{- _double}]],
      newer = "State{Scrambled{Sobol32 Sobol32_t Sobol64 Sobol64_t} Sobol64 Sobol64_t}",
   },
}
