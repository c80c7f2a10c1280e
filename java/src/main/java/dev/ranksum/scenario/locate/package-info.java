/** Finds the bad nodes of a fleet by running jobs on a few nodes each, and hands them to Slurm. */
@NullMarked
package dev.ranksum.scenario.locate;

import org.jspecify.annotations.NullMarked;
