/** The project's own low-latency all-reduce. docs/ll.md describes the protocol. */
@NullMarked
package dev.ranksum.collective.ll;

import org.jspecify.annotations.NullMarked;
