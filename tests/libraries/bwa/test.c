/* bwa: a length read through a pointer, an opaque handle, garbage, and an array as the root. */
#include <stdlib.h>
#include <zlib.h>

#include "genome.um.h"
#include "libraries/copies.h"

#include <bwa/kseq.h>

KSEQ_DECLARE(gzFile)

static bwaidx_t *build_index(void) {
    const char *prefix = scratch_path("lambda");
    bwa_verbose = 0;
    cr_assert_eq(bwa_idx_build(data_path("lambda_virus.fa.gz"), prefix, BWTALGO_IS, 1 << 20), 0);
    return ASSERT_MADE(bwa_idx_load_from_disk(prefix, BWA_IDX_ALL));
}

static bseq1_t *load_reads(size_t *count) {
    gzFile file = ASSERT_MADE(gzopen(data_path("reads_1.fq.gz"), "r"));
    kseq_t *stream = kseq_init(file);
    int loaded = 0;
    bseq1_t *reads = ASSERT_MADE(bseq_read(1 << 30, &loaded, stream, NULL));
    kseq_destroy(stream);
    gzclose(file);
    *count = (size_t)loaded;
    return reads;
}

static void free_reads(bseq1_t *reads, size_t count) {
    for (bseq1_t *read = reads; read < reads + count; read++)
        free(read->name), free(read->comment), free(read->seq), free(read->qual);
    free(reads);
}

static Hit seed_with_the_library(const bwaidx_t *index, const bseq1_t *read) {
    ubyte_t seed[SEED_LENGTH];
    cr_assert_geq(read->l_seq, SEED_LENGTH);
    for (int k = 0; k < SEED_LENGTH; k++) seed[k] = nst_nt4_table[(ubyte_t)read->seq[k]];
    bwtint_t first = 0, last = 0;
    const int count = bwt_match_exact(index->bwt, SEED_LENGTH, seed, &first, &last);
    if (count == 0) return (Hit){0};

    Hit hit = {(bwtint_t)count,
               first,
               bwt_sa(index->bwt, first),
               -1,
               {index->bns->anns[0].name[0], read->name[0]}};
    const int64_t next = (int64_t)hit.position + SEED_LENGTH;
    if (next < index->bns->l_pac) {
        int64_t length = 0;
        uint8_t *base = bns_get_seq(index->bns->l_pac, index->pac, next, next + 1, &length);
        hit.next_base = *base;
        free(base);
    }
    return hit;
}

CopyTest(bwa, seeds_of_all_reads_match_as_bwt_match_exact_says) {
    size_t count = 0, found = 0;
    bwaidx_t *index = build_index();
    bseq1_t *reads = load_reads(&count);
    Hit *expected = NEW_ARRAY(Hit, count), *hits = NEW_ARRAY(Hit, count);
    for (size_t i = 0; i < count; i++) expected[i] = seed_with_the_library(index, &reads[i]);
    bwaidx_t *index_copy = COPY(kind, index);
    bseq1_t *reads_copy = COPY_MANY(kind, reads, count);
    bwa_idx_destroy(index);
    free_reads(reads, count);

    RUN(genome_seed, count, index_copy, reads_copy, hits);
    for (size_t i = 0; i < count; i++) {
        const Hit got = hits[i], want = expected[i];
        cr_assert(got.count == want.count && got.first_row == want.first_row &&
                      got.position == want.position && got.next_base == want.next_base &&
                      got.initials[0] == want.initials[0] && got.initials[1] == want.initials[1],
                  "read %zu", i);
        found += got.count > 0;
    }
    cr_assert(found > count / 4 && found < count, "%zu of %zu seeds were found", found, count);
    DELETE(reads_copy, index_copy, hits, expected);
}
