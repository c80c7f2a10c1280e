package dev.ranksum.report.html;

import dev.ranksum.report.RunResult;
import dev.ranksum.report.history.StoredRun;

/** A run whose cases have been read for the page. */
record LoadedRun(StoredRun stored, RunResult result) {}
