/* Usage: glsl SOURCE IN OUT. Runs a compute shader once, under OpenGL ES with no display. */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl31.h>

#include "files.h"

int main(int count, char **paths) {
    MUST(count == 4);
    Contents source = read_file(paths[1]), files[2] = {read_file(paths[2]), read_file(paths[3])};
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    MUST(eglInitialize(display, NULL, NULL));
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 1, EGL_NONE};
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    MUST(context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context));
    GLuint program = glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, (const char **)&source.bytes), buffers[2];
    GLint linked;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked) {
        static char log[1 << 16];
        glGetProgramInfoLog(program, sizeof log, NULL, log);
        return fputs(log, stderr), 1;
    }
    glGenBuffers(2, buffers);
    for (GLuint i = 0; i < 2; i++) {
        glBindBufferBase(GL_SHADER_STORAGE_BUFFER, i, buffers[i]);
        glBufferData(GL_SHADER_STORAGE_BUFFER, (GLsizeiptr)files[i].size, files[i].bytes, GL_DYNAMIC_READ);
    }
    glUseProgram(program);
    glDispatchCompute(1, 1, 1);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    write_file(paths[3], glMapBufferRange(GL_SHADER_STORAGE_BUFFER, 0, (GLsizeiptr)files[1].size, GL_MAP_READ_BIT),
               files[1].size);
    return 0;
}
