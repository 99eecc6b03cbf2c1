// The programs of problems.py whose lanes diverge, which a C compiler does not vectorize and ISPC is made for. Each
// exported function is called as those of in_c.c are. tasks.c runs what they launch.

// How many elements or rows a task takes.
static const uniform int BLOCK = 16384;

static inline uniform int count_blocks(uniform int n) { return (n + BLOCK - 1) / BLOCK; }

// A row is spread across the lanes, so that only x is gathered.
task void sparse_block(uniform int n, uniform float out[], const uniform int starts[], const uniform int columns[],
                       const uniform float values[], const uniform float x[]) {
    uniform int first = taskIndex * BLOCK;
    uniform int end = min(first + BLOCK, n);
    for (uniform int i = first; i < end; i++) {
        float sum = 0;
        foreach (k = starts[i] ... starts[i + 1]) sum += values[k] * x[columns[k]];
        out[i] = reduce_add(sum);
    }
}

export uniform int64 sparse(uniform int64 n, uniform float out[], const uniform int starts[],
                            const uniform int columns[], const uniform float values[], const uniform float x[]) {
    launch[count_blocks(n)] sparse_block(n, out, starts, columns, values, x);
    return n;
}

task void branch_block(uniform int n, uniform float out[], const uniform float given[]) {
    uniform int first = taskIndex * BLOCK;
    foreach (i = first ... min(first + BLOCK, n)) {
        float x = given[i];
        float result = 0.5f * x;
        if (x > 0.99f) result = pow(x, 2.4f) * sin(9 * x) + exp(cos(5 * x)) * log(1 + x);
        out[i] = result;
    }
}

export uniform int64 branch(uniform int64 n, uniform float out[], const uniform float x[]) {
    launch[count_blocks(n)] branch_block(n, out, x);
    return n;
}

task void mandelbrot_row(uniform int n, uniform int out[]) {
    uniform int i = taskIndex;
    uniform float step = 3.0f / n;
    uniform float b = (i + 1) * step - 1.5f;
    foreach (j = 0 ... n) {
        float a = (j + 1) * step - 2.25f;
        float x = 0, y = 0;
        int count = 0;
        for (; count < 256; count++) {
            if (x * x + y * y > 4) break;
            // A lane that has left needs only its count, so its orbit may run on without a blend.
            unmasked {
                float next = x * x - y * y + a;
                y = 2 * x * y + b;
                x = next;
            }
        }
        out[i * n + j] = count;
    }
}

export uniform int64 mandelbrot(uniform int64 n, uniform int out[]) {
    launch[n] mandelbrot_row(n, out);
    return n * n;
}
