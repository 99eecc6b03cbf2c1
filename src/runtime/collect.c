/* The calls that collect their results into arrays: reductions along an axis or into an output, scans, filters and
 * scatters. This checks what each is given, and finds the arrays and the scratch memory that a device asks for. */
#include "runtime/call.h"
#include "runtime/view.h"

typedef struct {
    Collection collection;
    const Call *call;
    const Plan *plan;
    const Kernel *kernel;
    Array *results;
    Axes axes; /* of each of them */
    Lattice *lattices;
    bool is_in_place;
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
            return status_fail(status, "%s takes the ops %s, not '%s'", scans ? "scan" : "scatter",
                               scans ? "sum prod min max" : "sum min max set", reduction_name(call->ops[i]));
    if (scatters && !call->output_count) return status_fail(status, "scatter needs the option 'out'");
    if (call->op_count > count)
        return status_fail(status, "there are %zu ops for %zu result%s", call->op_count, count, count == 1 ? "" : "s");
    if (call->output_count && call->output_count != count)
        return status_fail(status, "the call has %zu result%s, but there %s %zu output array%s", count,
                           count == 1 ? "" : "s", call->output_count == 1 ? "is" : "are", call->output_count,
                           call->output_count == 1 ? "" : "s");
    return true;
}

static unsigned folded_axes(const Call *call) { return call->has_axes ? call->folded : (1U << call->axes.rank) - 1; }

/* The shape of a reduction's results, with or without the folded axes at a length of 1. */
static Axes reduced_axes(const Call *call, bool keeps) {
    Axes axes = {.count = 1};
    for (unsigned i = 0; i < call->axes.rank; i++) {
        bool is_folded = folded_axes(call) >> i & 1;
        if (is_folded && !keeps) continue;
        axes.count *= axes.at[axes.rank++] = is_folded ? 1 : call->axes.at[i];
    }
    return axes;
}

static Axes result_axes(const Call *call) {
    if (call->pattern == PATTERN_AXIS) return reduced_axes(call, call->keeps_axes);
    if (call->pattern == PATTERN_SCATTER) return call->outputs[0]->axes;
    return call->has_axes ? call->axes : axes_flat(call->axes.count);
}

/* The iteration has brought the folded axes together, in the place of the last. */
static void measure_lines(const Call *call, Collection *collection) {
    collection->outer = collection->length = collection->inner = 1;
    for (unsigned i = 0; i < call->axes.rank; i++) {
        unsigned from_here = folded_axes(call) >> i;
        *(from_here & 1 ? &collection->length
          : from_here   ? &collection->outer
                        : &collection->inner) *= call->axes.at[i];
    }
}

static bool fail_reduced_shape(const Collector *collector, size_t i, Status *status) {
    const Call *call = collector->call;
    status_fail(status, "output %zu is %s, but %s %s along ax%cs ", i + 1, axes_text(&call->outputs[i]->axes).text,
                call->pattern == PATTERN_SCAN ? "scanning" : "reducing", axes_text(&call->axes).text,
                call->axis_count == 1 ? 'i' : 'e');
    for (unsigned j = 0; j < call->axis_count; j++)
        status_append(status, "%s%d", j ? ", " : "", (int)call->axes_given[j]);
    status_append(status, " gives %s", axes_text(&collector->axes).text);
    return false;
}

/* A reduction's output may keep the folded axes, so as to broadcast against the input. */
static bool check_shape(const Collector *collector, size_t i, Status *status) {
    const Call *call = collector->call;
    const Axes *given = &call->outputs[i]->axes, *wanted = &collector->axes;
    if (call->pattern == PATTERN_FILTER || axes_equal(given, wanted)) return true;
    Axes kept = reduced_axes(call, true);
    if (call->pattern == PATTERN_AXIS && axes_equal(given, &kept)) return true;
    if (call->has_axes) return fail_reduced_shape(collector, i, status);
    if (call->pattern == PATTERN_SCATTER)
        return status_fail(status, "the shapes do not agree: output 1 is %s, but output %zu is %s",
                           axes_text(wanted).text, i + 1, axes_text(given).text);
    return given->count == wanted->count ||
           status_fail(status, "output %zu is %s, but a %s gives %zu element%s", i + 1, axes_text(given).text,
                       call->pattern == PATTERN_SCAN ? "scan of the call" : "reduction with no axis", wanted->count,
                       wanted->count == 1 ? "" : "s");
}

/* A position or a count is no greater than the axis is long, so any integer that holds that will do. */
static bool check_type(const Collector *collector, size_t i, Status *status) {
    const Call *call = collector->call;
    Sink sink = collector->kernel->sinks.items[i];
    Component to = sink.type.component;
    if (call->pattern == PATTERN_SCATTER && sink.op == REDUCE_SUM && to == BOOL)
        return status_fail(status, "a sum cannot go into output %zu, an array of bool (use 'max')", i + 1);
    if (pattern_has_guide(call->pattern)) return true;
    Type type =
        reduction_type(sink.op, collector->plan->types[reduced_index(expr_result_count(call->formula->root), i)]);
    bool counts = sink.op == REDUCE_ARGMIN || sink.op == REDUCE_ARGMAX || sink.op == REDUCE_COUNT;
    if (type.structure == sink.type.structure &&
        (component_widens(type.component, to) ||
         (counts && to != BOOL && component_holds(to, (int64_t)collector->collection.length))))
        return true;
    return status_fail(status, "'%s' gives %s, which cannot go into output %zu, an array of %s",
                       reduction_name(sink.op), type_name(type).text, i + 1, type_name(sink.type).text);
}

static void give_back(Collector *collector) {
    Queue *queue = collector->call->queue;
    if (collector->scratch) pool_give(&queue->pool, queue->device, collector->scratch, collector->scratch_bytes);
    collector->scratch = NULL;
}

/* A launch that has failed for lack of memory is tried again, so this and the next may be called twice. */
static void *borrow(Collection *collection, size_t bytes, Status *status) {
    Collector *collector = (Collector *)collection;
    Queue *queue = collector->call->queue;
    give_back(collector);
    if (!budget_check(&queue->runtime->library.budget, bytes, status)) return NULL;
    collector->scratch_bytes = bytes;
    return collector->scratch = queue_take(queue, bytes, status);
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
           !reduction_is(collector->kernel->sinks.items[i].op, NEEDS_ELEMENTS);
}

/* The first `count` elements as one axis. False if no view has them. */
static bool view_start(Array *view, size_t count) {
    Axes flat = axes_flat(view->axes.count);
    if (!view_reshape(view, &flat)) return false;
    view_cut(view, 0, 0, count);
    return true;
}

/* A scatter reads all before it writes, and only a flat scan of packed arrays keeps each element to one worker. */
static bool writes_directly(Collector *collector, size_t i) {
    const Call *call = collector->call;
    if (!call->output_count || !has_value(collector, i)) return false;
    if (call->pattern == PATTERN_SCATTER) return true;
    Overlap overlap = call_overlap(call, collector->plan, call->outputs[i]);
    if (overlap != OVERLAP_IN_STEP) return overlap == OVERLAP_NONE;
    bool in_step = call->pattern == PATTERN_SCAN && !(collector->kernel->variant & VARIANT_ALONG_AXIS) &&
                   call->outputs[i]->is_packed;
    collector->is_in_place |= in_step;
    return in_step;
}

/* A filter's result is flat. Where the start of its output is no view, the result is a copy of that. */
static bool provide_one(Collector *collector, size_t i, Status *status) {
    const Call *call = collector->call;
    Sink sink = collector->kernel->sinks.items[i];
    bool filters = call->pattern == PATTERN_FILTER, direct = writes_directly(collector, i);
    Array *result = &collector->results[i], view = direct ? *call->outputs[i] : (Array){0};
    if (direct && filters) direct = view_start(&view, collector->axes.count);
    const Axes *axes = call->output_count && !filters ? &call->outputs[i]->axes : &collector->axes;
    if (direct)
        *result = array_retain(&view);
    else if (!array_create(result, call->queue, sink.type, axes, status))
        return false;
    if (collector->lattices && sink.rank) {
        collector->lattices[i] = array_lattice(call->outputs[i]);
        if (!direct) lattice_pack(&collector->lattices[i]);
    }
    array_note_change(result);
    collector->collection.sinks[i] = array_memory(result);
    return true;
}

static bool provide(Collection *collection, size_t count, Status *status) {
    Collector *collector = (Collector *)collection;
    const Call *call = collector->call;
    if (call->pattern == PATTERN_FILTER) collector->axes = axes_flat(count);
    for (size_t i = 0; i < collector->kernel->sinks.count; i++) {
        array_free(&collector->results[i]);
        if (call->output_count && call->outputs[i]->axes.count < count)
            return status_fail(status, "the filter keeps %zu elements, but output %zu has room for %zu", count, i + 1,
                               call->outputs[i]->axes.count);
        if (!provide_one(collector, i, status)) return false;
    }
    return true;
}

/* Copies a flat array over the first elements of another: whole rows, and then the start of the next row likewise. */
static void copy_over_start(Array to, Array from, Status *status) {
    for (unsigned axis = 0; from.axes.count && status_ok(status); axis++) {
        size_t length = to.axes.at[axis], rows = from.axes.count / (to.axes.count / length);
        Array whole_rows = to, piece = from;
        view_cut(&whole_rows, axis, 0, rows);
        view_cut(&piece, 0, 0, whole_rows.axes.count);
        view_reshape(&piece, &whole_rows.axes);
        array_copy(&whole_rows, &piece, status);
        view_cut(&from, 0, piece.axes.count, from.axes.count - piece.axes.count);
        if (rows < length) view_cut(&to, axis, rows, 1);
    }
}

static void deliver(Collector *collector, size_t i, Status *status) {
    const Call *call = collector->call;
    Array *result = &collector->results[i];
    if (!has_value(collector, i)) array_free(result);
    if (!result->storage || !call->output_count || result->storage == call->outputs[i]->storage) return;
    Array view = *call->outputs[i];
    if (call->pattern == PATTERN_FILTER && !view_start(&view, result->axes.count)) {
        copy_over_start(view, *result, status);
        return;
    }
    array_copy(&view, result, status);
    array_free(result);
    *result = array_retain(&view);
}

static bool run(Collector *collector, Plan *plan, Status *status) {
    const Call *call = collector->call;
    bool idle = !collector->axes.count || (!call->axes.count && call->pattern != PATTERN_AXIS);
    if ((idle || call->pattern != PATTERN_FILTER) && !provide(&collector->collection, collector->axes.count, status))
        return false;
    collector->collection.allowance = scratch_allowance(&call->runtime->library.budget);
    return idle || call_launch(call, plan, collector->is_in_place, &collector->collection, status);
}

/* A filter's first pass is launched with them, before it has any sinks. */
static bool add_lattices(Collector *collector, Status *status) {
    const Kernel *kernel = collector->kernel;
    for (uint32_t i = 0; i < kernel->sinks.count; i++) {
        if (!kernel->sinks.items[i].rank) continue;
        if (!collector->lattices) collector->lattices = NEW(Lattice, kernel->sinks.count, status);
        if (!collector->lattices) return false;
        collector->lattices[i] = array_lattice(collector->call->outputs[i]);
    }
    collector->collection.lattices = collector->lattices;
    return true;
}

bool call_collect(Call *call, Array *results, Status *status) {
    Plan *plan = check_request(call, status) ? call_prepare(call, status) : NULL;
    if (!plan || !call_check_outputs(call, status)) return false;
    Collector collector = {.collection = {.borrow = borrow, .provide = provide},
                           .call = call,
                           .plan = plan,
                           .kernel = &plan->kernel,
                           .results = results,
                           .axes = result_axes(call)};
    measure_lines(call, &collector.collection);
    if (call->pattern == PATTERN_SCATTER) collector.collection.bins = collector.axes.count;
    for (size_t i = 0; i < call->output_count; i++)
        if (!check_shape(&collector, i, status) || !check_type(&collector, i, status)) return false;
    for (size_t i = 0; i < call->output_count; i++)
        if (!array_claim(call->outputs[i], status)) return false;
    size_t count = plan->kernel.sinks.count;
    for (size_t i = 0; i < count; i++) results[i].storage = NULL;
    if (add_lattices(&collector, status)) run(&collector, plan, status);
    give_back(&collector);
    free(collector.lattices);
    for (size_t i = 0; status_ok(status) && i < count; i++) deliver(&collector, i, status);
    for (size_t i = 0; !status_ok(status) && i < count; i++) array_free(&results[i]);
    return status_ok(status);
}
