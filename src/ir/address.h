/* The instructions that find an element: from the position to its coordinates, and from those or from indices to an
 * offset. An offset counts elements, or components where an Access says so, and may be negative. */
#ifndef DEW_IR_ADDRESS_H
#define DEW_IR_ADDRESS_H

#include "ir/code.h"
#include "lang/check/check.h"

/* One of a kernel's arrays, as it is being read or written. */
typedef struct {
    uint32_t number;
    Type type;
    Access access;
} Addressed;

Ref write_extent(Writer *writer, Component component, uint32_t owner, uint32_t axis);
/* The call's `index(axis)`. */
Ref write_index(Writer *writer, const Scope *scope, Component component, uint32_t axis);

/* These read or write each component of the element at the position. The second gives the stores. */
void write_loads(Writer *writer, const Scope *scope, Addressed array, Ref *parts);
void write_stores(Writer *writer, const Scope *scope, Addressed array, const Ref *parts, Ref *stores);
/* Reads the element at one flat index, or at one for each axis. */
void write_indexed_loads(Writer *writer, const Variable *variable, uint32_t number, const Ref *indices, size_t count,
                         Ref *parts);
/* The flat index of the element that those would read, from 1; or 0 if the edge mode reads none. */
Ref write_flat_index(Writer *writer, const Variable *variable, uint32_t number, const Ref *indices, size_t count);

#endif
