/* A test's cases run in order on every rank. A wrong result ends them all. */
#ifndef MPI_RANKS_H
#define MPI_RANKS_H

#include <um/mpi.h>

#include "parcels.um.h"

enum { RANK_COUNT = 3, TAG = 7, SMALL = 100, LARGE = 3 << 20 };

extern int rank;

#define CHECK(condition) check(condition, __FILE__, __LINE__, #condition)
void check(bool holds, const char *file, int line, const char *condition);

/* The call has just failed, and reported that once, with this status and text. */
#define CHECK_FAILED(has_failed, status, text)                                                     \
    check((has_failed) && was_reported(status, text), __FILE__, __LINE__, #has_failed)
bool was_reported(um_status status, const char *text);

/* Its bytes come from malloc, and depend on the sender and the number. It points to itself. */
void parcel_fill(Parcel *made, int number, int64_t size);

/* Checks the parcel, and deletes it. */
void parcel_take(Parcel *parcel, int sender, int number, int64_t size);
void parcel_send(int to, int tag, int number, int64_t size);

void test_messages(void);
void test_broadcasts(void);
void test_watched(void);
void test_large(void);
void test_huge(void);

#endif
