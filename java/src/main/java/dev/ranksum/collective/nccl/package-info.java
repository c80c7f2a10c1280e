/** Any library with NCCL's C interface, as a back end. */
@NullMarked
package dev.ranksum.collective.nccl;

import org.jspecify.annotations.NullMarked;
