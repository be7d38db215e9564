/* GSL's containers: views with strides, and a formula that a tag chooses. */
#include <gsl/gsl_blas.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libraries/copies.h"
#include "numerics.um.h"

enum { ROWS = 9, COLUMNS = 7 };

static gsl_matrix *make_matrix(void) {
    gsl_matrix *matrix = gsl_matrix_alloc(ROWS, COLUMNS);
    for (size_t k = 0; k < ROWS * COLUMNS; k++)
        matrix->data[k] = (double)(k * k % 23 % 5) * (double)k;
    return matrix;
}

static void assert_multiplies(copy_kind kind, const Product *operands) {
    const size_t rows = operands->matrix.matrix.size1;
    gsl_vector *expected = gsl_vector_alloc(rows);
    gsl_blas_dgemv(CblasNoTrans, 1, &operands->matrix.matrix, &operands->vector.vector, 0,
                   expected);
    Product *copy = COPY(kind, operands);
    gsl_matrix_set_zero((gsl_matrix *)&operands->matrix.matrix);
    double *y = NEW_ARRAY(double, rows);
    RUN(dense_multiply, rows, copy, y);
    for (size_t row = 0; row < rows; row++) ASSERT_CLOSE(y[row], gsl_vector_get(expected, row));
    DELETE(y, copy);
    gsl_vector_free(expected);
}

CopyTest(gsl, overlapping_views_multiply_as_dgemv_does) {
    gsl_matrix *parent = make_matrix();
    assert_multiplies(kind, &(Product){gsl_matrix_submatrix(parent, 2, 3, 5, 4),
                                       gsl_matrix_subcolumn(parent, 4, 1, 4)});
    gsl_matrix_free(parent);
}

/* Both views end where a closed page starts, so size1 * tda or size * stride elements would crash.
 */
CopyTest(gsl, a_view_without_a_block_is_read_to_its_last_element_only) {
    const size_t page = (size_t)getpagesize(), count = page / sizeof(double);
    double *open = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert(open != MAP_FAILED && mprotect(open + count, page, PROT_NONE) == 0);
    for (size_t k = 0; k < count; k++) open[k] = (double)k;
    const Product operands = {gsl_matrix_view_array_with_tda(open + count - 23, 3, 3, 10),
                              gsl_vector_view_array_with_stride(open + count - 9, 4, 3)};
    cr_assert_null(operands.matrix.matrix.block);
    assert_multiplies(kind, &operands);
    munmap(open, 2 * page);
}

CopyTest(gsl, an_edit_of_a_view_shows_in_its_block) {
    gsl_matrix *parent = make_matrix(), *expected = make_matrix();
    gsl_matrix_view part = gsl_matrix_submatrix(expected, 3, 1, 4, 5);
    gsl_matrix_scale(&part.matrix, -1);
    part = gsl_matrix_submatrix(parent, 3, 1, 4, 5);
    gsl_matrix *copy = COPY(kind, &part.matrix);
    RUN(dense_negate, part.matrix.size1, copy);
    const gsl_block *block = EDITED(kind, copy, &part.matrix)->block;
    cr_assert_arr_eq(block->data, expected->data, sizeof(double[ROWS][COLUMNS]));
    DELETE(copy);
    gsl_matrix_free(expected);
    gsl_matrix_free(parent);
}

CopyTest(gsl, each_sparse_format_expands_to_the_dense_matrix) {
    gsl_matrix *expected = make_matrix();
    gsl_spmatrix *triplets = gsl_spmatrix_alloc_nzmax(ROWS, COLUMNS, 100, GSL_SPMATRIX_COO);
    gsl_spmatrix_d2sp(triplets, expected);
    gsl_spmatrix *formats[] = {gsl_spmatrix_compress(triplets, GSL_SPMATRIX_CSC),
                               gsl_spmatrix_compress(triplets, GSL_SPMATRIX_CSR), triplets};
    for (size_t format = 0; format < 3; format++) {
        gsl_spmatrix *copy = COPY(kind, formats[format]);
        gsl_spmatrix_free(formats[format]);
        double *dense = NEW_ARRAY(double, ROWS *COLUMNS);
        RUN(sparse_expand, ROWS * COLUMNS, copy, dense);
        cr_assert_arr_eq(dense, expected->data, sizeof(double[ROWS][COLUMNS]));
        DELETE(dense, copy);
    }
    gsl_matrix_free(expected);
}

TidyTest(gsl, clones_of_other_element_types_equal_their_originals) {
    const gsl_complex_float z = {{1, 2}};
    gsl_matrix_complex_float *matrix = gsl_matrix_complex_float_alloc(3, 2);
    gsl_matrix_complex_float_set_all(matrix, z);
    gsl_vector_complex_float column = gsl_matrix_complex_float_column(matrix, 1).vector;
    column.block = NULL;
    gsl_spmatrix_complex_float *sparse = gsl_spmatrix_complex_float_alloc(3, 2);
    gsl_spmatrix_complex_float_d2sp(sparse, matrix);
    gsl_vector_uchar *empty = gsl_vector_uchar_alloc(0);

    gsl_matrix_complex_float *matrix_clone = ASSERT_MADE(um_clone(matrix));
    gsl_vector_complex_float *column_clone = ASSERT_MADE(um_clone(&column));
    gsl_spmatrix_complex_float *sparse_clone = ASSERT_MADE(um_clone(sparse));
    gsl_vector_uchar *empty_clone = ASSERT_MADE(um_clone(empty));
    cr_assert(gsl_matrix_complex_float_equal(matrix_clone, matrix));
    cr_assert_eq(matrix_clone->data, matrix_clone->block->data);
    cr_assert(gsl_vector_complex_float_equal(column_clone, &column));
    cr_assert_arr_eq(sparse_clone->data, sparse->data, 6 * sizeof z);
    cr_assert_eq(empty_clone->block->size, 0);
    DELETE(empty_clone, sparse_clone, column_clone, matrix_clone);
    gsl_vector_uchar_free(empty);
    gsl_spmatrix_complex_float_free(sparse);
    gsl_matrix_complex_float_free(matrix);
}

TidyTest(gsl, clones_of_index_sets_step_on_their_own) {
    gsl_permutation *order = gsl_permutation_calloc(5);
    gsl_combination *choice = gsl_combination_calloc(5, 3);
    gsl_multiset *bag = gsl_multiset_calloc(5, 7);
    gsl_permutation *order_clone = ASSERT_MADE(um_clone(order));
    gsl_combination *choice_clone = ASSERT_MADE(um_clone(choice));
    gsl_multiset *bag_clone = ASSERT_MADE(um_clone(bag));
    gsl_permutation_next(order_clone), gsl_combination_next(choice_clone);
    gsl_multiset_next(bag_clone);
    cr_assert(order_clone->data[3] == 4 && order->data[3] == 3);
    cr_assert(choice_clone->data[2] == 3 && choice->data[2] == 2);
    cr_assert(bag_clone->data[6] == 1 && bag->data[6] == 0);
    DELETE(bag_clone, choice_clone, order_clone);
    gsl_multiset_free(bag), gsl_combination_free(choice), gsl_permutation_free(order);
}

TidyTest(gsl, clones_of_histograms_find_and_sample_their_last_bin) {
    gsl_histogram *line = gsl_histogram_calloc_uniform(5, 0, 5);
    gsl_histogram2d *plane = gsl_histogram2d_calloc_uniform(5, 3, 0, 5, 0, 3);
    gsl_histogram_increment(line, 4.5), gsl_histogram2d_increment(plane, 4.5, 2.5);
    gsl_histogram *line_clone = ASSERT_MADE(um_clone(line));
    gsl_histogram2d *plane_clone = ASSERT_MADE(um_clone(plane));
    gsl_histogram_free(line), gsl_histogram2d_free(plane);

    gsl_histogram_pdf *line_pdf = gsl_histogram_pdf_alloc(5);
    gsl_histogram2d_pdf *plane_pdf = gsl_histogram2d_pdf_alloc(5, 3);
    gsl_histogram_pdf_init(line_pdf, line_clone), gsl_histogram2d_pdf_init(plane_pdf, plane_clone);
    gsl_histogram_pdf *line_sampler = ASSERT_MADE(um_clone(line_pdf));
    gsl_histogram2d_pdf *plane_sampler = ASSERT_MADE(um_clone(plane_pdf));
    gsl_histogram_pdf_free(line_pdf), gsl_histogram2d_pdf_free(plane_pdf);

    double x = 0, y = 0;
    gsl_histogram2d_pdf_sample(plane_sampler, 0.25, 0.75, &x, &y);
    cr_assert(x == 4.25 && y == 2.75 && gsl_histogram_pdf_sample(line_sampler, 0.5) == 4.5);
    DELETE(plane_sampler, line_sampler, plane_clone, line_clone);
}
