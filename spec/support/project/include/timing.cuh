// Some lines that are skipped.
__device__ long long start_time;
