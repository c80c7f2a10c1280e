/** The self-contained HTML report. */
@NullMarked
package dev.ranksum.report.html;

import org.jspecify.annotations.NullMarked;
