/** The {@code memory} command: what communicators take of the device, and give back. */
@NullMarked
package dev.ranksum.scenario.memory;

import org.jspecify.annotations.NullMarked;
