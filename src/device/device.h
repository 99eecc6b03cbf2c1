/* The interface behind which the CPU and the GPUs stand. A device belongs to one Lua state. It does its work
 * in the order of the calls, though perhaps after they return; only what gives data back waits. */
#ifndef DEW_DEVICE_DEVICE_H
#define DEW_DEVICE_DEVICE_H

#include "base/lattice.h"
#include "device/whole.h"
#include "dew.h"
#include "ir/kernel.h"

/* What a Lua state shares with all its devices. */
typedef struct {
    dew_Limits limits; /* the host's, which never change */
    unsigned threads;
    char *cache_folder; /* of compiled GPU kernels; empty for none */
    Poll poll;          /* asked on the calling thread alone */
    uint64_t compiles, cache_hits, launches;
} Context;

/* Where the outputs of a kernel with a pattern go. Only a flat scan's sink may be an input, and then exactly; but a
 * scatter reads everything before it writes, so its sinks may lie anywhere. */
typedef struct Collection Collection;
struct Collection {
    size_t outer, length, inner; /* the elements before, along and after the axis; with none, 1, all and 1 */
    size_t bins;                 /* the elements of each sink of a scatter */
    void *sinks[LIMIT_RESULTS];
    const Lattice *lattices; /* for each sink; only those of the sinks with a rank are set */
    size_t allowance;        /* the bytes that may be borrowed merely to go faster */
    /* Gives device memory that lasts until the launch's work is done, or NULL. A launch may ask once. */
    void *(*borrow)(Collection *collection, size_t bytes, Status *status);
    /* A filter has no sinks until it has counted what it keeps, and called this. */
    bool (*provide)(Collection *collection, size_t count, Status *status);
};

/* How many slots the hash table of a scatter's bins has; or 0 where a bin for each element of a sink is no worse. */
static inline size_t scatter_slots(const Kernel *kernel, size_t count, size_t bins) {
    if (kernel->deposits == MANY_DEPOSITS) return 0;
    size_t values = count * size_max(kernel->deposits, 1);
    return bins > 8 * values + 4096 ? 2 * values : 0;
}

typedef struct {
    void *const *arrays; /* where each of the kernel's has the offset 0 */
    const Scalar *uniforms;
    size_t count;           /* at least 1, unless an axis with no elements is reduced */
    const Axes *axes;       /* of the traversal */
    size_t pitch;           /* from an element to the next along the axis where a transposed array is dense; or 0 */
    bool is_in_place;       /* an element may be stored over what it has loaded; never over what another loads */
    Accumulator *totals;    /* what a reduction merges into, one for each fold */
    Collection *collection; /* for a kernel with a pattern, whose written arrays are NULL */
} Launch;

/* Who is to free some memory. */
typedef struct {
    void (*release)(void *argument); /* or NULL */
    void *argument;
} Owner;

typedef struct Device Device;

typedef struct {
    void (*close)(Device *device);
    bool (*allocate)(Device *device, size_t bytes, void **memory, Status *status);
    void (*release)(Device *device, void *memory, size_t bytes);
    bool (*upload)(Device *device, void *to, const void *from, size_t bytes, Status *status);
    bool (*download)(Device *device, void *to, const void *from, size_t bytes, Status *status);
    bool (*copy)(Device *device, void *to, const void *from, size_t bytes, Status *status);
    bool (*zero)(Device *device, void *to, size_t bytes, Status *status);
    bool (*sync)(Device *device, Status *status);
    /* The compiled kernel keeps no pointer into `kernel`, which each launch is given again. */
    bool (*compile)(Device *device, const Kernel *kernel, void **compiled, Status *status);
    void (*discard)(Device *device, void *compiled);
    bool (*launch)(Device *device, const Kernel *kernel, void *compiled, const Launch *launch, Status *status);
    /* Gives allocated memory an owner, which outlives the device and works on any thread. */
    bool (*disown)(Device *device, void *memory, size_t bytes, Owner *owner, Status *status);
    bool (*sort)(Device *device, const Sorting *sorting, Status *status);
    /* Opens the library for the next. False with no failure if there is none, and kernels must do its work. */
    bool (*can_multiply)(Device *device, Status *status);
    bool (*multiply)(Device *device, const Multiplication *multiplication, Status *status);
} DeviceMethods;

struct Device {
    const DeviceMethods *methods;
    Context *context;
    const char *backend;
    char name[24], model[128], arch[64];
    int warp_size; /* 1 on the CPU */
    size_t memory;
    bool is_host;       /* its memory can be read and written directly */
    bool fuses;         /* it has a fused multiply-add */
    bool guards;        /* it catches a write past an allocation, which must then be no longer than was asked */
    bool is_integrated; /* a GPU that shares the processor's memory */
    bool on_host_stream;
    int number; /* the vendor's */
};

/* From this size an array on the CPU has pages of its own, which go back to the system with it. */
enum { LEAST_MAPPED_BYTES = 64 << 10 };

Device *cpu_open(Context *context, Status *status);
/* These need LAPACK. The first takes a square system, and gives false with no failure if it is singular. */
bool cpu_solve(Device *device, const System *system, Status *status);
bool cpu_fit(Device *device, const System *system, Status *status);
/* How many processors this process may use. */
unsigned cpu_count(void);
/* Returns the free pages of the C library's heap to the system. */
void heap_trim(void);

typedef enum { VENDOR_HIP, VENDOR_CUDA, VENDOR_COUNT } Vendor;
extern const char *const vendor_names[VENDOR_COUNT];

/* How many GPUs a vendor has here. With none, the status says why. */
int gpu_count(Vendor vendor, Status *status);
/* Fails too if no compiler works for it. */
Device *gpu_open(Context *context, Vendor vendor, bool simulated, int number, const char *name, Status *status);
/* Waits for earlier work, and changes the stream even if that work has failed. */
bool gpu_set_stream(Device *device, void *stream, Status *status);

/* It decides the compiler's options. Only dew's own kernels keep it from fusing multiplies and adds. */
typedef enum { SOURCE_KERNEL, SOURCE_MODULE, SOURCE_OTHER, SOURCE_KINDS } SourceKind;

/* Compiles source with a vendor's real compiler, which needs no GPU. */
bool gpu_compile(Vendor vendor, const char *source, SourceKind kind, const char *arch, Buffer *code, Status *status);

#endif
