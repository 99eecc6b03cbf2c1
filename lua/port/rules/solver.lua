-- The rules for cuSOLVER, in the notation of port/rules.lua.

---@type port.Rule[]
return {
   {
      header = "cusolverDn.h", cuda = "cusolver%s", hip = "hipsolver%s",
      names = [[
         Dn{C Z}heevj{- Batched Batched_bufferSize _bufferSize} Dn{C Z}{heevd heevdx hegvd hegvdx hegvj hetrd ungbr
         ungqr ungtr unmqr unmtr}{- _bufferSize} Dn{S D}syevj{- Batched Batched_bufferSize _bufferSize} Dn{S
         D}{orgbr orgqr orgtr ormqr ormtr syevd syevdx sygvd sygvdx sygvj sytrd}{- _bufferSize} Dn{S D C Z}gesvdj{-
         Batched Batched_bufferSize _bufferSize} Dn{S D C Z}{gebrd gesvd potri sytrf}{- _bufferSize} Dn{S D C
         Z}{potrf potrs}Batched Dn{S D C Z}gesvda{StridedBatched StridedBatched_bufferSize} Dn{S D C Z X}{getrs
         potrs} Dn{S D C Z X}{geqrf getrf potrf}{- _bufferSize} AlgMode_t DeterministicMode_t Dn{CCgels
         CCgels_bufferSize CCgesv CCgesv_bufferSize Create{- GesvdjInfo Params SyevjInfo} DDgels DDgels_bufferSize
         DDgesv DDgesv_bufferSize Destroy{- GesvdjInfo Params SyevjInfo} Function_t GetDeterministicMode Params_t
         SSgels SSgels_bufferSize SSgesv SSgesv_bufferSize SetAdvOptions SetDeterministicMode Xgesvdj{GetResidual
         GetSweeps SetMaxSweeps SetSortEig SetTolerance} Xsyevj{GetResidual GetSweeps SetMaxSweeps SetSortEig
         SetTolerance} ZZgels ZZgels_bufferSize ZZgesv ZZgesv_bufferSize} EigMode_t EigRange_t EigType_t Status_t
         DnHandle_t=Handle_t DnSetStream=SetStream]],
   },
   {
      header = "cusolverDn.h", cuda = "CUSOLVER_%s", hip = "HIPSOLVER_%s",
      names = [[
         ALG_0 ALG_1 ALLOW_NON_DETERMINISTIC_RESULTS DETERMINISTIC_RESULTS EIG_{MODE_NOVECTOR MODE_VECTOR RANGE_{ALL
         I V} TYPE_{1 2 3}} STATUS_{ALLOC_FAILED ARCH_MISMATCH EXECUTION_FAILED INTERNAL_ERROR INVALID_VALUE
         MAPPING_ERROR MATRIX_TYPE_NOT_SUPPORTED NOT_INITIALIZED NOT_SUPPORTED SUCCESS ZERO_PIVOT}]],
   },
   {
      header = "cusolverDn.h", cuda = "%s", hip = "%s",
      names = "CUSOLVERDN_H_=HIPSOLVER_H CUSOLVER_COMMON_H_=HIPSOLVER_H",
   },
   {
      header = "cusolverSp.h", cuda = "cusolver%s", hip = "hipsolver%s",
      names = "Sp{S D}csrlsvchol{- Host} SpCreate SpDestroy SpHandle_t SpSetStream",
   },
}
