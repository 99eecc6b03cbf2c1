-- The rules for cuBLAS and cuBLASLt, in the notation of port/rules.lua.

---@type port.Rule[]
return {
   {
      header = "cublas_v2.h", cuda = "cublas%s", hip = "hipblas%s",
      names = [[
         {C Z}{dotc dotu gerc geru hbmv hemm hemv her her2 her2k herk herkx hpmv hpr hpr2} {H S D C Z}gemm{- Batched
         StridedBatched} {S D}{asum dot ger nrm2 rotm rotmg sbmv spmv spr spr2} {S D C Z}{axpy copy dgmm gbmv geam
         rot rotg scal swap symm symv syr syr2 syr2k syrk syrkx tbmv tbsv tpmv tpsv trmm trmv trsv} {S D C Z}trsm{-
         Batched} {S D C Z}gemv{- Batched StridedBatched} {S D C Z}{gels geqrf getrf getri getrs}Batched
         AtomicsMode_t AxpyEx Cgemm_64 ComputeType_t Create Csrot Csscal Destroy DiagType_t DotEx DotcEx Dzasum
         Dznrm2 FillMode_t Gemm{Algo_t BatchedEx Ex StridedBatchedEx} Get{AtomicsMode MathMode Matrix MatrixAsync
         PointerMode Stream Vector VectorAsync} Handle_t Icamax Icamax_64 Icamin Idamax Idamin Isamax Isamin Izamax
         Izamin Math_t Nrm2Ex Operation_t PointerMode_t RotEx ScalEx Scasum Scnrm2 Set{AtomicsMode MathMode Matrix
         MatrixAsync PointerMode Stream Vector VectorAsync} SideMode_t Snrm2_64 Status_t Zdrot Zdscal
         GetStatusString=StatusToString Status=Status_t]],
   },
   {
      header = "cublas_v2.h", cuda = "CUBLAS_%s", hip = "HIPBLAS_%s",
      names = [[
         ATOMICS_{ALLOWED NOT_ALLOWED} COMPUTE_{16F 16F_PEDANTIC 32F{- _FAST_16BF _FAST_16F _FAST_TF32 _PEDANTIC}
         32I 32I_PEDANTIC 64F 64F_PEDANTIC} DEFAULT_MATH DIAG_NON_UNIT DIAG_UNIT FILL_MODE_{FULL LOWER UPPER}
         GEMM_DEFAULT MATH_DISALLOW_REDUCED_PRECISION_REDUCTION OP_C OP_N OP_T PEDANTIC_MATH POINTER_MODE_{DEVICE
         HOST} SIDE_LEFT SIDE_RIGHT STATUS_{ALLOC_FAILED ARCH_MISMATCH EXECUTION_FAILED INTERNAL_ERROR INVALID_VALUE
         MAPPING_ERROR NOT_INITIALIZED NOT_SUPPORTED SUCCESS} TENSOR_OP_MATH TF32_TENSOR_OP_MATH API_H_=H
         STATUS_LICENSE_ERROR=STATUS_UNKNOWN V2_H_=H]],
   },
   {
      header = "cublas_v2.h", cuda = "%s", hip = "%s",
      names = "cublasDataType_t=hipDataType CUBLAS_API_H_=HIPBLAS_H CUBLAS_V2_H_=HIPBLAS_H",
   },
   {
      header = "cublasLt.h", cuda = "cublasLt%s", hip = "hipblasLt%s",
      names = [[
         Create Destroy Epilogue_t Handle_t Matmul{- AlgoGetHeuristic Algo_t Desc{Attributes_t Create Destroy
         GetAttribute Opaque_t SetAttribute _t} HeuristicResult_t Preference{Attributes_t Create Destroy
         GetAttribute Opaque_t SetAttribute _t}} Matrix{Layout{Attribute_t Create Destroy GetAttribute Opaque_t
         SetAttribute _t} Transform{- DescAttributes_t DescCreate DescDestroy DescGetAttribute DescOpaque_t
         DescSetAttribute Desc_t}} Order_t PointerMode_t]],
   },
   {
      header = "cublasLt.h", cuda = "CUBLASLT_%s", hip = "HIPBLASLT_%s",
      names = [[
         EPILOGUE_{BGRADA BGRADB BIAS DEFAULT DGELU DGELU_BGRAD GELU GELU_{AUX AUX_BIAS BIAS} RELU RELU_BIAS}
         MATMUL_{DESC_{AMAX_D_POINTER A_SCALE_POINTER BIAS_DATA_TYPE BIAS_POINTER B_SCALE_POINTER C_SCALE_POINTER
         D_SCALE_POINTER EPILOGUE EPILOGUE_AUX_BATCH_STRIDE EPILOGUE_AUX_LD EPILOGUE_AUX_POINTER
         EPILOGUE_AUX_SCALE_POINTER POINTER_MODE TRANSA TRANSB} PREF_MAX_WORKSPACE_BYTES PREF_SEARCH_MODE}
         MATRIX_{LAYOUT_{BATCH_COUNT COLS LD ORDER ROWS STRIDED_BATCH_OFFSET TYPE} TRANSFORM_DESC_{POINTER_MODE
         SCALE_TYPE TRANSA TRANSB}} ORDER_COL ORDER_ROW POINTER_MODE_{ALPHA_DEVICE_VECTOR_BETA_HOST DEVICE HOST}]],
   },
}
