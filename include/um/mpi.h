/* um's graphs between MPI ranks. Link um::mpi.
 *
 * The calls block as MPI_Send, MPI_Recv and MPI_Bcast do, and a graph arrives as um_unpack gives
 * it: validated, as a clone to release with um_delete. A graph may take several messages, so two
 * threads of a rank must not use one communicator and tag at once. */
#ifndef UM_MPI_H
#define UM_MPI_H

#include <mpi.h>
#include <um/um.h>

/* As in <um/um.h>. */
#if __INCLUDE_LEVEL__ && !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC system_header
#endif

/* um_status um_mpi_send(root, to, tag, comm, ...): sends a graph of any size. If it cannot be
 * packed, the receiver fails with the same cause. Takes .count and .context. */
#define um_mpi_send(root, to, tag, ...) UM_MPI_SEND_(root, to, tag, __VA_ARGS__)

/* T *um_mpi_recv(T, from, tag, comm, ...): receives one, also from MPI_ANY_SOURCE or with
 * MPI_ANY_TAG. A graph that it refuses is used up all the same. MPI_PROC_NULL gives NULL, and no
 * error. Takes .context and .max_spare. */
#define um_mpi_recv(T, from, tag, ...) UM_MPI_RECV_(T, from, tag, __VA_ARGS__)

/* T *um_mpi_bcast(T, root_or_null, from, comm, ...): gives every rank, `from` too, a clone of the
 * graph of `from`. If one rank fails, all do. Takes .count, .context and .max_spare. */
#define um_mpi_bcast(T, root, from, ...) UM_MPI_BCAST_(T, root, from, __VA_ARGS__)

#include <um/detail/ranks.h>

#endif
