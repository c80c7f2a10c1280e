/** Peer-mapped memory inside a node, and the proxy between nodes. */
@NullMarked
package dev.ranksum.transport;

import org.jspecify.annotations.NullMarked;
