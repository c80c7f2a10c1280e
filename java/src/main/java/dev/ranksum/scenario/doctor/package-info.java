/** Whether an allocation is fit to run on, and which rank, link or node is not. */
@NullMarked
package dev.ranksum.scenario.doctor;

import org.jspecify.annotations.NullMarked;
