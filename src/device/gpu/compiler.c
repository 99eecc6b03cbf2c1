/* Runs hipRTC or NVRTC on a text. */
#include <stdio.h>
#include <string.h>

#include "device/gpu/vendor.h"

typedef struct {
    const Compiler *compiler;
    const VendorMethods *methods;
    const char *whose; /* the device or the architecture, for messages */
    void *program;
    Status *status;
} Run;

#define CALL(run, field, ...) check(run, (run)->compiler->field.name, (run)->compiler->field.call(__VA_ARGS__))

static bool check(const Run *run, const char *call, int code) {
    return !code || status_fail(run->status, "%s failed for %s: %s (code %d)", call, run->whose,
                                run->methods->compiler_error(run->compiler, code), code);
}

static void append_log(const Run *run) {
    size_t size = 0;
    char *log = CALL(run, log_size, run->program, &size) && size > 1 ? calloc(size + 1, 1) : NULL;
    if (log && CALL(run, log, run->program, log)) status_append(run->status, "\n%s", log);
    free(log);
}

static void fetch_code(const Run *run, bool ptx, Buffer *code) {
    size_t size = 0;
    if (!(ptx ? CALL(run, nvrtcGetPTXSize, run->program, &size) : CALL(run, code_size, run->program, &size))) return;
    char *room = buffer_extend(code, size);
    if (room) (void)(ptx ? CALL(run, nvrtcGetPTX, run->program, room) : CALL(run, code, run->program, room));
}

bool compiler_run(const Compiler *compiler, const char *source, const char *arch, SourceKind kind, const char *whose,
                  Buffer *code, Status *status) {
    Vendor vendor = compiler->vendor;
    Run run = {compiler, vendor_methods(vendor), whose, NULL, status};
    char arch_option[128];
    snprintf(arch_option, sizeof arch_option, "%s%s", run.methods->arch_option, arch);
    const char *options[] = {arch_option, run.methods->options[kind]};
    if (!CALL(&run, create, &run.program, source, vendor == VENDOR_HIP ? "kernel.hip" : "kernel.cu", 0, NULL, NULL))
        return false;
    if (CALL(&run, compile, run.program, *options[1] ? 2 : 1, options))
        fetch_code(&run, !strncmp(arch, "compute_", strlen("compute_")), code);
    else
        append_log(&run);
    CALL(&run, destroy, &run.program);
    return status_ok(status);
}
