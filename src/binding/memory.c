#include "binding/memory.h"

#include "binding/hook.h"
#include "runtime/pending.h"

/* Lua's collector sees only an array's small userdata, so it is run whenever the arrays have doubled, but
 * never for less than an allowance. That grows with Lua's heap, since a collection's cost does. */
enum { LEAST_ALLOWANCE = 8 << 20, MOST_ALLOWANCE = 256 << 20, ALLOWANCE_PER_HEAP_BYTE = 128 };

static bool collect(lua_State *L) {
    if (lua_gc(L, LUA_GCISRUNNING) != 1) return false;
    lua_gc(L, LUA_GCCOLLECT);
    state_of(L)->survived = state_of(L)->runtime.bytes;
    return true;
}

/* An array that cannot be computed now is left to report that when it is read. */
static bool release_pending_memory(lua_State *L, bool is_short) {
    State *state = state_of(L);
    STATUS(status);
    hook_begin(L, state);
    bool any = pending_release_memory(&state->runtime, is_short, &status);
    if (status.code == STATUS_STOPPED) raise_status(L, &status);
    state->survived = state->runtime.bytes;
    return any;
}

void collect_if_due(lua_State *L, State *state) {
    size_t bytes = state->runtime.bytes;
    state->survived = size_min(state->survived, bytes);
    if (bytes < LEAST_ALLOWANCE || bytes < 2 * state->survived) return;
    size_t heap = (size_t)lua_gc(L, LUA_GCCOUNT) << 10;
    if (bytes < MOST_ALLOWANCE && bytes / ALLOWANCE_PER_HEAP_BYTE < heap) return;
    collect(L);
    release_pending_memory(L, false);
}

static bool collect_with_texts(lua_State *L) {
    State *state = state_of(L);
    if (state->runtime.library.budget.limit) {
        state->cached_text = 0;
        renew_slot(L, SLOT_TEXTS);
    }
    return collect(L);
}

/* Garbage goes first, since computing a pending array may be work that nobody needs. */
bool make_room_for_retry(lua_State *L, Status *status, unsigned *tries) {
    enum { COLLECTING, COMPUTING, GIVING_UP };
    bool has_room = false;
    for (; status->code == STATUS_NO_MEMORY && !has_room && *tries < GIVING_UP; ++*tries)
        has_room = *tries == COLLECTING ? collect_with_texts(L) : release_pending_memory(L, true);
    if (has_room) status_clear(status);
    return has_room;
}

typedef bool Task(lua_State *L, const void *argument, Status *status);

static void run_task(lua_State *L, Task *task, const void *argument) {
    STATUS(status);
    for (unsigned tries = 0;;) {
        hook_begin(L, lua_touserdata(L, STATE_INDEX));
        if (task(L, argument, &status)) return;
        if (!make_room_for_retry(L, &status, &tries)) raise_status(L, &status);
    }
}

static bool compute_task(lua_State *L, const void *array, Status *status) {
    (void)L;
    return array_check(array, status) && array_compute(array, status);
}

static bool claim_task(lua_State *L, const void *array, Status *status) {
    (void)L;
    return array_check(array, status) && array_claim(array, status);
}

/* A finalizer may give one of them a new reader, so each try goes over them all. */
static bool claim_all_task(lua_State *L, const void *first, Status *status) {
    for (int i = *(const int *)first; i <= lua_gettop(L); i++) {
        const Array *array = object_test(L, i, CLASS_ARRAY);
        if (array && !array_fate(array) && !array_claim(array, status)) return false;
    }
    return true;
}

static bool compute_unread_task(lua_State *L, const void *unused, Status *status) {
    (void)unused;
    Storage *storage = pending_first_unread(&state_of(L)->runtime);
    return !storage || storage_compute(storage, status);
}

void ready_to_read(lua_State *L, const Array *array) {
    if (array_fate(array) || array->storage->pending) run_task(L, compute_task, array);
}

void ready_to_write(lua_State *L, const Array *array) {
    if (array_fate(array) || !array_is_claimed(array)) run_task(L, claim_task, array);
}

void ready_to_write_all(lua_State *L, int first) { run_task(L, claim_all_task, &first); }

void finish_work(lua_State *L) {
    State *state = state_of(L);
    Runtime *runtime = &state->runtime;
    while (pending_first_unread(runtime)) {
        collect_if_due(L, state);
        run_task(L, compute_unread_task, NULL);
    }
    STATUS(status);
    runtime_sync(runtime, &status);
    raise_if_failed(L, &status);
}
