#include "io/dataset.h"

Member *dataset_add(Dataset *dataset, Status *status) {
    if (!scratch_reserve(&dataset->members, dataset->runtime, (dataset->count + 1) * sizeof(Member), status))
        return NULL;
    return dataset_member(dataset, dataset->count++);
}

void dataset_free(Dataset *dataset) {
    for (size_t i = 0; i < dataset->count; i++) {
        Member *member = dataset_member(dataset, i);
        array_free(&member->array);
        scratch_free(&member->cells.room);
    }
    scratch_free(&dataset->members);
    scratch_free(&dataset->names.room);
    scratch_free(&dataset->title.room);
    *dataset = (Dataset){.runtime = dataset->runtime};
}
