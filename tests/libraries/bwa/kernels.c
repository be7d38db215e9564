#include "genome.um.h"

enum { OCC_STEP = 128 };

/* How often a base stands in the transform before a row. The stored transform lacks the primary
 * row, and has four running counts before every 128 bases. */
static UM_FUNCTION bwtint_t rank_before(const bwt_t *bwt, bwtint_t row, unsigned base) {
    const bwtint_t end = row - (row > bwt->primary);
    bwtint_t rank = ((const bwtint_t *)bwt_occ_intv(bwt, end))[base];
    for (bwtint_t at = end - end % OCC_STEP; at < end; at++) rank += bwt_B0(bwt, at) == base;
    return rank;
}

static UM_FUNCTION bwtint_t prepend(const bwt_t *bwt, bwtint_t row, unsigned base) {
    return bwt->L2[base] + 1 + rank_before(bwt, row, base);
}

/* Steps back through the text to a row whose position is stored. Row 0's is stored as -1. */
static UM_FUNCTION bwtint_t locate(const bwt_t *bwt, bwtint_t row) {
    const bwtint_t interval = (bwtint_t)bwt->sa_intv;
    bwtint_t steps = 0;
    for (; row % interval != 0; steps++) {
        const bwtint_t stored = row - (row > bwt->primary);
        row = row == bwt->primary ? 0 : prepend(bwt, row, bwt_B0(bwt, stored));
    }
    return bwt->sa[row / interval] + steps;
}

UM_KERNEL void genome_seed(size_t i, const bwaidx_t *index, const bseq1_t *reads, Hit *hits) {
    const bwt_t *bwt = index->bwt;
    bwtint_t first = 0, end = bwt->seq_len + 1;
    for (int k = SEED_LENGTH - 1; k >= 0; k--) {
        unsigned base = 0;
        while (base < 4 && "ACGT"[base] != reads[i].seq[k]) base++;
        if (base == 4) return;
        first = prepend(bwt, first, base);
        end = prepend(bwt, end, base);
        if (first == end) return;
    }
    const bwtint_t position = locate(bwt, first), next = position + SEED_LENGTH;
    const int is_forward = next < (bwtint_t)index->bns->l_pac;
    const Hit hit = {end - first,
                     first,
                     position,
                     is_forward ? (index->pac[next / 4] >> (6 - next % 4 * 2)) & 3 : -1,
                     {index->bns->anns[0].name[0], reads[i].name[0]}};
    hits[i] = hit;
}
