// Reductions along an axis. The elements are `outer` slabs of `rows` by `inner`, and each column of a slab gives one
// result. A team of threads shares some neighbouring columns, and those that share one take turns down it. With one
// column to a slab the rows lie side by side, and are loaded wide.
//
// Where there are too few results to fill the GPU, the first pass cuts the rows into parts along the grid's z. The last
// pass then reduces the parts' partial results, as one slab.
#pragma once

#include "totals.hpp"

template <class R, class Outputs>
__device__ __forceinline__ void store_result(typename R::Fold fold, const Outputs &outputs, Index at, Index count) {
    typedef typename R::Output Out;
    ((const Out &)outputs).at(at, R::PART) = R::Finish::template of<typename Out::Value>(fold, count);
}

// `length` is that of the whole axis.
template <class Source, class... Rs, class Outputs>
__device__ __forceinline__ void reduce_axis(const Source &source, List<Rs...>, Outputs outputs, char *partials,
                                            Index length, Layout layout) {
    enum { N = Source::GROUP_SIZE };
    const Index rows = layout.rows, inner = layout.inner, teams = BLOCK_THREADS / layout.team;
    const Index top = blockIdx.z * layout.span, bottom = top + layout.span < rows ? top + layout.span : rows;
    const unsigned member = threadIdx.x % layout.team / layout.columns, members = layout.team / layout.columns;
    const unsigned own_team = threadIdx.x / layout.team, own_column = threadIdx.x % layout.columns;
    const bool aligned = source.template is_aligned<N>() && (rows % N == 0 || layout.outer == 1);

    for (Index slabs = blockIdx.y * teams; slabs < layout.outer; slabs += gridDim.y * teams) {
        for (Index strip = blockIdx.x; strip * layout.columns < inner; strip += gridDim.x) {
            const Index slab = slabs + own_team, column = strip * layout.columns + own_column;
            const bool exists = slab < layout.outer && column < inner;
            const Index end = exists ? bottom : 0;
            Totals<Rs...> totals;
            if (layout.pass == PASS_LAST) {
#pragma unroll 1
                for (Index row = member; row < end; row += members)
                    totals.merge_partial(partials, row * inner + column);
            } else if (N > 1 && inner == 1) {
                sweep(source, {slab * rows, 1, top, end, member, members, aligned, false}, totals);
            } else {
                const Index origin = slab * rows * inner + column;
                sweep(source, {origin, inner, top, end, member, members, N == 1 && aligned, true}, totals);
            }
            totals.merge_teams(layout.columns, layout.team);

            if (!exists || member != 0) continue;
            const Index at = slab * inner + column;
            if (layout.pass == PASS_FIRST)
                totals.write_partial(partials, blockIdx.z * layout.outer * inner + at);
            else
                (void)Each{0, (store_result<Rs>(field<Rs>(totals), outputs, at, length), 0)...};
        }
    }
}
