/* What the files of the Lua binding share.
 *
 * Any call into Lua may raise, or run finalizers that call dew. So a userdata is made before the resource that
 * it will own, no Lua call stands between acquiring a resource and handing it over, and what the core returns
 * is copied before anything is pushed. */
#ifndef DEW_BINDING_BINDING_H
#define DEW_BINDING_BINDING_H

#include <lauxlib.h>
#include <lua.h>

#include "device/gpu/module.h"
#include "emit/unit.h"
#include "runtime/call.h"

typedef enum {
    CLASS_EXPR,
    CLASS_VALUE,
    CLASS_ARRAY,
    CLASS_KERNEL,
    CLASS_DEVICE,
    CLASS_UNIT,
    CLASS_MODULE,
    CLASS_COUNT
} Class;

/* The state's user values, after the metatables. */
typedef enum {
    SLOT_TEXTS = CLASS_COUNT + 1, /* Exprs by their text */
    SLOT_FUNCTIONS,               /* the formulas of functions and operators, by name and then by count */
    SLOT_DEVICES,                 /* devices by name */
    SLOT_TICK,                    /* a Lua function that takes as many steps as it is told */
    SLOT_FN,                      /* dew.fn */
    SLOT_RECORD,                  /* the metatable of tables that print what they hold */
    SLOT_PORT,                    /* the globals of lua/port/, with its loaded files */
    SLOT_RING,                    /* the head of the ring in owner.c */
    SLOT_TESTS,                   /* the list in recording.c */
    SLOT_MODULE,
    SLOT_COUNT = SLOT_MODULE
} Slot;

/* The time that a debug hook has yet to be told of. Times are in nanoseconds. */
typedef struct {
    unsigned calls;    /* that are being timed, one inside another */
    int64_t last_read; /* the clock; or 0 */
    int64_t owed;
    int64_t deferred_ticks; /* that fell due where the hook could not yield */
} Meter;

/* The first upvalue of every function here. */
typedef struct {
    Runtime runtime;
    bool open;
    bool polling;        /* a hook is running in the middle of a call */
    unsigned recordings; /* Lua functions that are being called to build an Expr */
    lua_State *caller;   /* of the latest call */
    Meter meter;
    const void *metatables[CLASS_COUNT];
    size_t cached_text; /* roughly the bytes that SLOT_TEXTS holds */
    size_t survived;    /* bytes of arrays alive after the last collection, or fewer since */
    TypeName type_names[SHAPE_COUNT][COMPONENT_COUNT]; /* that hosts have been given */
} State;

#define STATE_INDEX lua_upvalueindex(1)
#define STATUS(name) \
    Status name; \
    status_clear(&name)

/* module.c */

/* False, with nil pushed, if dew is not open. */
bool push_state(lua_State *L);
/* Opens dew if need be, and leaves the module on top of the stack. `limits` may be NULL. */
void push_module(lua_State *L, const dew_Limits *limits);

/* state.c */

/* Raises unless dew can be used now. The second spares a finalizer the check of the stack. */
State *state_of(lua_State *L);
State *state_for_release(lua_State *L);
void push_slot(lua_State *L, int slot);
void renew_slot(lua_State *L, int slot);
/* Pushes what an error's message starts with: the file and line of the user's call. */
void push_position(lua_State *L);
/* Raises an error at the line of the user's call. The format is lua_pushfstring's. */
_Noreturn void raise_error(lua_State *L, const char *format, ...);
_Noreturn void raise_status(lua_State *L, const Status *status);
static inline void raise_if_failed(lua_State *L, const Status *status) {
    if (!status_ok(status)) raise_status(L, status);
}
/* Raises if the host has set any of these DEW_NO_ flags. */
void check_allowed(lua_State *L, unsigned flags, const char *what);
/* Such as "an array" or "the number 2". It may leave strings on the stack. */
const char *describe_value(lua_State *L, int index);
/* "`what` must be `expected`, not" what the value is. */
_Noreturn void raise_type(lua_State *L, int index, const char *what, const char *expected);

/* Pushes a zeroed userdata. */
void *object_new(lua_State *L, Class kind, size_t size, int user_values);
/* NULL if the value is not of the class. For an owner, its contents. */
void *object_test(lua_State *L, int index, Class kind);
Class class_of(lua_State *L, int index);

static inline const void *metatable_of(lua_State *L, int index) {
    if (!lua_getmetatable(L, index)) return NULL;
    const void *metatable = lua_topointer(L, -1);
    return lua_pop(L, 1), metatable;
}

/* object_test for a small launch, of which it is a good part. Classes cannot be remembered by address, since no
 * finalizer is sure to say that an object has gone. */
static inline void *object_find(lua_State *L, const State *state, int index, Class kind) {
    void *object = lua_touserdata(L, index);
    if (!object || metatable_of(L, index) != state->metatables[kind]) return NULL;
    return kind == CLASS_EXPR || kind == CLASS_UNIT || kind == CLASS_MODULE ? *(void **)object : object;
}

/* Adds functions to the table on top of the stack, as entries. */
void add_functions(lua_State *L, const luaL_Reg *functions);
/* Makes a class's metatable. `methods` become its field "methods", and __index unless `metamethods` has one. */
void add_class(lua_State *L, Class kind, const char *name, const luaL_Reg *metamethods, const luaL_Reg *methods);
/* For an __index: pushes the method that the key at index 2 names, or nil. */
int push_method(lua_State *L);

/* owner.c */

/* It must bear being called on zeroes, and a second time. */
typedef void (*Release)(void *contents);
enum { OWN_BODY = 1 }; /* an owner's first user value; those that it was made with follow */

/* Pushes an owner, and gives its zeroed contents. */
void *owner_new(lua_State *L, Class kind, size_t size, int user_values, Release release);
/* These two are for a value that is known to be an owner. */
static inline void *owner_contents(lua_State *L, int index) { return *(void **)lua_touserdata(L, index); }
void owner_release(lua_State *L, int index);
void open_owners(lua_State *L);
/* Releases all that are left, of the State at this index. It leaves things on the stack. */
void close_owners(lua_State *L, int state);

/* arguments.c */

/* A string without a zero byte. */
const char *check_text(lua_State *L, int index, const char *what);
const char *check_name(lua_State *L, int index, const char *what);
Type check_type(lua_State *L, int index);
lua_Integer check_integer(lua_State *L, int index, const char *what);
size_t check_count(lua_State *L, int index, const char *what);
Axes check_shape(lua_State *L, int index);
/* The length of a table that has no other keys. */
size_t check_list(lua_State *L, int index, const char *what);
/* Whether options are given. They must be a table with only the `known` names, each with a space on both sides. */
bool check_options(lua_State *L, int index, const char *known);
void check_no_more(lua_State *L, int count, const char *function);
size_t check_reductions(lua_State *L, int index, Pattern pattern, Reduction ops[LIMIT_RESULTS]);

/* value.c */

static inline void read_number(lua_State *L, int index, Value *value) {
    if (lua_isinteger(L, index))
        value->type = (Type){SCALAR, I64, true}, value->at[0].whole = lua_tointeger(L, index);
    else
        value->type = (Type){SCALAR, F64, true}, value->at[0].real = lua_tonumber(L, index);
}

/* False if it is no number, boolean or dew value, nor with `lists` a list of 2 to 4 numbers. */
bool test_value(lua_State *L, int index, bool lists, Value *value);
/* Converts a value to an element's type, or gives the reason that it would lose something, left on the stack. */
const char *convert_value(lua_State *L, Value *value, Type type);
const char *read_element(lua_State *L, int index, Type type, Value *value);
/* A scalar becomes a Lua number or boolean. */
void push_value(lua_State *L, const Value *value);
void push_value_object(lua_State *L, const Value *value);
void add_value_text(luaL_Buffer *out, const Value *value, bool with_type);
void open_values(lua_State *L);

/* expr.c */

/* An Expr. Its formula's names are filled in when first needed, unless they are a parameter list. */
typedef struct {
    Formula formula;
    bool has_names;
    bool used;     /* its root has been asked for */
    Charge charge; /* for the names */
} Expression;

Expression *expression_new(lua_State *L);
/* Charges the host's budget for names that the Expr has been given. */
void expression_charge(lua_State *L, Expression *expression, const Table *names);
/* Gives the Expr on top of the stack what the builder made, or raises. */
void expression_finish(lua_State *L, Builder *builder, Expr *result);
Expr *expression_root(lua_State *L, Expression *expression);
Formula *expression_formula(lua_State *L, Expression *expression);
/* Replaces text, a value or a Lua function at `index` with an Expr. */
Expression *check_expression(lua_State *L, int index);
/* Refuses a Lua boolean, which is most often the result of comparing an Expr or an array by Lua's own operator. */
_Noreturn void raise_boolean(lua_State *L, const char *what, const char *constant);
/* For text that does not parse, gives NULL and the reason. */
Expression *test_expression(lua_State *L, int index, Status *status);
Expression *check_expression_self(lua_State *L);
/* Pushes an Expr like it, but without the variables that its derivatives have lost. */
Expression *push_as_written(lua_State *L, Expression *expression);
void push_variable_expression(lua_State *L, const char *name);
/* Pushes an array of the roots of the Exprs from `first` to the top, and then a new Expr. */
Expr **gather_roots(lua_State *L, int first);
/* Of the values from `first` to the top; and a call with the whole stack as its arguments. */
void push_tuple_expression(lua_State *L, int first);
void push_call_expression(lua_State *L, const char *name);
/* Pushes each part of a tuple, and gives how many. */
int push_parts(lua_State *L, Expression *self);
/* The values from `first` to the top must be able to stand beside an Expr. */
void check_operands(lua_State *L, int first);
void push_result_type(lua_State *L, const Type *types, size_t count);
void open_expressions(lua_State *L);

/* recording.c */

/* Calls the function that stands under its arguments, and leaves what it has returned in their place, as one Expr. */
void recording_call(lua_State *L, int arguments, bool in_loop);
/* Is told of each Expr that a function or an operator has built, on top of the stack. */
void recording_note(lua_State *L);

/* parameters.c */

/* What a parameter list says of one parameter. */
typedef struct {
    bool typed, array;
    Type type;
} Declaration;

typedef enum { ALLOW_NAMES, ALLOW_TYPES } Allowed;

/* Pushes an Expr like `body`, whose names are those of the list at `index`. They must cover its variables. */
Expression *push_with_parameters(lua_State *L, Expression *body, int index, Allowed allowed);
Declaration declaration_of(const Formula *formula, size_t i);
static inline bool has_declaration(const Formula *formula, size_t i) { return formula->names.entries.items[i].value; }
/* Replaces the Lua function at `index` with an Expr of what it returns, whose names are its parameters. */
Expression *trace_function(lua_State *L, int index, bool by_name);
/* Pushes an Expr that holds the string keys of the table at `index` that are not the formula's names. */
const Table *push_offered_names(lua_State *L, int index, const Formula *formula);

/* call.c */

enum { FEW_ARGUMENTS = 32 };

/* A call, with room for its arguments. */
typedef struct {
    Call call;
    State *state;
    Argument arguments[FEW_ARGUMENTS];
    Binding bindings[FEW_ARGUMENTS];
    int outputs; /* the stack index of the first */
} Invocation;

/* These may leave things on the stack, which keep what the call points to alive. */
void invocation_begin(lua_State *L, State *state, Invocation *invocation, Expression *expression);
void invocation_set_argument(lua_State *L, Invocation *invocation, size_t i, int index);
void invocation_set_outputs(lua_State *L, Invocation *invocation, int index);
void invocation_set_options(lua_State *L, Invocation *invocation, int index);
/* Each pushes the results, and gives how many. */
int invocation_map(lua_State *L, Invocation *invocation);
int invocation_reduce(lua_State *L, Invocation *invocation);
int invocation_evaluate(lua_State *L, Invocation *invocation, bool keep_typed);
int expression_eval(lua_State *L);
int array_map(lua_State *L);
void open_calls(lua_State *L);

/* entry.c */

/* Replaces the value on top of the stack with a function for Lua, whose upvalues are the state and that value. */
void push_entry(lua_State *L, lua_CFunction function);
/* Whether the running function's caller is a C function that a `for` has called. */
bool is_called_by_iterator(lua_State *L);

/* interrupt.c */

void meter_start(Meter *meter);
void meter_stop(Meter *meter);
/* Comes before work that polls. A call that is not being timed may still gain a hook, as on Ctrl-C. */
static inline void hook_begin(lua_State *L, State *state) {
    state->caller = L;
    if (!state->meter.calls) state->meter.last_read = 0;
}
/* A Poll of the State. When it stops a call, it leaves the error on the caller's stack for raise_status. */
bool hook_poll(void *state);
/* The same for the binding's own loops. It raises the hook's error. */
void hook_check(lua_State *L);
/* Pays what is owed as a call ends. If the hook yields, the call goes on in `continuation`. */
void hook_settle(lua_State *L, lua_KFunction continuation, lua_KContext context);
void open_hook(lua_State *L);

/* loop.c */

int expression_at(lua_State *L);
void open_loops(lua_State *L);

/* derivative.c */

int expression_diff(lua_State *L);
int expression_grad(lua_State *L);

/* function.c */

/* Pushes the Expr that calls a function on variables named 1, 2...; for no name, the variable 1 alone. */
Expression *push_function_expression(lua_State *L, const char *name, int count);
/* Adds Lua's operators to the metatable on top of the stack. */
void add_operators(lua_State *L);
void open_functions(lua_State *L);

/* array.c, array_element.c, array_new.c */

/* What the functions that make arrays may be told. `engine` may be NULL. */
typedef struct {
    bool has_type, has_shape;
    Type type;
    Axes axes;
    Engine *engine;
} ArrayOptions;

ArrayOptions check_array_options(lua_State *L, int index);
Array *check_array(lua_State *L, int index);
/* Pushes a new array, collecting garbage first if that is due. */
Array *push_array(lua_State *L, Engine *engine, Type type, const Axes *axes);
/* The same with no storage, for the caller to fill in. */
Array *push_unmade_array(lua_State *L);
/* After a failure for lack of memory: collects garbage, clears the status, and says to try again. */
bool collect_for_retry(lua_State *L, Status *status);
/* Sets every element of the array at `index` to the value at `value`. */
void fill_array(lua_State *L, int index, int value);
/* The array of a method that takes `count` arguments after it. */
Array *check_array_method(lua_State *L, const char *name, int count);
/* The methods and metamethods that read and write elements. */
int array_get_element(lua_State *L);
int array_set_element(lua_State *L);
int array_totable(lua_State *L);
int array_tostring(lua_State *L);
void open_arrays(lua_State *L);
void open_array_constructors(lua_State *L);

/* file.c */

void open_files(lua_State *L);

/* device.c */

Engine *check_engine(lua_State *L, int index);
Engine *current_engine(lua_State *L);
void push_device(lua_State *L, const Engine *engine);
void open_devices(lua_State *L);

/* embedded.c, command.c */

/* The path under lua/ of the file after `path`, or for NULL of the first. NULL after the last. */
const char *embedded_next(const char *path);
const char *embedded_text(const char *path);
/* Pushes a file as a function. */
void push_embedded(lua_State *L, const char *path);
void open_command(lua_State *L);

/* record.c, help.c, show.c, timing.c */

/* Pushes an empty table whose tostring shows what it holds. */
void push_record(lua_State *L);
void open_records(lua_State *L);
void open_help(lua_State *L);
void open_show(lua_State *L);
void open_timing(lua_State *L);

/* port.c */

/* Like `require`, for the files of lua/port/. */
int port_require(lua_State *L);
/* Pushes the audit of the text at index 1. False if the host has left out a library that it needs. */
bool push_findings(lua_State *L);
void open_porting(lua_State *L);

/* kernel.c, kernel_text.c, source.c */

/* The pointer spares each call a look at the user value that keeps it alive. */
typedef struct {
    Expression *expression;
    bool has_options;
} Callable;

Callable *check_kernel(lua_State *L, State *state);
int kernel_tostring(lua_State *L);
int kernel_source(lua_State *L);
void open_kernels(lua_State *L);
/* Each is an f32 that varies, and an array to index if the expression uses it so. */
Binding *push_bindings(lua_State *L, Formula *formula);
/* Pushes a unit that is released when the running function ends, however it does. */
Unit *push_unit(lua_State *L, const Target *target, const char *prefix, Status *status);
/* Every variable may vary. With no table of types at `index`, all are f32. */
Scope push_typed_scope(lua_State *L, Formula *formula, int index);
int expression_type(lua_State *L);
void open_sources(lua_State *L);

/* handwritten.c, handwritten_launch.c, compare.c */

/* Replaces what emit_fn or emit_kernel gave with its whole text. */
const char *check_source(lua_State *L, int index, const char *what);
/* Pushes the text of the option `include`, of the options at `index`. */
const char *push_included(lua_State *L, int index);
GpuModule *check_module(lua_State *L);
int module_launch(lua_State *L);
void open_handwritten(lua_State *L);
void open_comparisons(lua_State *L);

#endif
