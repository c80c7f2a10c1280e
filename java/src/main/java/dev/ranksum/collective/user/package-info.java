/** A communicator that a user wrote in Java, as a back end. */
@NullMarked
package dev.ranksum.collective.user;

import org.jspecify.annotations.NullMarked;
