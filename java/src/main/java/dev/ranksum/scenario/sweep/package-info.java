/** The correctness sweep: runs cases, shrinks those that fail, and keeps a journal. */
@NullMarked
package dev.ranksum.scenario.sweep;

import org.jspecify.annotations.NullMarked;
