/* Built with one MPI, and linked to the um::mpi of another. */
#include <string.h>
#include <um/mpi.h>

static bool is_refused(bool has_failed) {
    return has_failed && um_last_status() == UM_ERROR_UNSUPPORTED &&
           strstr(um_last_error(), "runs with another MPI");
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int value = 1;
    const bool is_well = is_refused(um_mpi_send(&value, 0, 0, MPI_COMM_WORLD) != UM_OK) &&
                         is_refused(!um_mpi_recv(int, 0, 0, MPI_COMM_WORLD)) &&
                         is_refused(!um_mpi_bcast(int, &value, 0, MPI_COMM_WORLD));
    MPI_Finalize();
    return !is_well;
}
