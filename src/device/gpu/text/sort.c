/* The entry point of kernels/sort.hpp. */
#include "device/gpu/text/parts.h"

void text_write_sort(Unit *unit, bool has_long_values, bool has_long_positions) {
    source_include(unit, "sort.hpp");
    buffer_format(&unit->code, "typedef %s Bits;\ntypedef %s Position;\n",
                  has_long_values ? "unsigned long long" : "unsigned", has_long_positions ? "long long" : "int");
    buffer_format(&unit->code,
                  "extern \"C\" __global__ void __launch_bounds__(%d) " TEXT_ENTRY
                  "(const Bits *values, const Position *positions,\n"
                  "    Bits *moved_values, Position *moved_positions, unsigned long long *counts, " SOURCE_SPACE
                  "::SortLayout layout) {\n"
                  "    " SOURCE_SPACE
                  "::sort<Bits, Position>({values, positions, moved_values, moved_positions, counts}, layout);\n"
                  "}\n",
                  BLOCK_THREADS);
}
