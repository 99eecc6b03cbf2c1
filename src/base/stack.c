#include "base/stack.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "base/memory.h"

/* About twice what any call takes between two checks. */
enum { RESERVE = 128 << 10 };

/* For each thread, where its reserve begins. It is kept with the thread, since a Lua state may move to another whose
 * stack overlaps the last. _Thread_local storage would abort the host if it could not be allocated. */
static pthread_key_t floors;
static atomic_bool has_floors; /* atomic, since ThreadSanitizer does not see the loader's lock round a constructor */

__attribute__((constructor(101))) static void make_floors(void) { has_floors = !pthread_key_create(&floors, NULL); }

__attribute__((destructor(101))) static void delete_floors(void) {
    if (has_floors) pthread_key_delete(floors);
}

/* Asks the system, which for the main thread reads a file. Where it does not say, what was known holds. */
static bool measure(uintptr_t here, bool seems_low) {
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    int error = pthread_getattr_np(pthread_self(), &attributes);
    if (error) {
        bool may_pass = error == ENOMEM || error == EMFILE || error == ENFILE;
        if (!may_pass && !seems_low) pthread_setspecific(floors, (void *)1); /* below any stack, to ask no more */
        return seems_low;
    }
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    size_t reserve = size_min(RESERVE, size / 2);
    pthread_setspecific(floors, (char *)bottom + reserve);
    return here - (uintptr_t)bottom < reserve;
}

bool stack_is_low(void) {
    if (!has_floors) return false;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0), floor = (uintptr_t)pthread_getspecific(floors);
    return (!floor || floor - here <= RESERVE) && measure(here, floor);
}
