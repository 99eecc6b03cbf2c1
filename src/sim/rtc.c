// The entry points of hipRTC and NVRTC, which differ in little but their prefix, and comgr's list of
// the processors that hipRTC knows.

#include "compiler.h"
#include "handle.h"
#include "image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ISA_PREFIX "amdgcn-amd-amdhsa--"

// Both libraries number these alike.
enum result {
    RTC_SUCCESS = 0,
    RTC_OUT_OF_MEMORY = 1,
    RTC_INVALID_INPUT = 3,
    RTC_INVALID_PROGRAM = 4,
    RTC_INVALID_OPTION = 5,
    RTC_COMPILATION = 6,
    RTC_INTERNAL_ERROR = 11,
};

enum comgr_status { COMGR_SUCCESS, COMGR_ERROR, COMGR_INVALID_ARGUMENT };

enum output { LOG, CODE, CUBIN };

struct program {
    struct handle handle;
    char *name, *text;
    char architecture[ARCHITECTURE_SIZE];
    struct compilation compiled;
};

static const char *const isa_names[] = {ISA_PREFIX "gfx906", ISA_PREFIX "gfx908", ISA_PREFIX "gfx90a",
                                        ISA_PREFIX "gfx1030"};
static const int cuda_architectures[] = {75, 80, 86, 89, 90};

// Options that change nothing here: the host's compiler never contracts, and picks its own level.
static const char *const idle_options[][4] = {
    [HIP] = {"-ffp-contract=off", "-O3", "-std=c++17"},
    [CUDA] = {"--fmad=false", "-fmad=false", "-std=c++17", "-default-device"},
};

static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool is_known(enum vendor vendor, const char *architecture) {
    char name[ARCHITECTURE_SIZE + sizeof ISA_PREFIX];
    if (strlen(architecture) >= ARCHITECTURE_SIZE) return false;
    if (vendor == HIP) {
        snprintf(name, sizeof name, ISA_PREFIX "%.*s", (int)strcspn(architecture, ":"), architecture);
        for (size_t i = 0; i < COUNT(isa_names); i++)
            if (strcmp(name, isa_names[i]) == 0) return true;
        return false;
    }
    for (size_t i = 0; i < COUNT(cuda_architectures); i++) {
        snprintf(name, sizeof name, after(architecture, "sm_") ? "sm_%d" : "compute_%d", cuda_architectures[i]);
        if (strcmp(name, architecture) == 0) return true;
    }
    return false;
}

static bool apply_option(enum vendor vendor, const char *option, const char **architecture) {
    for (size_t i = 0; i < COUNT(idle_options[vendor]); i++)
        if (idle_options[vendor][i] && strcmp(option, idle_options[vendor][i]) == 0) return true;
    *architecture = after(option, vendor == HIP ? "--offload-arch=" : "-arch=");
    return *architecture && is_known(vendor, *architecture);
}

static void forget_compilation(struct program *program) {
    free(program->compiled.image);
    free(program->compiled.log);
    program->compiled = (struct compilation){0};
}

static enum result destroy(struct program **program) {
    if (!program || handle_check(*program, PROGRAM, NULL)) return RTC_INVALID_PROGRAM;
    forget_compilation(*program);
    free((*program)->name);
    free((*program)->text);
    handle_free(*program);
    *program = NULL;
    return RTC_SUCCESS;
}

static enum result create(struct program **program, const char *text, const char *name, int header_count) {
    if (!program) return RTC_INVALID_PROGRAM;
    if (!text || header_count != 0) return RTC_INVALID_INPUT;
    *program = handle_new(PROGRAM, NULL, sizeof **program);
    if (!*program) return RTC_OUT_OF_MEMORY;
    (*program)->name = strdup(name && *name ? name : "default_program");
    (*program)->text = strdup(text);
    if ((*program)->name && (*program)->text) return RTC_SUCCESS;
    destroy(program);
    return RTC_OUT_OF_MEMORY;
}

static enum result compile(enum vendor vendor, struct program *program, int count, const char *const *options) {
    if (handle_check(program, PROGRAM, NULL)) return RTC_INVALID_PROGRAM;
    if (count < 0 || (count > 0 && !options)) return RTC_INVALID_INPUT;
    forget_compilation(program);
    struct source source = {vendor, "compute_75", program->name, program->text};
    if (vendor == HIP) source.architecture = device_find(HIP, caller()->hip_device)->architecture;
    for (int i = 0; i < count; i++) {
        if (!options[i]) return RTC_INVALID_INPUT;
        if (apply_option(vendor, options[i], &source.architecture)) continue;
        program->compiled = compiler_refuse("the simulator does not accept the option '%s'", options[i]);
        return RTC_INVALID_OPTION;
    }
    snprintf(program->architecture, sizeof program->architecture, "%s", source.architecture);
    program->compiled = compiler_run(&source);
    return program->compiled.image ? RTC_SUCCESS : RTC_COMPILATION;
}

// Gives an output's size or its bytes, whichever is asked for.
static enum result fetch(const struct program *program, enum output output, size_t *size, char *bytes) {
    if (handle_check(program, PROGRAM, NULL)) return RTC_INVALID_PROGRAM;
    if (!size && !bytes) return RTC_INVALID_INPUT;
    const char *data = program->compiled.image;
    size_t length = program->compiled.size;
    if (output == LOG) {
        data = program->compiled.log ? program->compiled.log : "";
        length = strlen(data) + 1;
    }
    if (!data) return RTC_INVALID_PROGRAM;
    if (output == CUBIN && after(program->architecture, "compute_")) length = 0; // only PTX, as in NVRTC
    if (size) *size = length;
    if (bytes) memcpy(bytes, data, length);
    return RTC_SUCCESS;
}

static const char *describe(const char *entry_point, enum vendor vendor, int result) {
#define NAMES(suffix) \
    { "HIPRTC_" suffix, "NVRTC_" suffix }
    static const char *const names[][2] = {
        [RTC_SUCCESS] = NAMES("SUCCESS"),
        [RTC_OUT_OF_MEMORY] = NAMES("ERROR_OUT_OF_MEMORY"),
        [RTC_INVALID_INPUT] = NAMES("ERROR_INVALID_INPUT"),
        [RTC_INVALID_PROGRAM] = NAMES("ERROR_INVALID_PROGRAM"),
        [RTC_INVALID_OPTION] = NAMES("ERROR_INVALID_OPTION"),
        [RTC_COMPILATION] = NAMES("ERROR_COMPILATION"),
        [RTC_INTERNAL_ERROR] = NAMES("ERROR_INTERNAL_ERROR"),
    };
    call_begin(entry_point, false);
    call_unlock();
    bool known = result >= 0 && (size_t)result < COUNT(names) && names[result][vendor];
    return known ? names[result][vendor] : "unknown error";
}

static bool put(void *place, const void *value, size_t size) { return place && memcpy(place, value, size); }

#define RTC_CALL(work) CALL(RTC_INTERNAL_ERROR, work)

#define OUTPUT_ENTRY_POINTS(getter, output) \
    DEW_SIM_EXPORT int getter##Size(struct program *program, size_t *size) { \
        return RTC_CALL(fetch(program, output, size, NULL)); \
    } \
    DEW_SIM_EXPORT int getter(struct program *program, char *bytes) { \
        return RTC_CALL(fetch(program, output, NULL, bytes)); \
    }

#define COMMON_ENTRY_POINTS(prefix, vendor) \
    DEW_SIM_EXPORT int prefix##CreateProgram(struct program **program, const char *text, const char *name, \
                                             int header_count, const char *const *headers, \
                                             const char *const *header_names) { \
        (void)headers, (void)header_names; \
        return RTC_CALL(create(program, text, name, header_count)); \
    } \
    DEW_SIM_EXPORT int prefix##CompileProgram(struct program *program, int count, const char *const *options) { \
        return RTC_CALL(compile(vendor, program, count, options)); \
    } \
    DEW_SIM_EXPORT int prefix##DestroyProgram(struct program **program) { \
        return RELEASE(RTC_INTERNAL_ERROR, destroy(program)); \
    } \
    DEW_SIM_EXPORT const char *prefix##GetErrorString(int result) { return describe(__func__, vendor, result); }

COMMON_ENTRY_POINTS(hiprtc, HIP)
OUTPUT_ENTRY_POINTS(hiprtcGetProgramLog, LOG)
OUTPUT_ENTRY_POINTS(hiprtcGetCode, CODE)

COMMON_ENTRY_POINTS(nvrtc, CUDA)
OUTPUT_ENTRY_POINTS(nvrtcGetProgramLog, LOG)
OUTPUT_ENTRY_POINTS(nvrtcGetPTX, CODE)
OUTPUT_ENTRY_POINTS(nvrtcGetCUBIN, CUBIN)

DEW_SIM_EXPORT int nvrtcVersion(int *major, int *minor) {
    const int version[] = {CUDA_MAJOR_VERSION, 0};
    return RTC_CALL(put(major, &version[0], sizeof *major) && put(minor, &version[1], sizeof *minor)
                        ? RTC_SUCCESS
                        : RTC_INVALID_INPUT);
}

DEW_SIM_EXPORT int nvrtcGetNumSupportedArchs(int *count) {
    const int known = COUNT(cuda_architectures);
    return RTC_CALL(put(count, &known, sizeof known) ? RTC_SUCCESS : RTC_INVALID_INPUT);
}

DEW_SIM_EXPORT int nvrtcGetSupportedArchs(int *list) {
    return RTC_CALL(put(list, cuda_architectures, sizeof cuda_architectures) ? RTC_SUCCESS : RTC_INVALID_INPUT);
}

DEW_SIM_EXPORT int amd_comgr_get_isa_count(size_t *count) {
    const size_t known = COUNT(isa_names);
    return CALL(COMGR_ERROR, put(count, &known, sizeof known) ? COMGR_SUCCESS : COMGR_INVALID_ARGUMENT);
}

DEW_SIM_EXPORT int amd_comgr_get_isa_name(size_t index, const char **name) {
    return CALL(COMGR_ERROR, index < COUNT(isa_names) && put(name, &isa_names[index], sizeof *name)
                                 ? COMGR_SUCCESS
                                 : COMGR_INVALID_ARGUMENT);
}
