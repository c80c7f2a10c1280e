/** The {@code bench} command: latency and bandwidth by size, and the cost of submitting work. */
@NullMarked
package dev.ranksum.scenario.bench;

import org.jspecify.annotations.NullMarked;
