/* The calls that collect their results into arrays: reductions along an axis or into an output, scans, filters and
 * scatters. This checks what each is given, and finds the arrays and the scratch memory that a device asks for. */
#include "runtime/call.h"

typedef struct {
    Collection collection;
    const Call *call;
    const Kernel *kernel;
    Array *results;
    Axes axes; /* of each of them */
    void *scratch;
    size_t scratch_bytes;
} Collector;

size_t call_sink_count(const Call *call) {
    size_t results = expr_result_count(call->formula->root) - pattern_has_guide(call->pattern);
    return call->pattern == PATTERN_SCATTER ? results : reduced_count(call->op_count, results);
}

static bool check_request(const Call *call, Status *status) {
    bool scans = call->pattern == PATTERN_SCAN, scatters = call->pattern == PATTERN_SCATTER;
    size_t count = call_sink_count(call);
    for (size_t i = 0; i < call->op_count; i++)
        if (!pattern_takes(call->pattern, call->ops[i]))
            return status_fail(status, "%s takes the ops sum%s min max, not '%s'", scans ? "scan" : "scatter",
                               scans ? " prod" : "", reduction_names[call->ops[i]]);
    if (scatters && !call->output_count) return status_fail(status, "scatter needs the option 'out'");
    if (call->op_count > count)
        return status_fail(status, "there are %zu ops for %zu result%s", call->op_count, count, count == 1 ? "" : "s");
    if (call->output_count && call->output_count != count)
        return status_fail(status, "the call has %zu result%s, but there %s %zu output array%s", count,
                           count == 1 ? "" : "s", call->output_count == 1 ? "is" : "are", call->output_count,
                           call->output_count == 1 ? "" : "s");
    return true;
}

static bool settle_axes(Collector *collector, Status *status) {
    const Call *call = collector->call;
    Collection *collection = &collector->collection;
    Axes *axes = &collector->axes;
    *axes = call->pattern == PATTERN_AXIS ? (Axes){.count = 1} : axes_flat(call->axes.count);
    if (call->pattern == PATTERN_SCATTER) {
        *axes = call->outputs[0]->axes;
        collection->bins = axes->count;
    }
    if (!call->has_axis) return true;
    if (call->axis < 1 || call->axis > call->axes.rank)
        return status_fail(status, "there is no axis %lld: the shape %s has %u, counted from 1", (long long)call->axis,
                           axes_text(&call->axes).text, call->axes.rank);
    collection->length = call->axes.at[call->axis - 1];
    for (unsigned i = 1; i <= call->axes.rank; i++) {
        if (i == call->axis) continue;
        axes->at[axes->rank++] = call->axes.at[i - 1];
        *(i < call->axis ? &collection->outer : &collection->inner) *= call->axes.at[i - 1];
    }
    axes->count = collection->outer * collection->inner;
    return true;
}

/* A reduction's output may keep the axis, with a length of 1, so as to broadcast against the input. */
static bool check_shape(const Collector *collector, size_t i, Status *status) {
    const Call *call = collector->call;
    const Axes *given = &call->outputs[i]->axes, *wanted = &collector->axes;
    Axes kept = call->axes;
    if (call->has_axis) kept.at[call->axis - 1] = 1;
    if (call->pattern == PATTERN_FILTER || axes_equal(given, wanted) || (call->has_axis && axes_equal(given, &kept)))
        return true;
    if (call->has_axis)
        return status_fail(status, "output %zu is %s, but reducing %s along axis %d gives %s", i + 1,
                           axes_text(given).text, axes_text(&call->axes).text, (int)call->axis, axes_text(wanted).text);
    if (call->pattern == PATTERN_SCATTER)
        return status_fail(status, "the shapes do not agree: output 1 is %s, but output %zu is %s",
                           axes_text(wanted).text, i + 1, axes_text(given).text);
    return given->count == wanted->count ||
           status_fail(status, "output %zu is %s, but a %s gives %zu element%s", i + 1, axes_text(given).text,
                       call->pattern == PATTERN_SCAN ? "scan of the call" : "reduction with no axis", wanted->count,
                       wanted->count == 1 ? "" : "s");
}

/* A position or a count is no greater than the axis is long, so any integer that holds that will do. */
static bool check_type(const Collector *collector, const Plan *plan, size_t i, Status *status) {
    const Call *call = collector->call;
    Sink sink = collector->kernel->sinks.items[i];
    Component to = sink.type.component;
    if (call->pattern == PATTERN_SCATTER && sink.op == REDUCE_SUM && to == BOOL)
        return status_fail(status, "a sum cannot go into output %zu, an array of bool (use 'max')", i + 1);
    if (pattern_has_guide(call->pattern)) return true;
    Type type = reduction_type(sink.op, plan->types[reduced_index(expr_result_count(call->formula->root), i)]);
    bool counts = sink.op == REDUCE_ARGMIN || sink.op == REDUCE_ARGMAX || sink.op == REDUCE_COUNT;
    if (type.shape == sink.type.shape &&
        (component_widens(type.component, to) ||
         (counts && to != BOOL && component_holds(to, (int64_t)collector->collection.length))))
        return true;
    return status_fail(status, "'%s' gives %s, which cannot go into output %zu, an array of %s",
                       reduction_names[sink.op], type_name(type).text, i + 1, type_name(sink.type).text);
}

static void give_back(Collector *collector) {
    Engine *engine = collector->call->engine;
    if (collector->scratch) pool_give(&engine->pool, engine->device, collector->scratch, collector->scratch_bytes);
    collector->scratch = NULL;
}

/* A launch that has failed for lack of memory is tried again, so this and the next may be called twice. */
static void *borrow(Collection *collection, size_t bytes, Status *status) {
    Collector *collector = (Collector *)collection;
    Engine *engine = collector->call->engine;
    give_back(collector);
    collector->scratch_bytes = bytes;
    return collector->scratch = engine_take(engine, bytes, status);
}

/* A share of the cap, so that how the work is cut seldom depends on what else is alive. */
static size_t scratch_allowance(const Budget *budget) {
    enum { SHARE = 4 };
    if (!budget->limit) return SIZE_MAX;
    size_t room = room_under(budget->limit, budget->used);
    return size_min(budget->limit / SHARE, room / 2);
}

static bool has_value(const Collector *collector, size_t i) {
    return collector->call->pattern != PATTERN_AXIS || collector->collection.length ||
           !reduction_needs_elements(collector->kernel->sinks.items[i].op);
}

static bool writes_directly(const Collector *collector, size_t i) {
    const Call *call = collector->call;
    return call->output_count && has_value(collector, i) &&
           (call->pattern == PATTERN_SCATTER ||
            !call_needs_detour(call, call->outputs[i], call->pattern == PATTERN_SCAN));
}

static bool provide(Collection *collection, size_t count, Status *status) {
    Collector *collector = (Collector *)collection;
    const Call *call = collector->call;
    if (call->pattern == PATTERN_FILTER) collector->axes = axes_flat(count);
    for (size_t i = 0; i < collector->kernel->sinks.count; i++) {
        Array *result = &collector->results[i];
        array_free(result);
        if (call->output_count && call->outputs[i]->axes.count < count)
            return status_fail(status, "the filter keeps %zu elements, but output %zu has room for %zu", count, i + 1,
                               call->outputs[i]->axes.count);
        if (writes_directly(collector, i))
            *result = array_view(call->outputs[i], 0, &collector->axes);
        else if (!array_create(result, call->engine, collector->kernel->sinks.items[i].type, &collector->axes, status))
            return false;
        array_note_change(result);
        collection->sinks[i] = array_memory(result);
    }
    return true;
}

static void deliver(Collector *collector, size_t i, Status *status) {
    const Call *call = collector->call;
    Array *result = &collector->results[i];
    if (!has_value(collector, i)) array_free(result);
    if (!result->storage || !call->output_count || result->storage == call->outputs[i]->storage) return;
    Array view = array_view(call->outputs[i], 0, &collector->axes);
    array_copy(&view, result, status);
    array_free(result);
    *result = view;
}

static bool run(Collector *collector, Plan *plan, Status *status) {
    const Call *call = collector->call;
    bool idle = !collector->axes.count || (!call->axes.count && call->pattern != PATTERN_AXIS);
    if ((idle || call->pattern != PATTERN_FILTER) && !provide(&collector->collection, collector->axes.count, status))
        return false;
    collector->collection.allowance = scratch_allowance(&call->runtime->library.budget);
    return idle || call_launch(call, plan, NULL, &collector->collection, status);
}

bool call_collect(Call *call, Array *results, Status *status) {
    Plan *plan = check_request(call, status) ? call_prepare(call, status) : NULL;
    if (!plan || !call_outputs_are_apart(call, status)) return false;
    Collector collector = {
        {1, call->axes.count, 1, .borrow = borrow, .provide = provide}, call, &plan->kernel, .results = results};
    if (!settle_axes(&collector, status)) return false;
    for (size_t i = 0; i < call->output_count; i++)
        if (!check_shape(&collector, i, status) || !check_type(&collector, plan, i, status)) return false;
    size_t count = plan->kernel.sinks.count;
    for (size_t i = 0; i < count; i++) results[i].storage = NULL;
    run(&collector, plan, status);
    give_back(&collector);
    for (size_t i = 0; status_ok(status) && i < count; i++) deliver(&collector, i, status);
    for (size_t i = 0; !status_ok(status) && i < count; i++) array_free(&results[i]);
    return status_ok(status);
}
