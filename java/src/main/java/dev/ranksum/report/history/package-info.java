/** Finds the results under directories, and summarises each for trends and baselines. */
@NullMarked
package dev.ranksum.report.history;

import org.jspecify.annotations.NullMarked;
