/** The {@code plan:FILE} back end: compiles a proved plan for cuda/plan.cu, and runs it. */
@NullMarked
package dev.ranksum.collective.plan;

import org.jspecify.annotations.NullMarked;
