/** The built-in programs, and the loader of a user's own. */
@NullMarked
package dev.ranksum.plan.programs;

import org.jspecify.annotations.NullMarked;
