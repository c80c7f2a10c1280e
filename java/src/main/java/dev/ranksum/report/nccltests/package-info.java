/** Reads the logs and JSON files of nccl-tests' programs as results. */
@NullMarked
package dev.ranksum.report.nccltests;

import org.jspecify.annotations.NullMarked;
