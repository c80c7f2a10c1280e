/** One all-reduce of each pattern, judged on every rank. */
@NullMarked
package dev.ranksum.scenario.check;

import org.jspecify.annotations.NullMarked;
