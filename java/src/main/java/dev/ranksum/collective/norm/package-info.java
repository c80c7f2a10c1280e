/** RMSNorm as a kernel of its own, after any back end's all-reduce. */
@NullMarked
package dev.ranksum.collective.norm;

import org.jspecify.annotations.NullMarked;
