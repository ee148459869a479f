// nanoflann at its best: the points are copied into the tree's order, and queried in that order by
// all threads. Its build has one thread.
#include "offer.hpp"

#include <nanoflann.hpp>

#include <numeric>

namespace
{

template <class T, int dimensions> struct cloud {
    const T *points;
    size_t count;

    size_t kdtree_get_point_count() const
    {
        return count;
    }
    T kdtree_get_pt(size_t i, size_t c) const
    {
        return points[i * dimensions + c];
    }
    template <class Box> bool kdtree_get_bbox(Box &) const
    {
        return false;
    }
};

template <class T, int dimensions>
using tree =
    nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<T, cloud<T, dimensions>>,
                                        cloud<T, dimensions>, dimensions, uint32_t>;

// The array of the tree's order has had two names.
template <class Tree> auto order_of(Tree &index) -> decltype((index.vAcc))
{
    return index.vAcc;
}
template <class Tree> auto order_of(Tree &index) -> decltype((index.vAcc_))
{
    return index.vAcc_;
}

template <class T, int dimensions> struct ordered {
    cloud<T, dimensions> view;
    tree<T, dimensions> index;
    std::vector<uint32_t> ids;
    std::vector<T> points;

    ordered(const T *given, size_t count, size_t leaf)
        : view{given, count}, index(dimensions, view, {leaf}), ids(order_of(index)),
          points(count * dimensions)
    {
#pragma omp parallel for
        for (size_t i = 0; i < count; i++)
            std::copy_n(given + size_t(ids[i]) * dimensions, dimensions, &points[i * dimensions]);
        std::iota(order_of(index).begin(), order_of(index).end(), 0);
        view.points = points.data();
    }
};

template <class T, int dimensions, size_t k>
void answer(bench_job *job, const ordered<T, dimensions> &set,
            const ordered<T, dimensions> &queries)
{
#pragma omp parallel for schedule(dynamic, 256)
    for (size_t i = 0; i < queries.ids.size(); i++) {
        T *distances = static_cast<T *>(job->out) + queries.ids[i] * k;
        uint32_t *ids = spare<uint32_t>(job) + queries.ids[i] * k;
        set.index.knnSearch(&queries.points[i * dimensions], k, ids, distances);
        for (size_t j = 0; j < k; j++) {
            distances[j] = std::sqrt(distances[j]);
            ids[j] = set.ids[ids[j]];
        }
    }
}

template <class T, int dimensions, size_t k> void of_self(bench_job *job)
{
    const ordered<T, dimensions> set(input<T>(job), job->count, 20);
    answer<T, dimensions, k>(job, set, set);
}

// A tree with long leaves puts the queries in order.
template <size_t k, size_t count> void of_others(bench_job *job)
{
    answer<float, 3, k>(job, {input<float>(job), job->count, 20}, {other<float>(job), count, 1024});
}

const offer works = {
    {"16 nearest 3-D f32", of_self<float, 3, 16>},
    {"one query 3-D f32", of_others<16, 1>},
    {"1 nearest 3-D f32 of others", of_others<1, 1000000>},
    {"64 nearest 3-D f32", of_self<float, 3, 64>},
    {"1,000 nearest 3-D f32", of_self<float, 3, 1000>},
    {"16 nearest 2-D f32", of_self<float, 2, 16>},
    {"16 nearest 7-D f32", of_self<float, 7, 16>},
    {"16 nearest 3-D f64", of_self<double, 3, 16>},
};

} // namespace

const bench_peer *bench_describe_peer()
{
    static const bench_peer peer = {"nanoflann", false, offered_works.data()};
    return &peer;
}
