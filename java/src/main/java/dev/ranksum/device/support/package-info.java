/** Bookkeeping that both devices share. */
@NullMarked
package dev.ranksum.device.support;

import org.jspecify.annotations.NullMarked;
