/* CXSparse: lengths by formula, through a pointer, below a capacity, and from a context. */
#include "libraries/copies.h"
#include "sparse.um.h"

enum { ORDER = 147, STORED = 1298, ENTRIES = 2 * STORED - ORDER, AMD = 1 };

/* The lower triangle, with room for the whole matrix. cs_di_load counts from 0, the file from 1. */
static cs_di *load_triangle(void) {
    FILE *file = ASSERT_MADE(fopen(data_path("lund_a.mtx"), "r"));
    char heading[128];
    for (int line = 0; line < 2; line++) cr_assert(fgets(heading, sizeof heading, file));
    cs_di *triplets = ASSERT_MADE(cs_di_load(file));
    fclose(file);
    for (int k = 0; k < triplets->nz; k++) triplets->i[k]--, triplets->p[k]--;
    triplets->m--, triplets->n--;
    cr_assert(triplets->n == ORDER && triplets->nz == STORED);
    cr_assert(cs_di_sprealloc(triplets, ENTRIES + 5));
    return triplets;
}

static cs_di *load_triplets(void) {
    cs_di *triplets = load_triangle();
    for (int k = 0; k < STORED; k++)
        if (triplets->i[k] != triplets->p[k])
            cr_assert(cs_di_entry(triplets, triplets->p[k], triplets->i[k], triplets->x[k]));
    return triplets;
}

static cs_di *load_compressed(void) {
    cs_di *triplets = load_triplets(), *matrix = ASSERT_MADE(cs_di_compress(triplets));
    cs_di_spfree(triplets);
    return matrix;
}

static double *new_vectors(size_t count, double scale) {
    double *vectors = NEW_ARRAY(double, count *ORDER);
    for (size_t k = 0; k < count * ORDER; k++) vectors[k] = scale * (double)(1 + k * k % 17);
    return vectors;
}

CopyTest(cxsparse, a_product_equals_gaxpy_in_both_forms) {
    cs_di *forms[] = {load_compressed(), load_triplets()};
    double *x = new_vectors(1, 1e-6), expected[ORDER] = {0};
    cr_assert(cs_di_gaxpy(forms[0], x, expected));
    for (size_t form = 0; form < 2; form++) {
        cs_di *copy = COPY(kind, forms[form]);
        cs_di_spfree(forms[form]);
        double *y = NEW_ARRAY(double, ORDER);
        RUN(sparse_multiply, ORDER, copy, x, y);
        for (int row = 0; row < ORDER; row++) ASSERT_CLOSE(y[row], expected[row]);
        DELETE(y, copy);
    }
    DELETE(x);
}

CopyTest(cxsparse, a_factor_solves_as_cholsol_does) {
    enum { SIDES = 8 };
    cs_di *matrix = load_compressed();
    cs_dis *symbolic = ASSERT_MADE(cs_di_schol(AMD, matrix));
    cs_din *numeric = ASSERT_MADE(cs_di_chol(matrix, symbolic));
    um_set_context(matrix);
    cs_dis *symbolic_copy = COPY(kind, symbolic);
    cs_din *numeric_copy = COPY(kind, numeric);
    cs_di_sfree(symbolic);
    cs_di_nfree(numeric);

    double *b = new_vectors(SIDES, 1e3), *expected = new_vectors(SIDES, 1e3);
    double *work = NEW_ARRAY(double, SIDES *ORDER);
    RUN(sparse_solve, SIDES, symbolic_copy, numeric_copy, b, work);
    for (int side = 0; side < SIDES; side++)
        cr_assert(cs_di_cholsol(AMD, matrix, expected + side * ORDER));
    for (int k = 0; k < SIDES * ORDER; k++) ASSERT_CLOSE(b[k], expected[k]);
    DELETE(work, expected, b, numeric_copy, symbolic_copy);
    cs_di_spfree(matrix);
}

#define ASSERT_SAME(a, b, field, count)                                                            \
    do {                                                                                           \
        cr_assert_neq((a)->field, (b)->field);                                                     \
        for (int k = 0; k < (count); k++) cr_assert_eq((a)->field[k], (b)->field[k]);              \
    } while (0)

CopyTest(cxsparse, a_kernel_appends_triplets_in_the_spare_room) {
    cs_di *triangle = load_triangle(), *expected = load_triplets();
    cs_di *copy = COPY(kind, triangle);
    RUN(sparse_symmetrize, 1, copy);
    const cs_di *whole = EDITED(kind, copy, triangle);
    cr_assert_eq(whole->nz, ENTRIES);
    ASSERT_SAME(whole, expected, i, ENTRIES);
    ASSERT_SAME(whole, expected, p, ENTRIES);
    ASSERT_SAME(whole, expected, x, ENTRIES);
    DELETE(copy);
    cs_di_spfree(expected);
    cs_di_spfree(triangle);
}

/* More rows than columns, so that a length taken from the wrong one shows. */
static cs_di *load_tall(void) {
    cs_di *matrix = load_compressed();
    matrix->n -= 20;
    return matrix;
}

TidyTest(cxsparse, a_cloned_analysis_for_cholesky_has_the_end_of_its_last_column) {
    cs_di *matrix = load_compressed();
    cs_dis *symbolic = ASSERT_MADE(cs_di_schol(AMD, matrix));
    cs_dis *analysis = ASSERT_MADE(um_clone(symbolic, .context = matrix));
    ASSERT_SAME(analysis, symbolic, cp, ORDER + 1);
    ASSERT_SAME(analysis, symbolic, parent, ORDER);
    DELETE(analysis);
    cs_di_sfree(symbolic), cs_di_spfree(matrix);
}

TidyTest(cxsparse, clones_of_qr_and_lu_hold_every_array) {
    cs_di *tall = load_tall(), *square = load_compressed();
    cs_dis *symbolic = ASSERT_MADE(cs_di_sqr(3, tall, 1));
    ASSERT_REFUSED(um_clone(symbolic), UM_ERROR_ARGUMENT, "context");
    cs_dis *analysis = ASSERT_MADE(um_clone(symbolic, .context = tall));
    ASSERT_SAME(analysis, symbolic, pinv, symbolic->m2);
    ASSERT_SAME(analysis, symbolic, leftmost, tall->m);
    ASSERT_SAME(analysis, symbolic, q, tall->n);
    ASSERT_SAME(analysis, symbolic, parent, tall->n);
    ASSERT_SAME(analysis, symbolic, cp, tall->n);

    cs_din *qr = ASSERT_MADE(cs_di_qr(tall, analysis)), *qr_clone = ASSERT_MADE(um_clone(qr));
    ASSERT_SAME(qr_clone, qr, B, tall->n);
    ASSERT_SAME(qr_clone, qr, U->x, qr->U->p[tall->n]);

    cs_dis *order = ASSERT_MADE(cs_di_sqr(AMD, square, 0));
    cs_din *lu = ASSERT_MADE(cs_di_lu(square, order, 1)), *lu_clone = ASSERT_MADE(um_clone(lu));
    ASSERT_SAME(lu_clone, lu, pinv, ORDER);
    double expected[ORDER] = {1, 2, 3}, got[ORDER] = {1, 2, 3};
    cr_assert(cs_di_lsolve(lu->L, expected) && cs_di_lsolve(lu_clone->L, got));
    cr_assert_arr_eq(got, expected, sizeof got);

    DELETE(lu_clone, qr_clone, analysis);
    cs_di_nfree(lu), cs_di_nfree(qr), cs_di_sfree(order), cs_di_sfree(symbolic);
    cs_di_spfree(square), cs_di_spfree(tall);
}

TidyTest(cxsparse, clones_of_both_decompositions_hold_every_array) {
    cs_di *tall = load_tall(), *square = load_compressed();
    cs_did *blocks = ASSERT_MADE(cs_di_dmperm(tall, 0)), *parts = ASSERT_MADE(cs_di_scc(square));
    cs_did *blocks_clone = ASSERT_MADE(um_clone(blocks));
    cs_did *parts_clone = ASSERT_MADE(um_clone(parts));
    ASSERT_SAME(blocks_clone, blocks, p, tall->m);
    ASSERT_SAME(blocks_clone, blocks, q, tall->n);
    ASSERT_SAME(blocks_clone, blocks, r, blocks->nb + 1);
    ASSERT_SAME(blocks_clone, blocks, s, blocks->nb + 1);
    ASSERT_SAME(parts_clone, parts, p, ORDER);
    ASSERT_SAME(parts_clone, parts, r, parts->nb + 1);
    DELETE(parts_clone, blocks_clone);
    cs_di_dfree(parts), cs_di_dfree(blocks), cs_di_spfree(square), cs_di_spfree(tall);
}

TidyTest(cxsparse, a_complex_matrix_with_long_indices_multiplies_as_a_clone) {
    cs_cl *triplets = ASSERT_MADE(cs_cl_spalloc(2, 2, 1, 1, 1));
    cr_assert(cs_cl_entry(triplets, 0, 1, 2 + 3 * I) && cs_cl_entry(triplets, 1, 0, I));
    cs_cl *matrix = ASSERT_MADE(cs_cl_compress(triplets)), *clone = ASSERT_MADE(um_clone(matrix));
    cs_cl_spfree(matrix), cs_cl_spfree(triplets);
    cs_complex_t y[2] = {0};
    cr_assert(cs_cl_gaxpy(clone, (cs_complex_t[]){I, 2}, y));
    cr_assert(y[0] == 4 + 6 * I && y[1] == -1);
    DELETE(clone);
}
