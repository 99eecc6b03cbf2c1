// Work on a stream is done at once. The exception is the last step of a download: its bytes wait in the
// stream until it is synchronized, so that a caller who forgets to do that sees none of them. The bytes of an
// upload from pinned memory wait there too, to show whether the host has changed them too soon.

#include "stream.h"
#include "handle.h"
#include "memory.h"
#include "module.h"
#include "pinned.h"

#include <stdlib.h>
#include <string.h>

struct transfer {
    struct transfer *next;
    void *to;              // of a download
    const void *from;      // of an upload
    struct pinned *pinned; // that holds either, or null
    size_t size;
    unsigned char bytes[];
};

struct stream {
    struct handle handle;
    struct transfer *first, *last;
};

static struct stream *or_default(const struct device *device, struct stream *stream) {
    static struct stream defaults[DEVICE_COUNT];
    return stream ? stream : &defaults[device - devices];
}

static enum status drain(struct stream *stream, bool deliver) {
    enum status status = SUCCESS;
    while (stream->first) {
        struct transfer *transfer = stream->first;
        stream->first = transfer->next;
        if (deliver && transfer->to) memcpy(transfer->to, transfer->bytes, transfer->size);
        if (deliver && transfer->from && memcmp(transfer->from, transfer->bytes, transfer->size) != 0)
            status = fail(INVALID_VALUE, "the host changed pinned memory before its upload had been waited for");
        if (transfer->pinned) transfer->pinned->copies--;
        free(transfer);
    }
    return status;
}

// Keeps a copy of `bytes` for the transfer.
static enum status enqueue(struct stream *stream, struct transfer wanted, const void *bytes) {
    struct transfer *transfer = malloc(sizeof *transfer + wanted.size);
    if (!transfer) return fail(OUT_OF_MEMORY, "the host has no room to stage %zu bytes", wanted.size);
    *transfer = wanted;
    memcpy(transfer->bytes, bytes, wanted.size);
    if (transfer->pinned) transfer->pinned->copies++;
    *(stream->first ? &stream->last->next : &stream->first) = transfer;
    stream->last = transfer;
    return SUCCESS;
}

enum status stream_create(const struct device *device, unsigned flags, struct stream **stream) {
    enum { NON_BLOCKING = 1 };
    if (!stream) return fail(INVALID_VALUE, "nowhere to put the stream");
    if (flags > NON_BLOCKING) return fail(INVALID_VALUE, "unknown stream flags %#x", flags);
    *stream = handle_new(STREAM, device, sizeof **stream);
    return *stream ? SUCCESS : OUT_OF_MEMORY;
}

enum status stream_destroy(const struct device *device, struct stream *stream) {
    enum status status = handle_check(stream, STREAM, device);
    if (status) return status;
    drain(stream, true);
    handle_free(stream);
    return SUCCESS;
}

enum status stream_check(const struct device *device, const struct stream *stream) {
    return stream ? handle_check(stream, STREAM, device) : SUCCESS;
}

enum status stream_synchronize(const struct device *device, struct stream *stream) {
    enum status status = stream_check(device, stream);
    return status ? status : drain(or_default(device, stream), true);
}

enum status stream_abandon(const struct device *device, struct stream *stream) {
    if (!stream_check(device, stream)) drain(or_default(device, stream), false);
    return fail_on_request(UNKNOWN_ERROR);
}

static enum status open_range(const struct device *device, uintptr_t address, size_t size, void **data) {
    *data = module_find_bytes(device, address, size);
    return *data ? SUCCESS : memory_open_range(device, address, size, data);
}

static enum status check_host(const void *pointer, size_t size) {
    if (!pointer || memory_owns((uintptr_t)pointer)) return fail(INVALID_VALUE, "%p is not host memory", pointer);
    const struct pinned *pinned = pinned_find(pointer);
    if (pinned && size > pinned->size - ((const unsigned char *)pointer - pinned->bytes))
        return fail(INVALID_VALUE, "%zu bytes overrun pinned memory of %zu", size, pinned->size);
    return SUCCESS;
}

enum status stream_upload(const struct device *device, struct stream *stream, uintptr_t to, const void *from,
                          size_t size) {
    void *target;
    enum status status = stream_check(device, stream);
    if (status || size == 0) return status;
    if ((status = check_host(from, size)) || (status = open_range(device, to, size, &target))) return status;
    memcpy(target, from, size);
    status = memory_close();
    struct transfer upload = {.from = from, .pinned = pinned_find(from), .size = size};
    return status || !upload.pinned ? status : enqueue(or_default(device, stream), upload, from);
}

enum status stream_download(const struct device *device, struct stream *stream, void *to, uintptr_t from, size_t size) {
    void *source;
    enum status status = stream_check(device, stream);
    if (status || size == 0) return status;
    if ((status = check_host(to, size)) || (status = open_range(device, from, size, &source))) return status;
    struct transfer download = {.to = to, .pinned = pinned_find(to), .size = size};
    status = enqueue(or_default(device, stream), download, source);
    memory_close();
    return status;
}

enum status stream_copy(const struct device *device, struct stream *stream, uintptr_t to, uintptr_t from, size_t size) {
    void *target, *source;
    enum status status = stream_check(device, stream);
    if (status || size == 0) return status;
    if ((to < from ? from - to : to - from) < size) return fail(INVALID_VALUE, "the two ranges overlap");
    status = open_range(device, to, size, &target);
    if (!status) status = open_range(device, from, size, &source);
    if (!status) memcpy(target, source, size);
    memory_close();
    return status;
}

enum status stream_fill(const struct device *device, struct stream *stream, uintptr_t to, unsigned char value,
                        size_t size) {
    void *target;
    enum status status = stream_check(device, stream);
    if (status || size == 0) return status;
    if ((status = open_range(device, to, size, &target))) return status;
    memset(target, value, size);
    return memory_close();
}
