/** Element types, operations, sizes, verdicts and error kinds. */
@NullMarked
package dev.ranksum.data;

import org.jspecify.annotations.NullMarked;
