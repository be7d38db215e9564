/* The sidecar for bwa's index and reads. */
#ifndef LIBRARIES_GENOME_H
#define LIBRARIES_GENOME_H

#include <bwa/bwa.h>
#include <um/um.h>

UM_TYPE(bwaidx_t);
UM_FIELD(bwaidx_t, pac, UM_LEN(bns->l_pac / 4 + 1));
UM_FIELD(bwaidx_t, mem, UM_LEN(l_mem));
UM_FIELD(bwaidx_t, *, UM_ONE);
UM_FIELD(bwt_t, bwt, UM_LEN(bwt_size));
UM_FIELD(bwt_t, sa, UM_LEN(n_sa));
UM_FIELD(bntseq_t, anns, UM_LEN(n_seqs));
UM_FIELD(bntseq_t, ambs, UM_LEN(n_holes));
UM_FIELD(bntseq_t, fp_pac, UM_HOST);
UM_FIELD(bntann1_t, *, UM_STR);

/* bseq_read leaves garbage in sam. */
UM_TYPE(bseq1_t);
UM_FIELD(bseq1_t, sam, UM_HOST);
UM_FIELD(bseq1_t, *, UM_STR);

enum { SEED_LENGTH = 12 };

/* Where a read's first bases occur. All but count are 0 if they do not. */
typedef struct Hit {
    bwtint_t count, first_row, position;
    int next_base;    /* of the reference, after the seed; -1 on the reverse strand */
    char initials[2]; /* of the reference's name and of the read's */
} Hit;
UM_TYPE(Hit);

UM_KERNEL void genome_seed(size_t i, const bwaidx_t *index, const bseq1_t *reads UM_LEN(UM_N),
                           Hit *hits UM_LEN(UM_N));

#endif
