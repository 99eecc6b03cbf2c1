#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/quota.h"

enum { MOST_LINKS = 40 };

static bool fail_with(int error, Status *status) {
    char text[128];
    return status_fail(status, "%s", strerror_r(error, text, sizeof text));
}

static bool check_regular(const struct stat *facts, Status *status) {
    if (S_ISDIR(facts->st_mode)) return fail_with(EISDIR, status);
    return S_ISREG(facts->st_mode) || status_fail(status, "it is not a regular file");
}

bool input_open(InputFile *file, const char *path, Status *status) {
    /* Without O_NONBLOCK a pipe would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return fail_with(errno, status);
    struct stat facts;
    *file = (InputFile){0};
    if (!fstat(descriptor, &facts) && check_regular(&facts, status) && (file->stream = fdopen(descriptor, "rb"))) {
        file->size = (size_t)facts.st_size;
        return true;
    }
    fail_with(errno, status);
    close(descriptor);
    return false;
}

bool input_read(InputFile *file, void *bytes, size_t size, Status *status) {
    if (file->read) return file->read(file->member, bytes, size, status);
    if (fread(bytes, 1, size, file->stream) == size) return true;
    return ferror(file->stream) ? fail_with(errno, status) : status_fail(status, "the file is cut short");
}

bool input_seek(InputFile *file, size_t offset, Status *status) {
    return !fseeko(file->stream, (off_t)offset, SEEK_SET) || fail_with(errno, status);
}

static int folder_size(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* A rename would replace a link itself. The file at the end need not exist. */
static bool follow_links(char path[PATH_MAX], Status *status) {
    for (int i = 0; i < MOST_LINKS; i++) {
        char target[PATH_MAX];
        ssize_t size = readlink(path, target, sizeof target);
        if (size <= 0) return true;
        int kept = *target == '/' ? 0 : folder_size(path);
        if (kept + size >= PATH_MAX) return fail_with(ENAMETOOLONG, status);
        memcpy(path + kept, target, (size_t)size);
        path[kept + size] = 0;
    }
    return fail_with(ELOOP, status);
}

/* Unlike mkstemp, this lets the umask decide a new file's permissions. */
static int create_draft(OutputFile *file, mode_t mode) {
    for (unsigned attempt = 0;; attempt++) {
        if (snprintf(file->draft, PATH_MAX, "%.*s.dew-%d-%u.tmp", folder_size(file->path), file->path, (int)getpid(),
                     attempt) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        int descriptor = open(file->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0 || errno != EEXIST) return descriptor;
    }
}

bool output_open(OutputFile *file, const char *path, Status *status) {
    if (snprintf(file->path, PATH_MAX, "%s", path) >= PATH_MAX) return fail_with(ENAMETOOLONG, status);
    if (!follow_links(file->path, status)) return false;
    struct stat old;
    bool replaces = !stat(file->path, &old);
    if (replaces && !check_regular(&old, status)) return false;
    if (replaces && faccessat(AT_FDCWD, file->path, W_OK, AT_EACCESS)) return fail_with(errno, status);
    int descriptor = create_draft(file, replaces ? old.st_mode & 0777 : 0666);
    if (descriptor < 0) return fail_with(errno, status);
    if (replaces) fchmod(descriptor, old.st_mode & 0777); /* not every file system has permissions */
    file->offset = 0;
    file->most = largest_file_size();
    if ((file->stream = fdopen(descriptor, "wb"))) return true;
    fail_with(errno, status);
    close(descriptor);
    unlink(file->draft);
    return false;
}

bool output_write(OutputFile *file, const void *bytes, size_t size, Status *status) {
    if (size > file->most - file->offset) return fail_with(EFBIG, status);
    file->offset += size;
    return fwrite(bytes, 1, size, file->stream) == size || fail_with(errno, status);
}

bool output_seek(OutputFile *file, size_t offset, Status *status) {
    if (offset > file->most) return fail_with(EFBIG, status);
    file->offset = offset;
    return !fseeko(file->stream, (off_t)offset, SEEK_SET) || fail_with(errno, status);
}

bool output_close(OutputFile *file, Status *status) {
    /* Otherwise a crash could leave the new name on the disk without its bytes. */
    if (status_ok(status) && (fflush(file->stream) || fsync(fileno(file->stream)))) fail_with(errno, status);
    if (fclose(file->stream)) fail_with(errno, status);
    if (status_ok(status) && rename(file->draft, file->path)) fail_with(errno, status);
    if (!status_ok(status)) unlink(file->draft);
    return status_ok(status);
}
