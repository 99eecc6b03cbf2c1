/* Usage: opencl SOURCE IN OUT. Runs the kernel `run` once, as OpenCL C 1.2. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "files.h"

int main(int count, char **paths) {
    MUST(count == 4);
    Contents source = read_file(paths[1]), files[2] = {read_file(paths[2]), read_file(paths[3])};
    cl_platform_id platform;
    cl_device_id device;
    MUST(!clGetPlatformIDs(1, &platform, NULL) && !clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, (const char **)&source.bytes, NULL, NULL);
    if (clBuildProgram(program, 1, &device, "-cl-std=CL1.2 -cl-opt-disable", NULL, NULL)) {
        static char log[1 << 20];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        return fputs(log, stderr), 1;
    }
    cl_kernel kernel = clCreateKernel(program, "run", NULL);
    cl_mem buffers[2];
    for (cl_uint i = 0; i < 2; i++) {
        buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, files[i].size, files[i].bytes, NULL);
        MUST(!clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    }
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    MUST(!clEnqueueTask(queue, kernel, 0, NULL, NULL));
    MUST(!clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, files[1].size, files[1].bytes, 0, NULL, NULL));
    write_file(paths[3], files[1].bytes, files[1].size);
    return 0;
}
