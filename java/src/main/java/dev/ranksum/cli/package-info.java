/** Turns options into a scenario, and its outcome into an exit code. */
@NullMarked
package dev.ranksum.cli;

import org.jspecify.annotations.NullMarked;
