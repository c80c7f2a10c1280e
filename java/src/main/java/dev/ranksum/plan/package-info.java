/** The model that both generations of MSCCL++ execution plans are read into. */
@NullMarked
package dev.ranksum.plan;

import org.jspecify.annotations.NullMarked;
