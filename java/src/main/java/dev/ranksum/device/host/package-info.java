/** The CPU standing in for a GPU: a block is a thread, and peer memory is a shared mapping. */
@NullMarked
package dev.ranksum.device.host;

import org.jspecify.annotations.NullMarked;
