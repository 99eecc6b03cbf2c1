// Streams, and the copies and fills that go through them. A null stream is the device's default one.

#ifndef DEW_SIM_STREAM_H
#define DEW_SIM_STREAM_H

#include "device.h"

#include <stdint.h>

struct stream;

enum status stream_create(const struct device *device, unsigned flags, struct stream **stream);
enum status stream_destroy(const struct device *device, struct stream *stream);
enum status stream_check(const struct device *device, const struct stream *stream);
enum status stream_synchronize(const struct device *device, struct stream *stream);
// A synchronization that fails on request: the downloads that it waited for never arrive.
enum status stream_abandon(const struct device *device, struct stream *stream);

enum status stream_upload(const struct device *device, struct stream *stream, uintptr_t to, const void *from,
                          size_t size);
enum status stream_download(const struct device *device, struct stream *stream, void *to, uintptr_t from, size_t size);
enum status stream_copy(const struct device *device, struct stream *stream, uintptr_t to, uintptr_t from, size_t size);
enum status stream_fill(const struct device *device, struct stream *stream, uintptr_t to, unsigned char value,
                        size_t size);

#endif
