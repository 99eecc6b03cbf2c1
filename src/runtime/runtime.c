#include "runtime/runtime.h"

#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "runtime/fusion.h"

static const char *setting(const char *variable) {
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

/* Up to four digits and nothing else; or -1. */
static int small_number(const char *text) {
    size_t digits = strspn(text, "0123456789");
    return digits && digits <= 4 && !text[digits] ? (int)strtol(text, NULL, 10) : -1;
}

bool runtime_set_cache_folder(Runtime *runtime, const char *folder, Status *status) {
    char *copy = status_ok(status) ? memory_copy(folder, strlen(folder) + 1, status) : NULL;
    if (!copy) return false;
    free(runtime->context.cache_folder);
    runtime->context.cache_folder = copy;
    return true;
}

bool runtime_open(Runtime *runtime, const dew_Limits *limits, Status *status) {
    int threads = setting("DEW_THREADS") ? small_number(setting("DEW_THREADS")) : (int)cpu_count();
    if (limits->threads) threads = (int)size_min(limits->threads, LIMIT_THREADS);
    *runtime = (Runtime){.context = {*limits, .threads = (unsigned)threads}};
    ring_open(&runtime->unread);
    /* Nothing reaches these, and below them no count overflows. */
    dew_Limits *own = &runtime->context.limits;
    own->rounds = size_min(own->rounds, INT64_MAX / 2);
    runtime->memory_limit = runtime->library.budget.limit = own->memory = size_min(own->memory, LIMIT_ARRAY_BYTES);
    if (threads < 1 || threads > LIMIT_THREADS)
        return status_fail(status, "DEW_THREADS must be a whole number from 1 to the limit of %d, not '%.40s'",
                           LIMIT_THREADS, setting("DEW_THREADS"));
    Buffer folder = buffer_new(status);
    if (limits->forbidden & DEW_NO_FILES)
        buffer_put(&folder, "");
    else if (getenv("DEW_CACHE_DIR"))
        buffer_put(&folder, getenv("DEW_CACHE_DIR"));
    else if (setting("XDG_CACHE_HOME"))
        buffer_format(&folder, "%s/dew", setting("XDG_CACHE_HOME"));
    else if (setting("HOME"))
        buffer_format(&folder, "%s/.cache/dew", setting("HOME"));
    runtime_set_cache_folder(runtime, buffer_text(&folder), status);
    buffer_free(&folder);
    return status_ok(status);
}

/* Pending arrays let go of the others first, which an extra reference keeps from leaving the chain meanwhile. */
static void destroy_storages(Runtime *runtime) {
    for (Storage *storage = runtime->storages; storage; storage = storage->next) storage->references++;
    for (Storage *storage = runtime->storages; storage; storage = storage->next)
        if (storage->pending) pending_drop(storage->pending);
    while (runtime->storages) storage_destroy(runtime->storages);
}

void runtime_close(Runtime *runtime) {
    destroy_storages(runtime);
    fusions_forget(runtime);
    for (size_t i = 0; i < OWN_FORMULAS; i++) {
        if (runtime->formulas[i]) formula_free(runtime->formulas[i]);
        free(runtime->formulas[i]);
    }
    for (uint32_t i = 0; i < runtime->queues.count; i++) {
        Queue *queue = runtime->queues.items[i];
        cache_free(&queue->cache, queue->device);
        pool_free(&queue->pool, queue->device);
        queue->device->methods->close(queue->device);
        free(queue);
    }
    free(runtime->queues.items);
    free(runtime->context.cache_folder);
    library_free(&runtime->library);
    *runtime = (Runtime){0};
}

typedef struct {
    char name[24];
    Vendor vendor; /* VENDOR_COUNT for the CPU */
    bool simulated;
    int number;
} Address;

static bool parse_address(const char *name, Address *address, Status *status) {
    static const Address fixed[] = {{"cpu", VENDOR_COUNT, false, 0},
                                    {"sim-hip64", VENDOR_HIP, true, 0},
                                    {"sim-hip32", VENDOR_HIP, true, 1},
                                    {"sim-cuda", VENDOR_CUDA, true, 0}};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (!strcmp(name, fixed[i].name)) {
            *address = fixed[i];
            return true;
        }
    for (Vendor vendor = 0; vendor < VENDOR_COUNT; vendor++) {
        size_t size = strlen(vendor_names[vendor]);
        if (strncmp(name, vendor_names[vendor], size) != 0) continue;
        *address = (Address){.vendor = vendor,
                             .number = !name[size]         ? 0
                                       : name[size] == ':' ? small_number(name + size + 1)
                                                           : -1};
        snprintf(address->name, sizeof address->name, "%s:%d", vendor_names[vendor], address->number);
        if (address->number >= 0) return true;
    }
    return status_fail(
        status, "unknown device '%.40s' (the names are cpu, hip:N, cuda:N, sim-hip64, sim-hip32 and sim-cuda)", name);
}

static Device *open_device(Context *context, const Address *address, Status *status) {
    if (address->vendor == VENDOR_COUNT) return cpu_open(context, status);
    /* The simulator writes files, and loads machine code from them. */
    if (address->simulated && context->limits.forbidden & (DEW_NO_SIMULATOR | DEW_NO_FILES | DEW_NO_NATIVE_CODE)) {
        status_fail(status, "the host does not allow the simulator");
        return NULL;
    }
    Device *device = gpu_open(context, address->vendor, address->simulated, address->number, address->name, status);
    if (!device) status_append(status, ", so the device %s is absent", address->name);
    return device;
}

Queue *runtime_queue(Runtime *runtime, const char *name, Status *status) {
    Address address = {0};
    if (!parse_address(name, &address, status)) return NULL;
    for (uint32_t i = 0; i < runtime->queues.count; i++)
        if (!strcmp(runtime->queues.items[i]->device->name, address.name)) return runtime->queues.items[i];
    Queue *queue = LIST_RESERVE(runtime->queues, 1, status) ? NEW(Queue, 1, status) : NULL;
    if (!queue || !(queue->device = open_device(&runtime->context, &address, status))) {
        free(queue);
        return NULL;
    }
    queue->runtime = runtime;
    return runtime->queues.items[runtime->queues.count++] = queue;
}

Queue *runtime_gpu(Runtime *runtime, Vendor vendor, int number, Status *status) {
    char name[24];
    snprintf(name, sizeof name, "%s:%d", vendor_names[vendor], number);
    return runtime_queue(runtime, name, status);
}

/* The first discrete GPU that works, or else the first integrated one. */
static const char *default_device(Runtime *runtime) {
    const Device *integrated = NULL;
    for (Vendor vendor = 0; vendor < VENDOR_COUNT; vendor++) {
        Status absent;
        status_clear(&absent);
        for (int number = 0, count = gpu_count(vendor, &absent); number < count; number++) {
            status_clear(&absent);
            const Queue *queue = runtime_gpu(runtime, vendor, number, &absent);
            if (queue && !queue->device->is_integrated) return queue->device->name;
            if (queue && !integrated) integrated = queue->device;
        }
    }
    return integrated ? integrated->name : "cpu";
}

Queue *runtime_current(Runtime *runtime, Status *status) {
    if (runtime->current) return runtime->current;
    const char *named = setting("DEW_DEVICE");
    runtime->current = runtime_queue(runtime, named ? named : default_device(runtime), status);
    if (!runtime->current && named) status_append(status, " (DEW_DEVICE asks for it)");
    return runtime->current;
}

bool runtime_sync(Runtime *runtime, Status *status) {
    for (uint32_t i = 0; i < runtime->queues.count && status_ok(status); i++) {
        Device *device = runtime->queues.items[i]->device;
        device->methods->sync(device, status);
    }
    return status_ok(status);
}
