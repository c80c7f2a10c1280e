/** What kernels are told of an all-reduce fused with RMSNorm. */
@NullMarked
package dev.ranksum.device.norm;

import org.jspecify.annotations.NullMarked;
