/* Keeps the memory that the process really holds within the caps, though they count only what is in use. */
#include "runtime/runtime.h"

/* The heap is trimmed whenever the pools have allocated this share of the cap anew. */
enum { TRIMS_PER_CAP = 32, LEAST_TRIMMED = 1 << 20 };

void runtime_trim_pools(Runtime *runtime, size_t more) {
    if (!runtime->memory_limit) return;
    const Budget *budget = &runtime->library.budget;
    size_t room = size_min(room_under(budget->limit, budget->used - runtime->promised_bytes + more),
                           room_under(runtime->memory_limit, runtime->bytes + more));
    for (uint32_t i = 0; i < runtime->queues.count; i++) {
        Queue *queue = runtime->queues.items[i];
        pool_trim(&queue->pool, queue->device, room);
        room -= queue->pool.spare_bytes;
    }
}

/* Fresh pages take up no memory until they are written, so it is soon enough to trim afterwards. */
void *queue_take(Queue *queue, size_t bytes, Status *status) {
    Runtime *runtime = queue->runtime;
    Pool *pool = &queue->pool;
    size_t allocated = pool->allocated_bytes;
    void *memory = pool_take(pool, queue->device, bytes, status);
    if (!memory || !runtime->memory_limit) return memory;

    runtime_trim_pools(runtime, bytes);
    runtime->fresh_bytes += pool->allocated_bytes - allocated;
    if (runtime->fresh_bytes > size_max(runtime->memory_limit / TRIMS_PER_CAP, LEAST_TRIMMED)) {
        pool_drop_small(pool, queue->device);
        heap_trim();
        runtime->fresh_bytes = 0;
    }
    return memory;
}
