/** The communicator interface and its back ends. */
@NullMarked
package dev.ranksum.collective;

import org.jspecify.annotations.NullMarked;
