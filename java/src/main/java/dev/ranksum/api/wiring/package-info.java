/** Internal: how a job's ranks get their devices, for the API and the commands alike. */
@NullMarked
package dev.ranksum.api.wiring;

import org.jspecify.annotations.NullMarked;
