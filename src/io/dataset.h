/* What a file of several parts holds: the columns of a table, or the arrays of an archive. */
#ifndef DEW_IO_DATASET_H
#define DEW_IO_DATASET_H

#include "io/scratch.h"
#include "runtime/array.h"

typedef struct {
    Array array; /* with no storage for a column of text. When a table is saved, a second axis makes several columns */
    Strings cells;
} Member;

/* It starts zeroed but for the runtime. */
typedef struct {
    Runtime *runtime;
    Scratch members;
    size_t count;
    Strings names; /* one for each array or column, or none */
    Strings title; /* the text above a table's header, or none */
} Dataset;

static inline Member *dataset_member(const Dataset *dataset, size_t i) { return (Member *)dataset->members.bytes + i; }

/* Gives a zeroed member, or NULL. The others may move. */
Member *dataset_add(Dataset *dataset, Status *status);
/* Leaves it as it started. */
void dataset_free(Dataset *dataset);

#endif
