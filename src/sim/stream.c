// Work on a stream is done at once. The exception is the last step of a download: its bytes wait in the
// stream until it is synchronized, so that a caller who forgets to do that sees none of them.

#include "stream.h"
#include "handle.h"
#include "memory.h"

#include <stdlib.h>
#include <string.h>

struct download {
    struct download *next;
    void *to;
    size_t size;
    unsigned char bytes[];
};

struct stream {
    struct handle handle;
    struct download *first, *last;
};

static struct stream *or_default(const struct device *device, struct stream *stream) {
    static struct stream defaults[DEVICE_COUNT];
    return stream ? stream : &defaults[device - devices];
}

static void drain(struct stream *stream, bool deliver) {
    while (stream->first) {
        struct download *download = stream->first;
        stream->first = download->next;
        if (deliver) memcpy(download->to, download->bytes, download->size);
        free(download);
    }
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
    if (!status) drain(or_default(device, stream), true);
    return status;
}

enum status stream_abandon(const struct device *device, struct stream *stream) {
    if (!stream_check(device, stream)) drain(or_default(device, stream), false);
    return fail_on_request(UNKNOWN_ERROR);
}

static enum status check_host(const void *pointer) {
    if (pointer && !memory_owns((uintptr_t)pointer)) return SUCCESS;
    return fail(INVALID_VALUE, "%p is not host memory", pointer);
}

enum status stream_upload(const struct device *device, struct stream *stream, uintptr_t to, const void *from,
                          size_t size) {
    void *target;
    enum status status = stream_check(device, stream);
    if (status || size == 0) return status;
    if ((status = check_host(from)) || (status = memory_open_range(device, to, size, &target))) return status;
    memcpy(target, from, size);
    return memory_close();
}

static enum status enqueue(struct stream *stream, void *to, const void *from, size_t size) {
    struct download *download = malloc(sizeof *download + size);
    if (!download) return fail(OUT_OF_MEMORY, "the host has no room to stage %zu bytes", size);
    *download = (struct download){.to = to, .size = size};
    memcpy(download->bytes, from, size);
    *(stream->first ? &stream->last->next : &stream->first) = download;
    stream->last = download;
    return SUCCESS;
}

enum status stream_download(const struct device *device, struct stream *stream, void *to, uintptr_t from, size_t size) {
    void *source;
    enum status status = stream_check(device, stream);
    if (status || size == 0) return status;
    if ((status = check_host(to)) || (status = memory_open_range(device, from, size, &source))) return status;
    status = enqueue(or_default(device, stream), to, source, size);
    memory_close();
    return status;
}

enum status stream_copy(const struct device *device, struct stream *stream, uintptr_t to, uintptr_t from, size_t size) {
    void *target, *source;
    enum status status = stream_check(device, stream);
    if (status || size == 0) return status;
    if ((to < from ? from - to : to - from) < size) return fail(INVALID_VALUE, "the two ranges overlap");
    status = memory_open_range(device, to, size, &target);
    if (!status) status = memory_open_range(device, from, size, &source);
    if (!status) memcpy(target, source, size);
    memory_close();
    return status;
}

enum status stream_fill(const struct device *device, struct stream *stream, uintptr_t to, unsigned char value,
                        size_t size) {
    void *target;
    enum status status = stream_check(device, stream);
    if (status || size == 0) return status;
    if ((status = memory_open_range(device, to, size, &target))) return status;
    memset(target, value, size);
    return memory_close();
}
