/* Sparse matrices, tridiagonal systems and list ranking. */
#include "../c/reference.h"
#include "fixture.h"

#include <math.h>

static CUDPPResult make_matrix(CUDPPHandle *matrix, CUDPPDatatype datatype, size_t entries,
                               size_t rows, const void *values, const unsigned *starts,
                               const unsigned *columns)
{
    const CUDPPConfiguration config = {CUDPP_SPMVMULT, (CUDPPOperator)UNSET, datatype};
    *matrix = 0;
    const CUDPPResult result =
        cudppSparseMatrix(new_instance(), matrix, config, entries, rows, values, starts, columns);
    assert_true((*matrix == CUDPP_INVALID_HANDLE) == (result != CUDPP_SUCCESS));
    hold_plan(*matrix);
    return result;
}

static void *small_numbers(ups_type type, size_t count)
{
    void *values = on_host(count * ups_type_size(type));
    for (size_t i = 0; i < count; i++) {
        const int value = (int)random_below(19) - 9;
        write_number(type, values, i, (number){(uint64_t)value, value, 0});
    }
    return values;
}

static void check_product(CUDPPDatatype datatype, size_t rows, size_t columns, unsigned skipped)
{
    const ups_type type = type_of(datatype);
    const size_t size = ups_type_size(type);
    unsigned *starts = malloc(rows * sizeof *starts); /* Exactly as long, for ASan. */
    size_t entries = skipped;
    for (size_t row = 0; row < rows; row++) {
        starts[row] = (unsigned)entries;
        if (row % (rows - 1) != 0)
            entries += row == 7 ? 3000 : random_below(6);
    }
    unsigned *places = on_host(entries * sizeof *places);
    for (size_t i = 0; i < entries; i++)
        places[i] = (unsigned)random_below(columns);
    void *values = small_numbers(type, entries);
    const void *x = small_numbers(type, columns);
    const void *y = small_numbers(type, rows);
    number *wanted = on_host(rows * sizeof *wanted);
    for (size_t row = 0; row < rows; row++) {
        wanted[row] = read_number(type, y, row);
        for (size_t i = starts[row]; i < (row + 1 < rows ? starts[row + 1] : entries); i++) {
            const number term = combined(UPS_PRODUCT, type, read_number(type, values, i),
                                         read_number(type, x, places[i]));
            wanted[row] = combined(UPS_SUM, type, combined(UPS_SUM, type, wanted[row], term), term);
        }
    }

    CUDPPHandle matrix;
    const CUDPPResult made = make_matrix(&matrix, datatype, entries, rows, values, starts, places);
    free(starts);
    memset(values, 0, entries * size);
    assert_success(made);
    void *out = often_shifted(size, y, rows * size);
    for (int i = 0; i < 2; i++)
        assert_success(
            cudppSparseMatrixVectorMultiply(matrix, out, often_shifted(size, x, columns * size)));
    const void *got = fetch(out);
    for (size_t row = 0; row < rows; row++)
        expect(matrix, rows, "y", got, row, type, wanted[row]);
}

static void check_products(unsigned stride)
{
    for (CUDPPDatatype datatype = CUDPP_INT; datatype < CUDPP_DATATYPE_INVALID;
         datatype += stride) {
        check_product(datatype, 300, 41, 0);
        check_product(datatype, 41, 300, 5);
    }
}

TEST_CASES(sparse_products_add_to_y_and_leave_empty_rows, check_products, 3)

TEST(sparse_matrices_are_checked)
{
    const int values[] = {1, 2, 3};
    const unsigned starts[] = {0, 2};
    const unsigned columns[] = {0, 2, 1};
    CUDPPHandle matrix;
    assert_illegal(make_matrix(&matrix, CUDPP_INT, 0, 2, values, starts, columns));
    assert_illegal(make_matrix(&matrix, CUDPP_INT, 3, 0, values, starts, columns));
    assert_illegal(make_matrix(&matrix, CUDPP_SHORT, 3, 2, values, starts, columns));
    assert_illegal(make_matrix(&matrix, CUDPP_DATATYPE_INVALID, 3, 2, values, starts, columns));
    assert_illegal(make_matrix(&matrix, CUDPP_INT, 3, 2, values, (unsigned[]){2, 1}, columns));
    assert_illegal(make_matrix(&matrix, CUDPP_INT, 3, 2, values, (unsigned[]){0, 4}, columns));
    assert_illegal(make_matrix(&matrix, CUDPP_INT, 3, 2, values, starts, (unsigned[]){0, ~0U, 1}));
    assert_illegal(make_matrix(&matrix, CUDPP_INT, 3, 2, NULL, starts, columns));
    assert_illegal(make_matrix(&matrix, CUDPP_INT, 3, 2, values, NULL, columns));
    assert_illegal(make_matrix(&matrix, CUDPP_INT, 3, 2, values, starts, NULL));
    assert_illegal(cudppSparseMatrix(new_instance(), &matrix,
                                     (CUDPPConfiguration){CUDPP_SCAN, CUDPP_ADD, CUDPP_INT}, 3, 2,
                                     values, starts, columns));

    int *y = ARRAY(int, 10, 20);
    assert_success(make_matrix(&matrix, CUDPP_INT, 3, 2, values, starts, columns));
    assert_illegal(cudppDestroyPlan(matrix));
    assert_success(cudppSparseMatrixVectorMultiply(matrix, y, ARRAY(int, 1, 2, 3)));
    assert_holds(y, int, 17, 26);
    assert_success(cudppDestroySparseMatrix(matrix));
    assert_gives(cudppDestroySparseMatrix(matrix), CUDPP_ERROR_INVALID_HANDLE);
}

static CUDPPHandle new_solver(CUDPPDatatype datatype)
{
    return new_plan(CUDPP_TRIDIAGONAL, datatype, BACKWARD | INCLUSIVE, 0);
}

/* Systems are made from their answers. The two unused corners hold NaN. */
static void check_systems(CUDPPHandle plan, ups_type type, size_t size, size_t systems)
{
    enum { A, B, C, D, X };
    const size_t count = size * systems;
    const size_t bytes = count * ups_type_size(type);
    const void *answers = small_numbers(type, count);
    void *given[] = {small_numbers(type, count), on_host(bytes), small_numbers(type, count),
                     on_host(bytes), NULL};
    for (size_t i = 0; i < count; i++) {
        long double sum = 25 * read_number(type, answers, i).real;
        for (size_t side = A; side <= C; side += 2) {
            if (i % size == (side == A ? 0 : size - 1))
                write_number(type, given[side], i, real_number(NAN));
            else
                sum += read_number(type, given[side], i).real *
                       read_number(type, answers, i + side - 1).real;
        }
        write_number(type, given[B], i, real_number(25));
        write_number(type, given[D], i, real_number(sum));
    }
    void *arrays[COUNT_OF(given)];
    for (size_t k = A; k <= X; k++)
        arrays[k] = often_shifted(ups_type_size(type), given[k], bytes);
    assert_success(cudppTridiagonal(plan, arrays[A], arrays[B], arrays[C], arrays[D], arrays[X],
                                    (int)size, (int)systems));
    const void *got = fetch(arrays[X]);
    for (size_t i = 0; i < count; i++)
        assert_true(fabsl(read_number(type, got, i).real - read_number(type, answers, i).real) <
                    (type == UPS_F32 ? 1e-4 : 1e-12));
    for (size_t k = A; k < X; k++)
        assert_memory_equal(fetch(arrays[k]), given[k], bytes);
}

TEST(tridiagonal_systems_have_any_size_and_number)
{
    static const size_t shapes[][2] = {{1, 1}, {5, 40}, {513, 3}, {1025, 2}, {9001, 1}, {1, 65537}};
    for (CUDPPDatatype datatype = CUDPP_FLOAT; datatype <= CUDPP_DOUBLE; datatype++) {
        const CUDPPHandle plan = new_solver(datatype);
        for (size_t i = 0; i < COUNT_OF(shapes); i++)
            check_systems(plan, type_of(datatype), shapes[i][0], shapes[i][1]);
    }
}

TEST(tridiagonal_calls_pass_over_singular_systems)
{
    const CUDPPHandle plan = new_solver(CUDPP_DOUBLE);
    double *a = ARRAY(double, 0, 1, 1);
    double *b = ARRAY(double, 2, 2, 2);
    double *c = ARRAY(double, 1, 1, 0);
    double *d = ARRAY(double, 4, 8, 8);
    double *zeros = ARRAY(double, 0, 0, 0);
    double *x = on_device(NULL, 3 * sizeof *x);
    assert_illegal(cudppTridiagonal(plan, a, b, c, d, x, -3, -1));
    assert_illegal(cudppTridiagonal(plan, a, b, c, d, x, 0, -1));
    assert_untouched(x);
    assert_success(cudppTridiagonal(plan, zeros, zeros, zeros, d, x, 3, 1));
    fetch(x);
    for (int round = 0; round < 2; round++, x = d) {
        assert_success(cudppTridiagonal(plan, a, b, c, d, x, 3, 1));
        for (int i = 0; i < 3; i++)
            assert_true(fabs(((double *)fetch(x))[i] - (i + 1)) < 1e-14);
    }
}

static void check_lists(unsigned stride)
{
    for (CUDPPDatatype datatype = 0; datatype < CUDPP_DATATYPE_INVALID; datatype += stride) {
        const size_t size = ups_type_size(type_of(datatype));
        const size_t count = datatype % 2 ? 5003 : 1 + random_below(40);
        size_t *order = on_host(count * sizeof *order);
        for (size_t i = 0; i < count; i++) {
            const size_t other = random_below(i + 1);
            order[i] = order[other];
            order[other] = i;
        }
        int *next = on_host(count * sizeof *next);
        for (size_t i = 0; i < count; i++)
            next[order[i]] = i + 1 < count ? (int)order[i + 1] : -1;
        const char *values = random_bytes(count * size);
        void *out = often_shifted(size, NULL, count * size);
        assert_success(cudppListRank(new_plan(CUDPP_LISTRANK, datatype, BACKWARD | INCLUSIVE, 5003),
                                     out, often_shifted(size, values, count * size),
                                     on_device(next, count * sizeof *next), order[0], count));
        assert_gathered(out, values, size, order, count);
    }
}

TEST_CASES(lists_come_out_in_order, check_lists, 7)

TEST(a_malformed_list_does_not_spoil_the_next_call)
{
    const CUDPPHandle plan = new_plan(CUDPP_LISTRANK, CUDPP_CHAR, 0, 3);
    char *values = on_device("cab", 3);
    char *out = on_device(NULL, 3);
    int *next = ARRAY(int, -1, 2, 0);
    assert_illegal(cudppListRank(plan, out, values, next, 3, 3));
    assert_illegal(cudppListRank(new_plan(CUDPP_LISTRANK, UNSET, 0, 3), out, values, next, 1, 3));
    assert_untouched(out);
    int *malformed[] = {ARRAY(int, 1, 2, 0), ARRAY(int, -1, 1 << 30, 0), ARRAY(int, -1, -1, -1)};
    for (size_t i = 0; i < COUNT_OF(malformed); i++) {
        assert_success(cudppListRank(plan, out, values, malformed[i], 1, 3));
        fetch(out);
    }
    assert_success(cudppListRank(plan, out, values, next, 1, 3));
    assert_holds(out, char, 'a', 'b', 'c');
}
