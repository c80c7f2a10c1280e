/** MPI, ranks and nodes, the bootstrap and the watchdog. */
@NullMarked
package dev.ranksum.job;

import org.jspecify.annotations.NullMarked;
