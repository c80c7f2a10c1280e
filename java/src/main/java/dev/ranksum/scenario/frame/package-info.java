/** What happens before and after every scenario: start-up, results, the exit code. */
@NullMarked
package dev.ranksum.scenario.frame;

import org.jspecify.annotations.NullMarked;
