/** Starts ranksum's jobs from outside MPI, on any hosts, and outlives their crashes and hangs. */
@NullMarked
package dev.ranksum.scenario.jobs;

import org.jspecify.annotations.NullMarked;
