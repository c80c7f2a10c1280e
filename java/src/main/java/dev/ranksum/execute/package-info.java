/** Prepares, enqueues, judges and words a case, for every command and the API. */
@NullMarked
package dev.ranksum.execute;

import org.jspecify.annotations.NullMarked;
