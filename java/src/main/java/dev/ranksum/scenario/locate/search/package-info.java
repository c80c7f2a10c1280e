/** The search for bad nodes: pure functions from the jobs so far to verdicts and the next round. */
@NullMarked
package dev.ranksum.scenario.locate.search;

import org.jspecify.annotations.NullMarked;
