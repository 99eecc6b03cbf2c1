#include "device/cpu/whole/pieces.h"

#include <stdatomic.h>

typedef struct {
    Work *work;
    void *job;
    const Poll *poll;
    atomic_bool stopped;
} Pieces;

static bool caller_stops(void *argument) {
    Pieces *pieces = argument;
    if (!pieces->stopped && pieces->poll->stops(pieces->poll->argument)) pieces->stopped = true;
    return pieces->stopped;
}

static void run_piece(void *argument, unsigned worker, size_t piece) {
    Pieces *pieces = argument;
    bool stops = worker ? pieces->stopped : caller_stops(pieces);
    if (!stops) pieces->work(pieces->job, worker, piece);
}

bool pieces_run(const Device *device, Work *work, void *job, size_t pieces, Status *status) {
    Pieces all = {.work = work, .job = job, .poll = &device->context->poll};
    workers_run(run_piece, caller_stops, &all, pieces, pieces_threads(device, pieces), status);
    return all.stopped ? poll_fail(status) : status_ok(status);
}
