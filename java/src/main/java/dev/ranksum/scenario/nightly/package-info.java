/** The nightly run: doctor, sweep and bench as child jobs, then baselines and reports. */
@NullMarked
package dev.ranksum.scenario.nightly;

import org.jspecify.annotations.NullMarked;
