/* Describes CXSparse's matrices and results, for each of its index and value types.
 *
 * A symbolic analysis (cs_dis and its like) does not know its own size. Give it the matrix that was
 * analysed: um_mirror(S, .context = A). */
#ifndef UM_SIDECARS_CXSPARSE_H
#define UM_SIDECARS_CXSPARSE_H

#if __has_include(<suitesparse/cs.h>)
#include <suitesparse/cs.h>
#else
#include <cs.h>
#endif
#include <um/um.h>

/* nz is -1 in a compressed matrix. Only an analysis for QR has a leftmost. Of the decompositions,
 * cs_scc's fills in nothing but p and r, and leaves cc zero. */
#define UM_CXSPARSE_(Matrix, Symbolic, Numeric, Decomposition)                                     \
    UM_TYPE(Matrix);                                                                               \
    UM_FIELD(Matrix, p, UM_LEN(nz < 0 ? n + 1 : nz) UM_CAP(nz < 0 ? n + 1 : nzmax));               \
    UM_FIELD(Matrix, *, UM_LEN(nz < 0 ? p[n] : nz) UM_CAP(nzmax));                                 \
    UM_TYPE(Symbolic);                                                                             \
    UM_FIELD(Symbolic, pinv, UM_LEN(leftmost ? m2 : UM_CONTEXT(Matrix)->n));                       \
    UM_FIELD(Symbolic, cp, UM_LEN(UM_CONTEXT(Matrix)->n + (leftmost ? 0 : 1)));                    \
    UM_FIELD(Symbolic, leftmost, UM_LEN(UM_CONTEXT(Matrix)->m));                                   \
    UM_FIELD(Symbolic, *, UM_LEN(UM_CONTEXT(Matrix)->n));                                          \
    UM_TYPE(Numeric);                                                                              \
    UM_FIELD(Numeric, L, UM_ONE);                                                                  \
    UM_FIELD(Numeric, U, UM_ONE);                                                                  \
    UM_FIELD(Numeric, *, UM_LEN(L->n));                                                            \
    UM_TYPE(Decomposition);                                                                        \
    UM_FIELD(Decomposition, p, UM_LEN(r[nb]));                                                     \
    UM_FIELD(Decomposition, q, UM_LEN(cc[4]));                                                     \
    UM_FIELD(Decomposition, r, UM_LEN(nb + 1));                                                    \
    UM_FIELD(Decomposition, s, UM_LEN(cc[4] > 0 ? nb + 1 : 0))

UM_CXSPARSE_(cs_di, cs_dis, cs_din, cs_did);
UM_CXSPARSE_(cs_dl, cs_dls, cs_dln, cs_dld);
#ifndef NCOMPLEX
UM_CXSPARSE_(cs_ci, cs_cis, cs_cin, cs_cid);
UM_CXSPARSE_(cs_cl, cs_cls, cs_cln, cs_cld);
#endif

#endif
