/** Proves a plan right for every interleaving, or says why it is not. */
@NullMarked
package dev.ranksum.plan.verify;

import org.jspecify.annotations.NullMarked;
