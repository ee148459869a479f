/* Sets of long vectors against the documented formulas, on data that suits the filter or not. */
#include "vectors.h"

#include <math.h>

/* Each kind of data gets a few, a block's worth and more queries, and a radius on a point. */
static void check_every_kind(ups_points_desc desc, size_t count, size_t queries)
{
    for (vector_kind kind = 0; kind < VECTOR_KINDS; kind++) {
        library it = new_library(desc, count);
        const size_t early = 1 + random_below(count / 3);
        const float *vectors = new_vectors(&it, kind, count);
        shelve(&it, vectors, early);
        shelve(&it, vectors + early * desc.dimensions, count - early - 40);
        discard(&it, count / 20);
        shelve(&it, vectors + (count - 40) * desc.dimensions, 40);

        const float *asked = new_vectors(&it, kind, queries);
        const size_t limit = count - random_below(300);
        const float distance = vector_distance(&it, asked, count - 1);
        const double radius = isnan(distance) ? 1 : distance;
        assert_finds(&it, (ups_points_query){asked, queries, 1 + random_below(12)});
        assert_finds(&it, (ups_points_query){asked, 1, 1});
        assert_finds(&it,
                     (ups_points_query){asked, 3, 1 + random_below(count / 12), .limit = &limit});
        assert_finds(&it, (ups_points_query){asked, 2, 5, &radius});
        release_all();
    }
}

TEST(vectors_of_f32_by_distance)
{
    check_every_kind((ups_points_desc){UPS_F32, 128}, 2500, 70);
}

TEST(vectors_of_f32_by_product)
{
    check_every_kind((ups_points_desc){UPS_F32, 100, UPS_INNER_PRODUCT, .id_type = UPS_I64}, 2100,
                     9);
}

TEST(vectors_of_f32_by_angle)
{
    check_every_kind((ups_points_desc){UPS_F32, 17, UPS_COSINE}, 4500, 200);
}

TEST(vectors_with_one_term_in_each_sum)
{
    skip_unless(!on_gpu());
    check_every_kind((ups_points_desc){UPS_F32, 32}, 900, 23);
    check_every_kind((ups_points_desc){UPS_F32, 16, UPS_INNER_PRODUCT}, 900, 6);
}

TEST(vectors_of_f16)
{
    check_every_kind((ups_points_desc){UPS_F16, 150, UPS_SQUARED}, 1100, 13);
}

TEST(vectors_of_bf16)
{
    check_every_kind((ups_points_desc){UPS_BF16, 768, UPS_COSINE}, 600, 7);
}

TEST(vectors_of_u8)
{
    check_every_kind((ups_points_desc){UPS_U8, 33}, 3000, 20);
}

TEST(vectors_without_sketches)
{
    check_every_kind((ups_points_desc){UPS_U8, 3, UPS_INNER_PRODUCT, .brute_force = true}, 900, 11);
}

/* So many queries go through a GPU's plain search in bands, and the last group is short. */
TEST(vectors_without_sketches_for_many_queries)
{
    skip_unless(on_gpu());
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    library it =
        new_library((ups_points_desc){UPS_U8, 3, UPS_INNER_PRODUCT, .brute_force = true}, 700);
    shelve(&it, new_vectors(&it, VECTORS_EVEN, 700), 700);
    for (size_t bands = 2; bands <= 4; bands *= 2) {
        const size_t count = 16 * bands * (size_t)info.processors + 1;
        assert_finds(&it, (ups_points_query){new_vectors(&it, VECTORS_EVEN, count), count, 3,
                                             &(double){-9e4}});
        assert_finds(&it, (ups_points_query){new_vectors(&it, VECTORS_EVEN, count), count, 5});
    }
}

TEST(vectors_join_themselves)
{
    library it = new_library((ups_points_desc){UPS_F32, 17, UPS_COSINE}, 700);
    const float *vectors = new_vectors(&it, VECTORS_WILD, 600);
    shelve(&it, vectors, 600);
    shelve(&it, vectors, 100);
    discard(&it, 30);
    assert_finds(&it, (ups_points_query){.k = 3, .of_self = true});
    assert_finds(
        &it, (ups_points_query){.k = 2, &(double){0.4}, .of_self = true, .excludes_self = true});
}

TEST(vectors_give_any_k_and_any_list)
{
    enum { COUNT = 40000 };
    library it = new_library((ups_points_desc){UPS_U8, 33}, COUNT);
    const float *queries = new_vectors(&it, VECTORS_EVEN, 5);
    assert_finds(&it, (ups_points_query){queries, 3, 2, &(double){50}});
    shelve(&it, queries, 1);
    assert_finds(&it, (ups_points_query){queries, 3, 4});
    shelve(&it, new_vectors(&it, VECTORS_EVEN, COUNT - 1), COUNT - 1);
    assert_finds(&it, (ups_points_query){queries, 0, 4});
    assert_finds(&it, (ups_points_query){queries, 3, 0});
    assert_finds(&it, (ups_points_query){queries, 5, 1500});
    assert_finds(&it, (ups_points_query){queries, 2, 700});
    assert_finds(&it, (ups_points_query){queries, 1, 5000, .limit = &(size_t){9000}});
    assert_finds(&it, (ups_points_query){queries, 2, 7, &(double){36}});
}

/* Most sketches are redrawn, on a GPU in several stretches, and growth makes room for more. */
static void check_stretches(ups_points_desc desc)
{
    enum { COUNT = 4 * 4096 + 777, EARLY = 9000, QUERIES = 8 };
    library it = new_library(desc, COUNT);
    const float *vectors = new_vectors(&it, VECTORS_EVEN, COUNT);
    const float *queries = new_vectors(&it, VECTORS_EVEN, QUERIES);
    shelve(&it, vectors, EARLY);
    discard(&it, 500);
    assert_ok(ups_points_reserve(it.set, COUNT, NULL));
    assert_finds(&it, (ups_points_query){queries, QUERIES, 20});
    shelve(&it, vectors + (size_t)EARLY * desc.dimensions, COUNT - EARLY);
    discard(&it, 500);
    assert_finds(&it, (ups_points_query){queries, QUERIES, 300});
    assert_finds(&it, (ups_points_query){queries, 1, 20, .limit = &(size_t){14000}});
    const double radius = vector_distance(&it, queries, COUNT - 1);
    assert_finds(&it, (ups_points_query){queries, 2, 20, isnan(radius) ? NULL : &radius});
}

TEST(vectors_are_searched_in_stretches)
{
    check_stretches((ups_points_desc){UPS_U8, 40, UPS_COSINE});
    check_stretches((ups_points_desc){UPS_F16, 24, UPS_INNER_PRODUCT});
}

/* A GPU samples every other 4,096, so its first pass lets more through than its list holds. */
TEST(vectors_in_an_unlucky_order)
{
    enum { COUNT = 7 * 4096, WIDTH = 33 };
    library it = new_library((ups_points_desc){UPS_U8, WIDTH}, COUNT);
    float *vectors = new_vectors(&it, VECTORS_EVEN, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        vectors[i * WIDTH] = i / 4096 % 2 ? (float)((COUNT - i) >> 10) : 200;
    shelve(&it, vectors, COUNT);
    discard(&it, 2000);
    const float *queries = new_vectors(&it, VECTORS_EVEN, 9);
    assert_finds(&it, (ups_points_query){queries, 9, 5});
    assert_finds(&it, (ups_points_query){queries, 2, 5, .limit = &(size_t){4100}});
}

/* Some of the queries tie with more points than any list of candidates holds. */
TEST(vectors_with_many_duplicates)
{
    enum { COUNT = 10000, WIDTH = 33, QUERIES = 20 };
    library it = new_library((ups_points_desc){UPS_U8, WIDTH}, COUNT);
    float *vectors = new_vectors(&it, VECTORS_EVEN, COUNT);
    for (size_t i = (size_t)10 * WIDTH; i < (size_t)9000 * WIDTH; i++)
        vectors[i] = 30;
    shelve(&it, vectors, COUNT);
    assert_finds(&it, (ups_points_query){vectors, QUERIES, 40});
}

TEST(vectors_keep_to_their_clouds)
{
    library it = new_library((ups_points_desc){UPS_U8, 33}, 1000);
    shelve(&it, new_vectors(&it, VECTORS_EVEN, 1000), 1000);
    ups_points_query query = {new_vectors(&it, VECTORS_EVEN, 30),
                              30,
                              9,
                              &(double){38},
                              .clouds = 4,
                              .cloud_offsets = (const int64_t[]){3, 8, 8, 700, 990},
                              .query_offsets = (const int64_t[]){1, 4, 6, 6, 29}};
    assert_finds(&it, query);
    query.cloud_offsets = (const int64_t[]){3, 8, 7, 700, 1001};
    query.queries = encoded(&it, query.queries, 30);
    assert_fault(ups_points_nearest_with(it.set, &(ups_result_block){0}, &query), it.set, "ffsets");
}

/*
 * Vectors whose sketches err as far as they can, and all one way, when they meet themselves. Most
 * of each coordinate's values are 0, so the frame is not shifted, and leaves their digits alone.
 */
static void strain(float *vector, size_t width, size_t way)
{
    const float size = ldexpf(1, (int)random_below(3));
    const float small = ldexpf(0x1.ffcp-11F, -(int)random_below(3));
    for (size_t c = 0; c < width; c++) {
        const float sign = random_below(2) ? size : -size;
        const float nearly_half = 0.5F - 0x1p-12F;
        if (way == 0) /* An f16 rounds down by half a step. */
            vector[c] = sign * (1 + nearly_half * 0x1p-10F);
        else if (way == 1) /* So does a byte. */
            vector[c] = c == 0 ? sign : sign * (64 + nearly_half) / 127;
        else if (way ==
                 2) /* The sketch is exact, and each product is just too small for its sum. */
            vector[c] = c == 0 ? 4 * sign : sign * small;
        else /* Coordinates are below the normal range of f16. */
            vector[c] = sign * 0x1.fp-22F;
    }
}

static void check_strained(ups_points_desc desc)
{
    enum { COUNT = 520, STRAINED = 24 };
    const size_t width = (size_t)desc.dimensions;
    library it = new_library(desc, COUNT);
    float *vectors = memset(on_host(COUNT * width * 4), 0, COUNT * width * 4);
    for (size_t i = 0; i < COUNT; i++)
        vectors[i * width + i % width] = 4;
    float *strained = vectors + 250 * width;
    for (size_t i = 0; i < STRAINED; i++)
        strain(strained + i * width, width, i % 4);
    shelve(&it, vectors, COUNT);
    for (size_t i = 0; i < STRAINED; i++) {
        const double radius = vector_distance(&it, strained + i * width, 250 + i);
        assert_finds(&it, (ups_points_query){strained + i * width, 1, 2, &radius});
    }
}

TEST(vectors_that_strain_the_bound_on_distances)
{
    check_strained((ups_points_desc){UPS_F32, 128});
}

TEST(vectors_that_strain_the_bound_on_products)
{
    check_strained((ups_points_desc){UPS_F32, 100, UPS_INNER_PRODUCT, .id_type = UPS_I64});
}

TEST(vectors_that_strain_the_bound_on_long_sums)
{
    check_strained((ups_points_desc){UPS_F32, 4096});
}
