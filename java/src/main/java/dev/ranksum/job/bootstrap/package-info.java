/** How processes meet over TCP and prove that they belong to the job. */
@NullMarked
package dev.ranksum.job.bootstrap;

import org.jspecify.annotations.NullMarked;
