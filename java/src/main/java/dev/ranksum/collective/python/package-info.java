/** Back ends written in Python: a user's adapter, and {@code torch.distributed}. */
@NullMarked
package dev.ranksum.collective.python;

import org.jspecify.annotations.NullMarked;
