/** Reads the logs and JSON files of nccl-tests' all_reduce_perf as results. */
@NullMarked
package dev.ranksum.report.nccltests;

import org.jspecify.annotations.NullMarked;
