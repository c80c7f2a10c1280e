/** Reads MSCCL++'s JSON plans. */
@NullMarked
package dev.ranksum.plan.format;

import org.jspecify.annotations.NullMarked;
