/** The little of MPI that ranksum uses, over mpi.jar or directly over libmpi. */
@NullMarked
package dev.ranksum.job.mpi;

import org.jspecify.annotations.NullMarked;
