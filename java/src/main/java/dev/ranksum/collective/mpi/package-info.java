/** MPI_Allreduce, staged through the host. */
@NullMarked
package dev.ranksum.collective.mpi;

import org.jspecify.annotations.NullMarked;
