/* The three functions through which ISPC runs its tasks, on OpenMP. A launch ends before it returns, and a function
 * may launch only once between syncs, since its handle is just the block that holds the task's arguments. */
#include <stdint.h>
#include <stdlib.h>

typedef void Task(void *arguments, int thread, int threads, int index, int count, int x, int y, int z, int width,
                  int height, int depth);

void *ISPCAlloc(void **handle, int64_t size, int32_t alignment) {
    *handle = aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
    if (!*handle) abort();
    return *handle;
}

/* No task here asks which thread it is on. */
void ISPCLaunch(void **handle, Task *task, void *arguments, int width, int height, int depth) {
    (void)handle;
    int count = width * height * depth;
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < count; i++)
        task(arguments, 0, 1, i, count, i % width, i / width % height, i / width / height, width, height, depth);
}

void ISPCSync(void *handle) { free(handle); }
