/* dew for host applications, in C or C++. It needs no Lua header, and the host links Lua itself.
 *
 *     dew_Array heights = {.data = buffer, .bytes = sizeof buffer, .type = "f32", .rank = 1, .shape = {1000}};
 *     if (dew_open(L, NULL) || dew_pusharray(L, &heights, NULL, NULL)) fail(lua_tostring(L, -1));
 *     lua_setglobal(L, "heights");
 *     lua_setglobal(L, "dew");
 *
 * Errors. The dew_ functions never raise. Like lua_pcall they return 0, or push a message and return Lua's code for
 * the error. Each needs three free slots on the stack, and all but dew_open need dew to be open in that Lua state.
 *
 * States. Each Lua state has its own devices, arrays and settings, and lua_close releases them all.
 *
 * Order. Work on the CPU is done when its call returns. Work on a GPU is queued on one stream for each device.
 *   - At first that stream is dew's own. Finish your work on shared memory before Lua uses it, and call dew_sync
 *     before you touch it again. dew_toarray and dew_todlpack wait likewise.
 *   - After dew_setstream it is yours. Your work on it and dew's then run in the order that they were queued, so
 *     neither side need wait, and dew_toarray and dew_todlpack do not.
 * Either way, dew has finished with lent memory by the time that it calls the release function or dew_revoke returns.
 *
 * Versions. A later dew keeps these structs' layouts, and takes new fields out of `reserved`. So start every struct
 * from zeros. A dew that is asked for something it does not know refuses. */
#ifndef DEW_H
#define DEW_H

#include <stddef.h>
#include <stdint.h>

#define DEW_VERSION "0.1.0"
#define DEW_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

struct lua_State;
struct DLManagedTensorVersioned;

/* Opening */

enum {
    DEW_NO_FILES = 1 << 0,     /* dew.load, dew.save, the disk cache, and compilers that could read or write files */
    DEW_NO_POINTERS = 1 << 1,  /* a:pointer() */
    DEW_NO_SIMULATOR = 1 << 2, /* the sim- devices, which run a C++ compiler and load what it makes */
    DEW_NO_KERNELS = 1 << 3,   /* hand-written kernels: any way to give a GPU compiler a script's own text */
    DEW_UNTRUSTED = 0xffff,    /* all of those, and whatever else of the kind a later dew has */

    DEW_NO_NATIVE_CODE = 1 << 16 /* the CPU interprets, and dew makes no executable pages */
};

/* What scripts cannot lift. Zero means no limit. */
typedef struct dew_Limits {
    uint64_t memory;     /* bytes in arrays and expressions, on all devices together. Lent memory does not count */
    uint64_t rounds;     /* of all the loops of one element, or of one eval. A call that needs more raises an error */
    uint32_t threads;    /* that the CPU device uses, in place of one for each processor */
    uint32_t forbidden;  /* DEW_NO_ flags */
    uint64_t operations; /* scalar ones, in the kernel of one call. They bound a GPU compiler's time and memory */
    uint64_t reserved[7];
} dew_Limits;

/* Opens dew, pushes the module, and has `require "dew"` give it too. `limits` may be NULL. If it is not, dew must not
 * be open yet. */
DEW_API int dew_open(struct lua_State *L, const dew_Limits *limits);

/* The usual lua_CFunction, for luaL_requiref or package.preload. It sets no limits, and lifts none. */
DEW_API int luaopen_dew(struct lua_State *L);

/* Arrays */

enum { DEW_MAX_RANK = 8 };
enum { DEW_READ_ONLY = 1 << 0 };

/* An element's components lie side by side: a vec3 is 12 bytes, a bool is one, and a matrix is its columns in turn.
 * Without strides the elements are packed, in row-major order. With them, one field of an array of structs is an array,
 * and dew never writes the bytes between its elements. */
typedef struct dew_Array {
    void *data;         /* the first element, on the device, aligned for one component */
    size_t bytes;       /* exactly what the type and the shape come to; with strides, what may be reached from `data` */
    const char *type;   /* as in Lua: "f32", "vec3", "u8" */
    const char *device; /* as in Lua: "cpu", "hip:0", "cuda:1". NULL means "cpu" */
    uint32_t flags;     /* DEW_READ_ONLY */
    uint32_t rank;
    size_t shape[DEW_MAX_RANK];
    const ptrdiff_t *strides; /* the bytes between neighbours along each axis, in multiples of a component; or NULL */
    uint64_t reserved[3];
} dew_Array;

/* It may be called inside a finalizer or lua_close, so it must not use the Lua state. */
typedef void (*dew_Release)(void *owner);

/* Lends your memory to Lua, and pushes it as an array. Nothing is copied. `release`, unless NULL, is called exactly
 * once: when the array and its views have been freed, collected or revoked, or before this returns if it fails. */
DEW_API int dew_pusharray(struct lua_State *L, const dew_Array *array, dew_Release release, void *owner);

/* Takes back all that was lent with this `data`, if any still is. Those arrays and their views then raise errors. */
DEW_API int dew_revoke(struct lua_State *L, const void *data);

/* Describes the array at `index`, and fails unless it is packed. Its `data` lasts until the array is freed, which a
 * script may do whenever it runs; dew_todlpack keeps it for longer. The strings last until lua_close. */
DEW_API int dew_toarray(struct lua_State *L, int index, dew_Array *array);

/* The same for any view. It fills in `strides`, and points the array's at them. They may be negative, and those
 * elements then lie before `data`. */
DEW_API int dew_tostrided(struct lua_State *L, int index, dew_Array *array, ptrdiff_t strides[DEW_MAX_RANK]);

/* DLPack 1 */

/* As dew_pusharray for a tensor of any strides, whose deleter is the `release`. With a NULL `type` the elements are
 * the tensor's numbers. With one such as "vec3", the tensor's last axis is their components. */
DEW_API int dew_pushdlpack(struct lua_State *L, struct DLManagedTensorVersioned *tensor, const char *type);

/* Shares the array at `index`. Its memory lasts until you call the tensor's deleter, which you may do on any thread,
 * and after lua_close. If that memory was lent, its release waits for the deleter too, even if it is revoked. */
DEW_API int dew_todlpack(struct lua_State *L, int index, struct DLManagedTensorVersioned **tensor);

/* Streams */

#define DEW_OWN_STREAM ((void *)0xffffffffffffffff)

/* Has a GPU's work queued on your hipStream_t or cudaStream_t, once its earlier work is done. NULL is the vendor's
 * default stream. The stream must last until lua_close, or until you set another or DEW_OWN_STREAM. */
DEW_API int dew_setstream(struct lua_State *L, const char *device, void *stream);

/* As dew.sync: waits for queued work on every device. */
DEW_API int dew_sync(struct lua_State *L);

#ifdef __cplusplus
}
#endif

#endif
