-- The rules for cuSPARSE, in the notation of port/rules.lua.

---@type port.Rule[]
return {
   {
      header = "cusparse.h", cuda = "cusparse%s", hip = "hipsparse%s",
      names = [[
         {S D}prune{Csr2csr Csr2csrByPercentage Csr2csrByPercentage_bufferSizeExt Csr2csrNnz Csr2csrNnzByPercentage
         Csr2csr_bufferSizeExt Dense2csr Dense2csrByPercentage Dense2csrByPercentage_bufferSizeExt Dense2csrNnz
         Dense2csrNnzByPercentage Dense2csr_bufferSizeExt} {S D C Z}{bsr2csr bsrmm bsrmv bsrxmv csr2bsr csr2csru
         csrcolor gebsr2csr} {S D C Z}gtsv2{- StridedBatch StridedBatch_bufferSizeExt _bufferSizeExt _nopivot
         _nopivot_bufferSizeExt} {S D C Z}bsric02{- _analysis _bufferSize} {S D C Z}csric02{- _analysis _bufferSize
         _bufferSizeExt} {S D C Z}csrilu02{- _analysis _bufferSize _bufferSizeExt _numericBoost} {S D C Z}bsrilu02{-
         _analysis _bufferSize _numericBoost} {S D C Z}{csr2gebsr gebsr2gebsc gebsr2gebsr gemvi}{- _bufferSize} {S D
         C Z}{csrgeam2 csru2csr}{- _bufferSizeExt} {S D C Z}nnz{- _compress} {S D C Z}{gpsv gtsv}{InterleavedBatch
         InterleavedBatch_bufferSizeExt} {S D C Z}bsrsv2{_analysis _bufferSize _bufferSizeExt _solve} {S D C
         Z}bsrsm2{_analysis _bufferSize _solve} {S D C Z}csr2csr_compress Action_t Axpby BlockedEllGet ColorInfo_t
         CooGet CooSetPointers CooSetStridedBatch Create{- BlockedEll Bsric02Info Bsrilu02Info Bsrsm2Info Bsrsv2Info
         ColorInfo Coo Csc Csr Csric02Info Csrilu02Info Csru2csrInfo DnMat DnVec IdentityPermutation MatDescr
         PruneInfo SpVec} CscSetPointers CsrGet CsrSetPointers CsrSetStridedBatch DenseToSparse{Alg_t _analysis
         _bufferSize _convert} Destroy{- Bsric02Info Bsrilu02Info Bsrsm2Info Bsrsv2Info ColorInfo Csric02Info
         Csrilu02Info Csru2csrInfo DnMat DnVec MatDescr PruneInfo SpMat SpVec} DiagType_t Direction_t Dn{Mat{Descr_t
         Get GetStridedBatch GetValues SetStridedBatch SetValues} Vec{Descr_t Get GetValues SetValues}} FillMode_t
         Format_t Gather Get{Mat{DiagType FillMode IndexBase Type} PointerMode Stream Version} Handle_t IndexBase_t
         IndexType_t MatDescr_t MatrixType_t Operation_t Order_t PointerMode_t Rot SDDMM SDDMMAlg_t SDDMM_bufferSize
         SDDMM_preprocess Scatter Set{Mat{DiagType FillMode IndexBase Type} PointerMode Stream} SolvePolicy_t
         Sp{GEMMreuse{_compute _copy _nnz _workEstimation} GEMM{Alg_t Descr Descr_t} GEMM_{compute copy createDescr
         destroyDescr workEstimation} MM MMAlg_t MM_bufferSize MM_preprocess MV MVAlg_t MV_bufferSize MV_preprocess
         Mat{Attribute_t Descr_t GetAttribute GetFormat GetIndexBase GetSize GetStridedBatch GetValues SetAttribute
         SetValues} SMAlg_t SMDescr SMDescr_t SM_{analysis bufferSize createDescr destroyDescr solve} SVAlg_t
         SVDescr SVDescr_t SV_{analysis bufferSize createDescr destroyDescr solve} VV VV_bufferSize Vec{Descr_t Get
         GetIndexBase GetValues SetValues}} SparseToDense{- Alg_t _bufferSize} Status_t Xbsric02_zeroPivot
         Xbsrilu02_zeroPivot Xbsrsm2_zeroPivot Xbsrsv2_zeroPivot Xcoo2csr Xcoosort{ByColumn ByRow _bufferSizeExt}
         Xcscsort{- _bufferSizeExt} Xcsr2bsrNnz Xcsr2coo Xcsr2gebsrNnz Xcsrgeam2Nnz Xcsric02_zeroPivot
         Xcsrilu02_zeroPivot Xcsrsort{- _bufferSizeExt} Xgebsr2gebsrNnz]],
      newer = [[
         Const{BlockedEllGet CooGet CscGet CsrGet Dn{MatDescr_t MatGet MatGetValues VecDescr_t VecGet VecGetValues}
         Sp{MatDescr_t MatGetValues VecDescr_t VecGet VecGetValues}} CreateConst{BlockedEll Coo Csc Csr DnMat DnVec
         SpVec} CscGet Csr2CscAlg_t Csr2cscEx2{- _bufferSize} GetError{Name String}]],
   },
   {
      header = "cusparse.h", cuda = "CUSPARSE_%s", hip = "HIPSPARSE_%s",
      names = [[
         ACTION_NUMERIC ACTION_SYMBOLIC DENSETOSPARSE_ALG_DEFAULT DIAG_TYPE_{NON_UNIT UNIT} DIRECTION_{COLUMN ROW}
         FILL_MODE_{LOWER UPPER} FORMAT_{BLOCKED_ELL COO CSC CSR} INDEX_{16U 32I 64I BASE_ONE BASE_ZERO}
         MATRIX_TYPE_{GENERAL HERMITIAN SYMMETRIC TRIANGULAR} OPERATION_{CONJUGATE_TRANSPOSE NON_TRANSPOSE
         TRANSPOSE} ORDER_ROW POINTER_MODE_{DEVICE HOST} SDDMM_ALG_DEFAULT SOLVE_POLICY_{NO_LEVEL USE_LEVEL}
         SPARSETODENSE_ALG_DEFAULT SPGEMM_DEFAULT SPMAT_DIAG_TYPE SPMAT_FILL_MODE SPMM_{ALG_DEFAULT BLOCKED_ELL_ALG1
         COO_{ALG1 ALG2 ALG3 ALG4} CSR_{ALG1 ALG2 ALG3}} SPMV_{ALG_DEFAULT COO_ALG1 COO_ALG2 CSR_ALG1 CSR_ALG2}
         SPSM_ALG_DEFAULT SPSV_ALG_DEFAULT STATUS_{ALLOC_FAILED ARCH_MISMATCH EXECUTION_FAILED
         INSUFFICIENT_RESOURCES INTERNAL_ERROR INVALID_VALUE MAPPING_ERROR MATRIX_TYPE_NOT_SUPPORTED NOT_INITIALIZED
         NOT_SUPPORTED SUCCESS ZERO_PIVOT}]],
      newer = "CSR2CSC_{ALG1 ALG_DEFAULT} ORDER_COL SPGEMM_{ALG1 ALG2 ALG3}",
   },
}
