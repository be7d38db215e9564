/* What the macros of <um/mpi.h> expand to. Not for use by hand. */
#ifndef UM_DETAIL_RANKS_H
#define UM_DETAIL_RANKS_H

UM_API um_status um_impl_mpi_send(um_site site, const um_type *type, const void *root, int to,
                                  int tag, MPI_Comm comm, const um_options *options);
UM_API void *um_impl_mpi_recv(um_site site, const um_type *type, int from, int tag, MPI_Comm comm,
                              const um_options *options);
UM_API void *um_impl_mpi_bcast(um_site site, const um_type *type, const void *root, int from,
                               MPI_Comm comm, const um_options *options);

/* NOLINTBEGIN(bugprone-macro-parentheses, performance-no-int-to-ptr) */

/* Evaluates the arguments that follow the root, in order, as x_rank, x_tag, x_comm and x_options.
 */
#define UM_MPI_ARGUMENTS_(x, rank, tag, ...)                                                       \
    const int UM_JOIN_(x, _rank) = (rank);                                                         \
    __attribute__((unused)) const int UM_JOIN_(x, _tag) = (tag);                                   \
    MPI_Comm UM_JOIN_(x, _comm) = (UM_FIRST_(__VA_ARGS__));                                        \
    UM_OPTIONS_FOR_(UM_JOIN_(x, _options), x, __VA_ARGS__)

#define UM_MPI_SEND_(...) UM_MPI_SEND_AS_(UM_FRESH_, __VA_ARGS__)
#define UM_MPI_SEND_AS_(x, root, to, tag, ...)                                                     \
    __extension__({                                                                                \
        UM_ROOT_(x, root);                                                                         \
        UM_MPI_ARGUMENTS_(x, to, tag, __VA_ARGS__);                                                \
        UM_GIVE_(um_status, x,                                                                     \
                 um_impl_mpi_send(UM_HERE_, UM_ROOT_TYPE_(x), x, UM_JOIN_(x, _rank),               \
                                  UM_JOIN_(x, _tag), UM_JOIN_(x, _comm), UM_JOIN_(x, _options)));  \
    })

#define UM_MPI_RECV_(...) UM_MPI_RECV_AS_(UM_FRESH_, __VA_ARGS__)
#define UM_MPI_RECV_AS_(x, T, from, tag, ...)                                                      \
    UM_GUARDED_(UM_BY_TYPE_(T)({                                                                   \
        UM_TYPED_(x, T);                                                                           \
        UM_MPI_ARGUMENTS_(x, from, tag, __VA_ARGS__);                                              \
        x = UM_LIKE_(x, um_impl_mpi_recv(UM_HERE_, UM_ROOT_TYPE_(x), UM_JOIN_(x, _rank),           \
                                         UM_JOIN_(x, _tag), UM_JOIN_(x, _comm),                    \
                                         UM_JOIN_(x, _options)));                                  \
        x;                                                                                         \
    }))

#define UM_MPI_BCAST_(...) UM_MPI_BCAST_AS_(UM_FRESH_, __VA_ARGS__)
#define UM_MPI_BCAST_AS_(x, T, root, from, ...)                                                    \
    UM_GUARDED_(UM_BY_TYPE_(T)({                                                                   \
        UM_TYPED_(x, T);                                                                           \
        const __typeof__(*x) *UM_JOIN_(x, _root) = (root);                                         \
        UM_MPI_ARGUMENTS_(x, from, 0, __VA_ARGS__);                                                \
        x = UM_LIKE_(x, um_impl_mpi_bcast(UM_HERE_, UM_ROOT_TYPE_(x), UM_JOIN_(x, _root),          \
                                          UM_JOIN_(x, _rank), UM_JOIN_(x, _comm),                  \
                                          UM_JOIN_(x, _options)));                                 \
        x;                                                                                         \
    }))

/* NOLINTEND(bugprone-macro-parentheses, performance-no-int-to-ptr) */

#endif
