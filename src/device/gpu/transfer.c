/* Copies between the host and a GPU. Only pinned memory moves at the speed of the bus, so the bytes go in pieces
 * through the two halves of a pinned buffer: while the GPU works on one, the host copies the other. One core copies
 * more slowly than the bus does, so the workers share a large piece. */
#include <string.h>

#include "device/cpu/workers.h"
#include "device/gpu/gpu.h"

enum {
    SMALLEST_PIECE = 128 << 10,
    LARGEST_PIECE = 16 << 20, /* the wait between pieces then costs a few per cent */
    LEAST_PIECES = 4,         /* of a transfer between those sizes, so that most of it overlaps */
    THREAD_SHARE = 1 << 20,
};

typedef struct {
    char *to;
    const char *from;
    size_t bytes;
} Copy;

static void copy_share(void *job, unsigned worker, size_t share) {
    const Copy *copy = job;
    size_t start = share * THREAD_SHARE;
    (void)worker;
    memcpy(copy->to + start, copy->from + start, size_min(THREAD_SHARE, copy->bytes - start));
}

static bool do_nothing(void *job) {
    (void)job;
    return false;
}

static bool copy_on_host(const Gpu *gpu, Copy copy, Status *status) {
    size_t shares = size_divide_up(copy.bytes, THREAD_SHARE);
    unsigned threads = (unsigned)size_min(gpu->device.context->threads, shares);
    return workers_run(copy_share, do_nothing, &copy, shares, threads, status);
}

/* A transfer, cut into pieces. */
typedef struct {
    size_t bytes, piece_bytes, count;
    char *staging;
} Pieces;

static size_t piece_start(const Pieces *pieces, size_t i) { return i * pieces->piece_bytes; }
static size_t piece_size(const Pieces *pieces, size_t i) {
    return size_min(pieces->piece_bytes, pieces->bytes - piece_start(pieces, i));
}
static char *piece_staging(const Pieces *pieces, size_t i) { return pieces->staging + i % 2 * pieces->piece_bytes; }

/* Every transfer has waited for its last piece, so the buffer is not in use. */
static bool reserve_staging(Gpu *gpu, size_t bytes, Status *status) {
    if (bytes <= gpu->staging.bytes) return true;
    void *old = gpu->staging.memory, *memory = NULL;
    gpu->staging = (Scratch){0};
    if (old && !GPU_CALL(gpu, status, release_pinned, old)) return false;
    if (!GPU_CALL(gpu, status, allocate_pinned, &memory, bytes, 0)) return false;
    gpu->staging = (Scratch){memory, bytes};
    return true;
}

static bool cut(Gpu *gpu, size_t bytes, Pieces *pieces, Status *status) {
    size_t piece = SMALLEST_PIECE;
    while (piece < LARGEST_PIECE && 2 * piece * LEAST_PIECES <= bytes) piece *= 2;
    if (!reserve_staging(gpu, 2 * piece, status)) return false;
    *pieces = (Pieces){
        .bytes = bytes, .piece_bytes = piece, .count = size_divide_up(bytes, piece), .staging = gpu->staging.memory};
    return true;
}

bool gpu_upload(Gpu *gpu, void *to, const void *from, size_t bytes, Status *status) {
    Pieces pieces;
    if (!cut(gpu, bytes, &pieces, status)) return false;
    for (size_t i = 0; i < pieces.count; i++) {
        size_t start = piece_start(&pieces, i), size = piece_size(&pieces, i);
        char *staging = piece_staging(&pieces, i);
        if (!copy_on_host(gpu, (Copy){staging, (const char *)from + start, size}, status)) return false;
        /* This frees the other half, for the next piece. */
        if (i > 0 && !GPU_CALL(gpu, status, sync, gpu->stream)) return false;
        if (!GPU_CALL(gpu, status, upload, (char *)to + start, staging, size, gpu->stream)) return false;
    }
    return GPU_CALL(gpu, status, sync, gpu->stream);
}

static bool fetch_piece(Gpu *gpu, const Pieces *pieces, size_t i, const char *from, Status *status) {
    if (i == pieces->count) return true;
    return GPU_CALL(gpu, status, download, piece_staging(pieces, i), from + piece_start(pieces, i),
                    piece_size(pieces, i), gpu->stream);
}

bool gpu_download(Gpu *gpu, void *to, const void *from, size_t bytes, Status *status) {
    Pieces pieces;
    if (!cut(gpu, bytes, &pieces, status) || !fetch_piece(gpu, &pieces, 0, from, status)) return false;
    for (size_t i = 0; i < pieces.count; i++) {
        if (!GPU_CALL(gpu, status, sync, gpu->stream) || !fetch_piece(gpu, &pieces, i + 1, from, status)) return false;
        Copy copy = {(char *)to + piece_start(&pieces, i), piece_staging(&pieces, i), piece_size(&pieces, i)};
        if (!copy_on_host(gpu, copy, status)) return false;
    }
    return true;
}
