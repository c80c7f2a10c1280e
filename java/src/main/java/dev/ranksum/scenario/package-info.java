/** What each command does, and the session in which it runs. */
@NullMarked
package dev.ranksum.scenario;

import org.jspecify.annotations.NullMarked;
