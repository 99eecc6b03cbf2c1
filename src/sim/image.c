// The format of a code object, and the rules for which devices accept it.

#include "image.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "dew-sim code 4"

struct header {
    char magic[16];
    char architecture[ARCHITECTURE_SIZE];
    uint64_t size, library_hash;
    uint64_t header_hash; // of the fields above, so that a damaged size is never believed
};

// FNV-1a. Loading a damaged library could crash the host.
static uint64_t hash(const void *bytes, size_t size) {
    uint64_t sum = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++) sum = (sum ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return sum;
}

char *image_pack(const char *architecture, const char *library, size_t library_size, size_t *size) {
    struct header header = {.magic = MAGIC, .size = library_size, .library_hash = hash(library, library_size)};
    snprintf(header.architecture, sizeof header.architecture, "%s", architecture);
    header.header_hash = hash(&header, offsetof(struct header, header_hash));
    *size = sizeof header + library_size;
    char *image = malloc(*size);
    if (!image) return NULL;
    memcpy(image, &header, sizeof header);
    memcpy(image + sizeof header, library, library_size);
    return image;
}

static bool runs_on(const struct device *device, const char *architecture) {
    // PTX suits its own generation and all later ones.
    if (strncmp(architecture, "compute_", 8) == 0)
        return device->vendor == CUDA && strtol(architecture + 8, NULL, 10) <= device->major * 10 + device->minor;

    // The processor must match. A feature such as ":xnack-" must too, but may be left out.
    size_t length = strcspn(architecture, ":");
    if (length != strcspn(device->architecture, ":")) return false;
    if (strncmp(architecture, device->architecture, length) != 0) return false;
    for (const char *feature = architecture + length; *feature; feature += length) {
        length = 1 + strcspn(feature + 1, ":");
        if (!memmem(device->architecture, strlen(device->architecture), feature, length)) return false;
    }
    return true;
}

enum status image_unpack(const struct device *device, const char *image, const char **library, size_t *size) {
    if (strncmp(image, MAGIC, sizeof MAGIC) != 0) return fail(INVALID_IMAGE, "this simulator did not compile it");
    struct header header;
    memcpy(&header, image, sizeof header);
    *library = image + sizeof header;
    *size = header.size;
    if (header.header_hash != hash(&header, offsetof(struct header, header_hash)) ||
        header.library_hash != hash(*library, *size))
        return fail(INVALID_IMAGE, "it is damaged");
    if (!runs_on(device, header.architecture))
        return fail(NO_BINARY_FOR_GPU, "it was compiled for %s, not %s", header.architecture, device->architecture);
    return SUCCESS;
}
