#include "ir/address.h"

Ref write_extent(Writer *writer, Component component, uint32_t owner, uint32_t axis) {
    Instruction extent = {.op = OP_EXTENT, .component = component, .slot = owner, .part = axis};
    return write_instruction(writer, extent);
}

static Ref write_stride(Writer *writer, Component component, uint32_t owner, uint32_t axis) {
    Instruction stride = {.op = OP_STRIDE, .component = component, .slot = owner, .part = axis};
    return write_instruction(writer, stride);
}

static Ref write_position(Writer *writer, const Scope *scope) {
    Component component = scope->outline.long_count ? I64 : I32;
    return write_instruction(writer, (Instruction){.op = OP_POSITION, .component = component});
}

/* Along an axis of the traversal. Source knows neither that nor its rank, and goes through the call's own axes. */
static Ref write_coordinate(Writer *writer, const Scope *scope, uint32_t axis) {
    Ref position = write_position(writer, scope);
    if (scope->traversal.rank == 1) return position;
    Component component = writer_component(writer, position);
    uint32_t owner = scope->traversal.rank ? OF_TRAVERSAL : OF_CALL;
    Ref stride = write_extent(writer, component, owner, 0), length = 0;
    for (uint32_t i = 1; i <= axis; i++) {
        length = write_extent(writer, component, owner, i);
        stride = write_binary(writer, OP_FLOOR_DIVIDE, stride, length);
    }
    Instruction coordinate = {
        .op = OP_COORDINATE, .component = component, .slot = axis == scope->traversal.rank, .part = axis};
    return write_step(writer, coordinate, (Ref[]){position, stride, length}, 3);
}

static Ref write_own_offset(Writer *writer, const Scope *scope, Access access, uint32_t owner) {
    if (!(access.flags & ACCESS_STRIDED)) return write_position(writer, scope);
    Component component = access.flags & ACCESS_FAR || scope->outline.long_count ? I64 : I32;
    Ref offset = write_whole(writer, component, 0);
    for (uint32_t axis = 1; axis <= scope->traversal.rank; axis++) {
        if (access_class(access, axis) == STRIDE_ZERO) continue;
        Ref term = write_conversion(writer, write_coordinate(writer, scope, axis), component);
        if (access_class(access, axis) == STRIDE_ANY)
            term = write_binary(writer, OP_MULTIPLY, term, write_stride(writer, component, owner, axis));
        offset = write_binary(writer, OP_ADD, offset, term);
    }
    return offset;
}

Ref write_index(Writer *writer, const Scope *scope, Component component, uint32_t axis) {
    const Traversal *traversal = &scope->traversal;
    Ref from_zero = axis ? write_coordinate(writer, scope, traversal->rank ? traversal->places[axis - 1] : axis)
                         : write_own_offset(writer, scope, traversal->position, OF_TRAVERSAL);
    return write_plus(writer, write_conversion(writer, from_zero, component), 1);
}

static Ref add_strides(Writer *writer, Ref offset, uint32_t owner, uint32_t axis, unsigned times) {
    if (!times) return offset;
    Component component = writer_component(writer, offset);
    Ref stride = write_stride(writer, component, owner, axis);
    Ref distance = write_binary(writer, OP_MULTIPLY, stride, write_whole(writer, component, times));
    return write_binary(writer, OP_ADD, offset, distance);
}

/* An array whose components are apart is one of scalars to the kernel. `value` is NULL for a load. */
static Ref write_access(Writer *writer, Addressed array, Ref offset, unsigned part, const Ref *value) {
    Instruction access = {.op = value ? OP_STORE : OP_LOAD, .component = array.type.component, .slot = array.number};
    if (array.access.flags & ACCESS_SPLIT) {
        unsigned rows = is_matrix(array.type.structure) ? structure_side(array.type.structure) : MOST_COMPONENTS;
        offset = add_strides(writer, offset, OF_FIRST_ARRAY + array.number, AXIS_OF_PARTS, part % rows);
        offset = add_strides(writer, offset, OF_FIRST_ARRAY + array.number, AXIS_OF_COLUMNS, part / rows);
    } else {
        access.part = part;
    }
    return value ? write_step(writer, access, (Ref[]){offset, *value}, 2) : write_step(writer, access, &offset, 1);
}

void write_loads(Writer *writer, const Scope *scope, Addressed array, Ref *parts) {
    Ref offset = write_own_offset(writer, scope, array.access, OF_FIRST_ARRAY + array.number);
    for (unsigned i = 0; i < structure_count(array.type.structure); i++)
        parts[i] = write_access(writer, array, offset, i, NULL);
}

void write_stores(Writer *writer, const Scope *scope, Addressed array, const Ref *parts, Ref *stores) {
    Ref offset = write_own_offset(writer, scope, array.access, OF_FIRST_ARRAY + array.number);
    for (unsigned i = 0; i < structure_count(array.type.structure); i++)
        stores[i] = write_access(writer, array, offset, i, &parts[i]);
}

/* The index that one outside its axis stands for. Nothing overflows, whatever it is. */
static Ref write_folded_index(Writer *writer, Edge edge, Ref index, Ref length) {
    Component component = writer_component(writer, index);
    Ref zero = write_whole(writer, component, 0), turns = write_binary(writer, OP_FLOOR_DIVIDE, index, length);
    Ref rest = write_binary(writer, OP_SUBTRACT, index, write_binary(writer, OP_MULTIPLY, turns, length));
    Ref is_last = write_binary(writer, OP_EQUAL, rest, zero);
    Ref wrapped = write_choice(writer, is_last, length, rest);
    if (edge == EDGE_WRAP) return wrapped;

    Ref parity = write_binary(writer, OP_AND, turns, write_whole(writer, component, 1));
    Ref runs_back = write_binary(writer, OP_XOR, write_conversion(writer, parity, BOOL), is_last);
    Ref reflected = write_plus(writer, write_binary(writer, OP_SUBTRACT, length, wrapped), 1);
    return write_choice(writer, runs_back, reflected, wrapped);
}

/* An indexed read, as its offset is being summed. */
typedef struct {
    Writer *writer;
    const Variable *variable;
    uint32_t owner;
    Component component; /* of the offset */
    Ref inside;          /* whether every index so far is, under an edge that reads nothing outside; or 0 */
} Indexer;

/* Gives the index to clamp. Under any other edge, that clamp only keeps the read within the array. */
static Ref apply_edge(Indexer *indexer, Ref index, uint32_t axis) {
    Writer *writer = indexer->writer;
    Edge edge = indexer->variable->edge;
    if (edge == EDGE_CLAMP) return write_conversion(writer, index, indexer->component);
    Ref length = write_extent(writer, writer_component(writer, index), indexer->owner, axis);
    Instruction test = {.op = OP_INSIDE, .component = BOOL};
    if (edge == EDGE_ERROR) {
        test.slot = indexer->owner;
        test.part = axis;
    }
    Ref inside = write_step(writer, test, (Ref[]){index, length}, 2);
    if (edge == EDGE_WRAP || edge == EDGE_MIRROR)
        index = write_choice(writer, inside, index, write_folded_index(writer, edge, index, length));
    else
        indexer->inside = indexer->inside ? write_binary(writer, OP_AND, indexer->inside, inside) : inside;
    return write_conversion(writer, index, indexer->component);
}

static Ref write_clamp(Indexer *indexer, Ref base, Ref index, uint32_t axis) {
    Ref kept = apply_edge(indexer, index, axis);
    Ref length = write_extent(indexer->writer, indexer->component, indexer->owner, axis);
    return write_op(indexer->writer, OP_OFFSET, indexer->component, (Ref[]){base, kept, length}, 3);
}

static Ref write_packed_offset(Indexer *indexer, const Ref *indices, size_t count) {
    Writer *writer = indexer->writer;
    Ref offset = write_whole(writer, indexer->component, 0);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t axis = count == 1 ? 0 : i + 1;
        if (i)
            offset = write_binary(writer, OP_MULTIPLY, offset,
                                  write_extent(writer, indexer->component, indexer->owner, axis));
        offset = write_clamp(indexer, offset, indices[i], axis);
    }
    return offset;
}

static Ref add_term(const Indexer *indexer, Ref offset, Ref coordinate, uint32_t axis) {
    Writer *writer = indexer->writer;
    Ref stride = write_stride(writer, indexer->component, indexer->owner, axis);
    return write_binary(writer, OP_ADD, offset, write_binary(writer, OP_MULTIPLY, coordinate, stride));
}

static Ref write_strided_offset(Indexer *indexer, const Ref *indices, size_t count) {
    Ref zero = write_whole(indexer->writer, indexer->component, 0), offset = zero;
    for (uint32_t axis = 1; axis <= count; axis++) {
        if (access_class(indexer->variable->by_index, axis) == STRIDE_UNIT)
            offset = write_clamp(indexer, offset, indices[axis - 1], axis);
        else
            offset = add_term(indexer, offset, write_clamp(indexer, zero, indices[axis - 1], axis), axis);
    }
    return offset;
}

/* A flat index goes through a view in the view's own order. */
static Ref write_unravelled_offset(Indexer *indexer, Ref index) {
    Writer *writer = indexer->writer;
    Ref offset = write_whole(writer, indexer->component, 0), rest = write_clamp(indexer, offset, index, 0);
    if (indexer->variable->by_index.flags & ACCESS_FLAT) return add_term(indexer, offset, rest, 0);
    for (uint32_t axis = indexer->variable->outline.rank; axis > 1; axis--) {
        Ref length = write_extent(writer, indexer->component, indexer->owner, axis);
        Ref outer = write_binary(writer, OP_FLOOR_DIVIDE, rest, length);
        Ref own = write_binary(writer, OP_SUBTRACT, rest, write_binary(writer, OP_MULTIPLY, outer, length));
        offset = add_term(indexer, offset, own, axis);
        rest = outer;
    }
    return add_term(indexer, offset, rest, 1);
}

static Ref write_indexed_offset(Indexer *indexer, const Ref *indices, size_t count) {
    if (!(indexer->variable->by_index.flags & ACCESS_STRIDED)) return write_packed_offset(indexer, indices, count);
    if (count == indexer->variable->outline.rank) return write_strided_offset(indexer, indices, count);
    return write_unravelled_offset(indexer, indices[0]);
}

void write_indexed_loads(Writer *writer, const Variable *variable, uint32_t number, const Ref *indices, size_t count,
                         Ref *parts) {
    Addressed array = {number, variable->type, variable->by_index};
    bool far = variable->outline.long_count || array.access.flags & ACCESS_FAR;
    Indexer indexer = {
        .writer = writer, .variable = variable, .owner = OF_FIRST_ARRAY + number, .component = far ? I64 : I32};
    Ref offset = write_indexed_offset(&indexer, indices, count);
    unsigned width = structure_count(array.type.structure);
    for (unsigned i = 0; i < width; i++) parts[i] = write_access(writer, array, offset, i, NULL);
    for (unsigned i = 0; indexer.inside && i < width; i++)
        parts[i] =
            write_choice(writer, indexer.inside, parts[i], write_constant(writer, array.type.component, (Scalar){0}));
}

Ref write_flat_index(Writer *writer, const Variable *variable, uint32_t number, const Ref *indices, size_t count) {
    Component component = variable->outline.long_count ? I64 : I32;
    Indexer indexer = {
        .writer = writer, .variable = variable, .owner = OF_FIRST_ARRAY + number, .component = component};
    Ref index = write_plus(writer, write_packed_offset(&indexer, indices, count), 1);
    return indexer.inside ? write_choice(writer, indexer.inside, index, write_whole(writer, component, 0)) : index;
}
