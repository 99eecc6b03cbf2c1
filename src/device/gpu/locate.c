/* The order is the loader's: what is loaded already, LD_LIBRARY_PATH, ldconfig's cache, the system's folders. */
#include "device/gpu/locate.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char in_this_library = 0;

static bool read_header(const char *file, ElfW(Ehdr) * header) {
    int descriptor = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return false;
    bool whole = read(descriptor, header, sizeof *header) == sizeof *header;
    close(descriptor);
    return whole;
}

static bool is_for_this_machine(const ElfW(Ehdr) * header) {
    Dl_info own;
    if (!dladdr(&in_this_library, &own)) return false;
    const ElfW(Ehdr) *ours = own.dli_fbase;
    return !memcmp(header->e_ident, ours->e_ident, EI_VERSION) && header->e_machine == ours->e_machine;
}

/* The table of sections comes last, so a file that was cut short lacks it. */
bool library_is_whole(const char *file) {
    ElfW(Ehdr) header;
    struct stat facts;
    if (!read_header(file, &header) || !is_for_this_machine(&header) || stat(file, &facts)) return false;
    return header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize <= (uint64_t)facts.st_size;
}

/* Links stay as they are, since a library finds its companions beside the name that it was opened by. */
static bool make_absolute(const char *file, char path[PATH_MAX]) {
    return *file == '/' ? snprintf(path, PATH_MAX, "%s", file) < PATH_MAX : realpath(file, path) != NULL;
}

static bool take(const char *file, char path[PATH_MAX]) {
    ElfW(Ehdr) header;
    return read_header(file, &header) && is_for_this_machine(&header) && make_absolute(file, path);
}

static bool take_from(const char *folder, size_t size, const char *name, char path[PATH_MAX]) {
    char file[PATH_MAX];
    return size && snprintf(file, sizeof file, "%.*s/%s", (int)size, folder, name) < PATH_MAX && take(file, path);
}

bool locate_open_library(void *library, char path[PATH_MAX]) {
    struct link_map *map;
    return !dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) && make_absolute(map->l_name, path);
}

bool locate_loaded_library(const char *name, char path[PATH_MAX]) {
    void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    bool found = library && locate_open_library(library, path);
    if (library) dlclose(library);
    return found;
}

static bool in_library_path(const char *name, char path[PATH_MAX]) {
    const char *folder = getauxval(AT_SECURE) ? NULL : getenv("LD_LIBRARY_PATH");
    for (size_t size; folder && *folder; folder += size + (folder[size] != '\0')) {
        size = strcspn(folder, ":;");
        if (take_from(folder, size, name, path)) return true;
    }
    return false;
}

typedef struct {
    char magic[20];
    uint32_t count, unused[6];
} CacheHeader;

typedef struct {
    uint32_t flags, name, file, unused; /* the strings are offsets from the header */
    uint64_t capabilities;
} CacheRow;

static bool search_cache(const char *bytes, size_t size, const char *name, char path[PATH_MAX]) {
    CacheHeader header;
    const char *start = memmem(bytes, size, "glibc-ld.so.cache1.1", sizeof header.magic);
    size_t left = start ? size - (size_t)(start - bytes) : 0;
    if (left < sizeof header) return false;
    memcpy(&header, start, sizeof header);
    for (size_t i = 0; i < header.count && sizeof header + (i + 1) * sizeof(CacheRow) <= left; i++) {
        CacheRow row;
        memcpy(&row, start + sizeof header + i * sizeof row, sizeof row);
        if (!row.capabilities && row.name + strlen(name) < left && !strcmp(start + row.name, name) && row.file < left &&
            memchr(start + row.file, '\0', left - row.file) && take(start + row.file, path))
            return true;
    }
    return false;
}

static bool in_loader_cache(const char *name, char path[PATH_MAX]) {
    struct stat facts;
    int descriptor = open("/etc/ld.so.cache", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    size_t size = fstat(descriptor, &facts) ? 0 : (size_t)facts.st_size;
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED) return false;
    bool found = search_cache(bytes, size, name, path);
    munmap(bytes, size);
    return found;
}

/* These are the program's run path, and then the system's. */
static bool in_loader_folders(const char *name, char path[PATH_MAX]) {
    bool found = false;
#ifdef __GLIBC__
    Dl_serinfo needed, *folders = NULL;
    void *program = dlopen(NULL, RTLD_LAZY);
    if (!program) return false;
    if (!dlinfo(program, RTLD_DI_SERINFOSIZE, &needed) && (folders = malloc(needed.dls_size + sizeof needed))) {
        *folders = needed;
        const Dl_serpath *list = folders->dls_serpath;
        for (unsigned i = 0, count = dlinfo(program, RTLD_DI_SERINFO, folders) ? 0 : needed.dls_cnt; i < count; i++)
            if ((found = take_from(list[i].dls_name, strlen(list[i].dls_name), name, path))) break;
    }
    free(folders);
    dlclose(program);
#else
    (void)name, (void)path;
#endif
    return found;
}

bool locate_library(const char *name, char path[PATH_MAX]) {
    if (strchr(name, '/')) return take(name, path);
    return locate_loaded_library(name, path) || in_library_path(name, path) || in_loader_cache(name, path) ||
           in_loader_folders(name, path);
}
