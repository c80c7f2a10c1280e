/** Which cases a profile holds. Nothing here touches a device or MPI. */
@NullMarked
package dev.ranksum.scenario.sweep.matrix;

import org.jspecify.annotations.NullMarked;
