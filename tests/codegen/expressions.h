/* Each of Sums' pointers is there for the sake of its expression. */
#ifndef EXPRESSIONS_H
#define EXPRESSIONS_H

#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <um/um.h>

#pragma GCC diagnostic ignored "-Wvla" /* for by_rows, in the generated file */

typedef struct Inner {
    int count;
    unsigned bits : 4;
    int table[3];
    struct Inner *next UM_ONE;
    union {
        struct {
            int deep;
        };
    };
    char name[4];
    int tail[1];
} Inner;

typedef struct Limits {
    int most;
    const int *list;
} Limits;

typedef int Lanes __attribute__((vector_size(16)));

typedef struct __attribute__((packed)) Packed {
    char first;
    Lanes lanes;
    int *numbers UM_HOST;
} Packed;

extern Lanes global_lanes;
extern Inner global_inners[2];
extern int global_count;
extern _Atomic int global_tally;
extern const int *global_list;
extern int global_sizes[];
extern const int constant_sizes[];
extern int (*global_reader)(const int *);
enum { ROWS = 5 };
#define AREA (n * m)

struct Sums;
int count_of(struct Sums *sums);
int first_of(const int *list); /* -1 for NULL */
int64_t number_of(const void *address);
Inner inner_of(int tail);

typedef struct Sums {
    int n, m;
    long wide;
    size_t size;
    unsigned small : 5;
    bool flag;
    int fixed[4];
    Lanes lanes, *vectors UM_HOST;
    Inner inner, *link UM_HOST;
    int *p UM_HOST, *q UM_HOST;
    Packed *packed UM_HOST;
    int *_Atomic shared UM_HOST;
    Inner pair[2];
    _Atomic int *tallies UM_LEN(2);
    int (*counter)(struct Sums *) UM_HOST;

    char *product UM_LEN(AREA);
    char *sum UM_LEN(wide + n);
    char *below_size UM_LEN(size - 1);
    char *just_size UM_LEN(size);
    char *negated UM_LEN(-wide);
    char *quotient UM_LEN(wide / m);
    char *remainder UM_LEN(n % m);
    char *shifted_left UM_LEN(n << m);
    char *shifted_right UM_LEN(size >> m);
    char *masked UM_LEN((size + 7) & ~(size_t)7);
    char *narrow UM_LEN(small *flag + ROWS);
    char *chosen UM_LEN(n < 0 ? m + 1 : -1);
    char *sized UM_LEN(sizeof fixed / sizeof fixed[n] + sizeof(n * m));
    char *rounded UM_LEN((int)(n / 2.0 + 0.5));
    char *limited UM_LEN(INT_MAX + 1L + sizeof "n, m");
    char *comma UM_LEN(((void)n, m));
    char *looked_up UM_LEN((int[]){2, 3}[n] * fixed[(void)n, m]);
    char *designated UM_LEN((Inner){.deep = n, .count = m}.deep);
    char *kept UM_LEN(__extension__({
        static const int *const second = constant_sizes + 1;
        *second;
    }));
    char *generic UM_LEN(_Generic(*q, int : p[n] * m, default : 0));

    char *indexed UM_LEN(fixed[n]);
    char *reversed UM_LEN(n[fixed]); /* NOLINT(readability-misplaced-array-index) */
    char *lane UM_LEN(lanes[n] + vectors[1][m] + global_lanes[1]);
    char *embedded UM_LEN(inner.table[n] + UM_SELF->inner.deep);
    char *past_fixed UM_LEN(*(fixed + n));
    char *through UM_LEN(p[n]);
    char *by_rows UM_LEN(((int (*)[m])p)[n][0]);
    char *by_planes UM_LEN(((int (*)[m][n])p)[1][1][0]);
    char *rows_between UM_LEN((int (*)[m])p - (int (*)[m])q);
    char *row_size UM_LEN(sizeof(int[*p]));
    char *offset UM_LEN(*(n + p - 1));
    char *cast UM_LEN(((const char *)p)[n]);
    char *either UM_LEN(*(flag ? p : q));
    char *guarded UM_LEN(p ? *p : 0);
    char *chained UM_LEN(link->next->count);
    char *linked_table UM_LEN((*link).table[n]);
    char *linked_bits UM_LEN(link->bits + (*link).bits);
    char *linked_deep UM_LEN(link->deep);
    char *trailing UM_LEN(inner.tail[n]);
    char *distance UM_LEN(&p[n] - &*q);
    char *nested UM_LEN(p[q[p[n]]]);
    char *fallback UM_LEN((p ? p : (int[]){7, 8})[n]);
    char *unaligned UM_LEN(packed->lanes[n]);
    char *copied UM_LEN((flag ? packed[0] : packed[1]).numbers[n]);
    char *atomic UM_LEN(tallies[n]);
    char *loaded UM_LEN(atomic_load(tallies) +
                        atomic_load_explicit(&tallies[n], memory_order_relaxed));
    char *view UM_VIEW_OF(&link->count);

    char *global UM_LEN(global_count + global_list[n]);
    char *tallied UM_LEN(global_tally);
    char *global_bits UM_IF(global_inners[n].bits < -m, UM_ONE);
    char *called UM_LEN(count_of(UM_SELF));
    char *called_through UM_LEN((*counter)(UM_SELF));
    char *called_by_global UM_LEN(global_reader(p));
    char *open_ended UM_LEN(global_sizes[n] + constant_sizes[m]);
    char *returned UM_LEN(inner_of(m).tail[n]);
    char *named UM_LEN(strlen(link->name));
    char *measured UM_LEN(__builtin_strlen((const char *)p));
    char *loaded_plainly UM_LEN(__atomic_load_n(p, __ATOMIC_RELAXED));
    char *stepped UM_LEN(first_of(p + n) + first_of(&p[m]));
    char *member UM_LEN(first_of(flag ? &link->count : &link->deep));
    char *table UM_LEN(first_of(link->table));
    char *either_name UM_LEN(strlen(flag ? link->name : link->next->name));
    char *short_name UM_LEN(strncmp(link->name, "ab", 2));
    char *no_name UM_LEN(strncmp(link->name, "ab", (size_t)n));
    char *after UM_LEN(number_of(p + wide));
    char *before UM_LEN(number_of(p - size));
    char *element UM_LEN(number_of(&p[wide]));
    char *field UM_LEN(number_of(&link[wide].deep));
    char *array UM_LEN(number_of(link->name));
    char *row UM_LEN(number_of((int (*)[m])p + wide));
    char *of_literal UM_LEN(number_of((p ? p : (int[]){7, 8}) + wide));
    char *of_global UM_LEN(number_of(global_sizes + wide));
    char *of_shared UM_LEN(number_of(shared + wide) + *shared);
    char *far UM_LEN(*(p + wide));
    char *far_member UM_LEN(link[wide].table[n]);
    char *of_pair UM_LEN((&pair[n])->count);
    char *between UM_LEN(p - q);
    char *either_tail UM_LEN(*((flag ? inner : *link).tail + n));
    char *outlived UM_LEN(first_of((p ? p : inner_of(m).table) + n));
    char *literal UM_LEN(first_of((p ? p : (int[]){7, 8}) + n));
    char *given_beyond UM_LEN(UM_CONTEXT(Limits)[n].most);
    char *above UM_LEN(UM_UP(Inner)->next->count);
    char *given UM_LEN(UM_CONTEXT(Limits)->list[n]);
    char *given_number UM_LEN(*UM_CONTEXT(int));

    char *hashed UM_IF(size * 31 % (size_t)m == 1, UM_ONE);
    char *bit UM_IF((size << m) & 1U << n, UM_ONE);
    char *signed_test UM_IF(n *m > INT_MAX && -size, UM_ONE);
} Sums;
UM_TYPE(Sums);

#endif
