/** A collective call as data: what each rank passes, and what it must get. */
@NullMarked
package dev.ranksum.call;

import org.jspecify.annotations.NullMarked;
