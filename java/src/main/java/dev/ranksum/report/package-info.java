/** The result model, and its JSON, CSV and JUnit XML forms. */
@NullMarked
package dev.ranksum.report;

import org.jspecify.annotations.NullMarked;
