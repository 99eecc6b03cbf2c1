-- The rules for cuFFT, in the notation of port/rules.lua.

---@type port.Rule[]
return {
   {
      header = "cufft.h", cuda = "cufft%s", hip = "hipfft%s",
      names = [[
         Complex Create Destroy DoubleComplex DoubleReal EstimateMany Estimate1d Estimate2d Estimate3d Exec{C2C C2R
         D2Z R2C Z2D Z2Z} Get{Size{- Many Many64} Size1d Size2d Size3d Version} Handle Make{PlanMany PlanMany64
         Plan1d Plan2d Plan3d} PlanMany Plan1d Plan2d Plan3d Real Result Result_t SetAutoAllocation SetStream
         SetWorkArea Type Type_t]],
   },
   {
      header = "cufft.h", cuda = "CUFFT_%s", hip = "HIPFFT_%s",
      names = [[
         ALLOC_FAILED C2C C2R D2Z EXEC_FAILED FORWARD INTERNAL_ERROR INVALID_{DEVICE PLAN SIZE TYPE VALUE}
         NOT_IMPLEMENTED NOT_SUPPORTED NO_WORKSPACE R2C SETUP_FAILED SUCCESS UNALIGNED_DATA Z2D Z2Z INVERSE=BACKWARD]],
   },
   {
      header = "cufft.h", cuda = "%s", hip = "%s",
      names = "_CUFFT_H_=HIPFFT_H_",
   },
   {
      header = "cufftXt.h", cuda = "cufft%s", hip = "hipfft%s",
      names = [[
         Callback{Load{C D R Z} Store{C D R Z}} Xt{CallbackType{- _t} ClearCallback CopyType{- _t} Exec{- Descriptor
         DescriptorC2C DescriptorC2R DescriptorD2Z DescriptorR2C DescriptorZ2D DescriptorZ2Z} Free GetSizeMany
         MakePlanMany Malloc Memcpy SetCallback SetCallbackSharedSize SetGPUs SubFormat{- _t}}]],
   },
   {
      header = "cufftXt.h", cuda = "CUFFT_%s", hip = "HIPFFT_%s",
      names = [[
         CB_{LD_{COMPLEX COMPLEX_DOUBLE REAL REAL_DOUBLE} ST_{COMPLEX COMPLEX_DOUBLE REAL REAL_DOUBLE} UNDEFINED}
         COPY_{DEVICE_TO_{DEVICE HOST} HOST_TO_DEVICE UNDEFINED} XT_FORMAT_{1D_INPUT_SHUFFLED INPLACE
         INPLACE_SHUFFLED INPUT OUTPUT}]],
   },
   {
      header = "cufftXt.h", cuda = "%s", hip = "%s",
      names = "cudaLibXtDesc=hipLibXtDesc",
   },
}
