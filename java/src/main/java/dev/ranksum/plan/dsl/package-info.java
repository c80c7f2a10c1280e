/** The API for writing an all-reduce as a plan. Start at {@link dev.ranksum.plan.dsl.Program}. */
@NullMarked
package dev.ranksum.plan.dsl;

import org.jspecify.annotations.NullMarked;
