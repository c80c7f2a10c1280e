/** AssertJ assertions for testing an all-reduce from JUnit under mpirun. */
@NullMarked
package dev.ranksum.testing;

import org.jspecify.annotations.NullMarked;
